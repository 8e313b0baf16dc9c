/* pairs CASE slow|followed [PERCENT]: a program that earns one piece of advice, and the same program
 * once it has followed that. PERCENT scales its rounds. Without arguments it lists its cases. */
#include "../device.h"

#define MIB ((size_t)1 << 20)
#define ROUNDS(on_cpu, on_gpu) for (int round = 0, rounds = (is_gpu ? on_gpu : on_cpu) * percent / 100; round < rounds; round++)
#define PICK(slow, better) (followed ? (better) : (slow))
#define LAUNCH(kernel, dimensions, global, local) MUST(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL))
#define WRITE(buffer, offset, size, host) MUST(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, host, 0, NULL, NULL))
#define READ(buffer, offset, size, host) MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, host, 0, NULL, NULL))

static int followed, is_gpu, percent;
static cl_uint units;

static const char *const STEP = "kernel void step_on(global const float *in, global float *out) {\n"
                                "    size_t i = get_global_id(0);\n"
                                "    out[i] = in[i] * 0.5f + 0.25f;\n"
                                "}\n";

static float *floats(size_t size) {
    float *values = malloc(size);
    for (size_t i = 0; i < size / 4; i++) values[i] = (i * 7919 % 1000) / 1000.0f;
    return values;
}

static cl_mem filled(size_t size) {
    float *values = floats(size);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, values, NULL);
    free(values);
    return buffer;
}

static cl_kernel with(cl_kernel kernel, cl_mem in, cl_mem out) {
    SET_ARG(kernel, 0, in);
    SET_ARG(kernel, 1, out);
    return kernel;
}

static cl_kernel kernel_of(const char *source, const char *options) {
    cl_kernel kernel;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, options, NULL, NULL));
    MUST(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    MUST(clReleaseProgram(program));
    return kernel;
}

/* The host */

static void repeated_build(void) {
    cl_mem in = filled(4096), out = filled(4096);
    cl_kernel kernel = NULL;
    ROUNDS(40, 800) {
        if (kernel && !followed) MUST(clReleaseKernel(kernel));
        if (!kernel || !followed) kernel = with(kernel_of(STEP, ""), in, out);
        LAUNCH(kernel, 1, SIZES(1024), NULL);
    }
}

static void small_transfers(void) {
    cl_mem in = filled(256 << 10), out = filled(256 << 10);
    cl_kernel kernel = with(kernel_of(STEP, ""), in, out);
    float *host = floats(256 << 10);
    ROUNDS(60, 150) {
        LAUNCH(kernel, 1, SIZES(64 << 10), NULL);
        if (followed) READ(out, 0, 256 << 10, host);
        else for (int row = 0; row < 1024; row++) READ(out, row * 256, 256, host + row * 64);
    }
}

static void unchanged_upload(void) {
    cl_mem in = filled(32 * MIB), out = filled(MIB);
    cl_kernel kernel = with(kernel_of(STEP, ""), in, out);
    float *table = floats(32 * MIB);
    ROUNDS(300, 400) {
        if (!followed || round == 0) WRITE(in, 0, 32 * MIB, table);
        LAUNCH(kernel, 1, SIZES(MIB / 4), NULL);
    }
}

static void round_trip(void) {
    cl_mem a = filled(16 * MIB), b = filled(16 * MIB);
    cl_kernel kernel = kernel_of(STEP, "");
    float *host = floats(16 * MIB);
    ROUNDS(300, 400) {
        LAUNCH(PICK(0, round % 2) ? with(kernel, b, a) : with(kernel, a, b), 1, SIZES(4 * MIB), NULL);
        if (followed) continue;
        READ(b, 0, 16 * MIB, host);
        WRITE(a, 0, 16 * MIB, host);
    }
}

static void needless_wait(void) {
    cl_kernel kernel = with(kernel_of(STEP, ""), filled(4096), filled(4096));
    ROUNDS(80000, 200000) {
        LAUNCH(kernel, 1, SIZES(1024), NULL);
        if (!followed || round % 1000 == 0) MUST(clFinish(queue));
    }
}

static void buffers_anew(void) {
    size_t size = 40 * MIB;
    cl_mem in = filled(size), scratch = NULL;
    cl_kernel kernel = kernel_of(STEP, "");
    float result;
    ROUNDS(80, 3000) {
        if (scratch && !followed) MUST(clReleaseMemObject(scratch));
        if (!scratch || !followed) scratch = clCreateBuffer(context, 0, size, NULL, NULL);
        LAUNCH(with(kernel, in, scratch), 1, SIZES(size / 4), NULL);
        READ(scratch, 0, 4, &result);
    }
}

static void queues_anew(void) {
    cl_kernel kernel = with(kernel_of(STEP, ""), filled(4096), filled(4096));
    ROUNDS(20000, 60000) {
        if (!followed) {
            MUST(clReleaseCommandQueue(queue));
            queue = clCreateCommandQueue(context, device, 0, NULL);
        }
        LAUNCH(kernel, 1, SIZES(1024), NULL);
        MUST(clFinish(queue));
    }
}

static void pageable_transfer(void) {
    size_t size = 64 * MIB;
    cl_mem in = filled(size), out = filled(size), pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, size, NULL, NULL);
    cl_kernel kernel = with(kernel_of(STEP, ""), in, out);
    float *host = PICK(floats(size), clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, NULL));
    ROUNDS(20, 150) {
        host[0] = round;
        WRITE(in, 0, size, host);
        LAUNCH(kernel, 1, SIZES(size / 4), NULL);
        READ(out, 0, size, host);
    }
}

static const char *const SERIES = "kernel void series(global const float *in, global float *out) {\n"
                                  "    float x = in[get_global_id(0)], sum = 0;\n"
                                  "    for (int term = 0; term < TERMS; term++) sum = sum * x + 0.5f;\n"
                                  "    out[get_global_id(0)] = sum;\n"
                                  "}\n";

static void idle_device(void) {
    size_t items = is_gpu ? 4 * MIB : units << 13;
    cl_kernel kernel = with(kernel_of(SERIES, is_gpu ? "-DTERMS=30000" : "-DTERMS=1000"), filled(4 * items), filled(4 * items));
    ROUNDS(100, 250) {
        LAUNCH(kernel, 1, SIZES(items), NULL);
        MUST(PICK(clFinish, clFlush)(queue));
        for (volatile long step = 0; step < 5000000; step++) {}
        if (followed) MUST(clFinish(queue));
    }
}

/* Launches */

static void groups_of_one(void) {
    cl_kernel kernel = with(kernel_of(STEP, ""), filled(4 * MIB), filled(4 * MIB));
    ROUNDS(150 * units, 2000) LAUNCH(kernel, 1, SIZES(MIB), PICK(SIZES(1), NULL));
}

static void prime_size(void) {
    const char *source = "kernel void step_on(global const float *in, global float *out) {\n"
                         "    size_t i = get_global_id(0);\n"
                         "    if (i < 1000003) out[i] = in[i] * 0.5f + 0.25f;\n"
                         "}\n";
    cl_kernel kernel = with(kernel_of(source, ""), filled(4 * MIB), filled(4 * MIB));
    ROUNDS(150 * units, 2000) LAUNCH(kernel, 1, SIZES(PICK(1000003, 1000064)), PICK(NULL, SIZES(64)));
}

static void few_work_items(void) {
    const char *source = "kernel void waves(global const float *in, global float *out) {\n"
                         "    for (int i = get_global_id(0); i < 262144; i += get_global_size(0)) out[i] = sin(in[i]) * cos(in[i]);\n"
                         "}\n";
    cl_kernel kernel = with(kernel_of(source, ""), filled(MIB), filled(MIB));
    ROUNDS(300, 2000) LAUNCH(kernel, 1, SIZES(PICK(is_gpu ? 256 : 1, 262144)), NULL);
}

static void optimizer_off(void) {
    const char *source = "float cubic(float x) { return ((x * 0.1f + 0.2f) * x + 0.3f) * x + 0.1f; }\n"
                         "kernel void relax(global const float *in, global float *out) {\n"
                         "    float x = in[get_global_id(0)];\n"
                         "    for (int round = 0; round < 16; round++) x = cubic(x);\n"
                         "    out[get_global_id(0)] = x;\n"
                         "}\n";
    size_t items = is_gpu ? 16 * MIB : MIB / 4;
    cl_kernel kernel = with(kernel_of(source, PICK("-cl-opt-disable", "")), filled(4 * items), filled(4 * items));
    ROUNDS(40 * units, 1500) LAUNCH(kernel, 1, SIZES(items), NULL);
}

static void private_spill(void) {
    const char *slow = "kernel void spread(global const float *in, global float *out, int steps) {\n"
                       "    float history[512], x = in[get_global_id(0)], sum = 0;\n"
                       "    for (int step = 0; step < steps; step++) history[step] = x = x * 0.9f + 0.05f;\n"
                       "    for (int step = 0; step < steps; step++) sum += history[step] * x;\n"
                       "    out[get_global_id(0)] = sum;\n"
                       "}\n";
    const char *better = "kernel void spread(global const float *in, global float *out, int steps) {\n"
                         "    float x = in[get_global_id(0)], sum = 0;\n"
                         "    for (int step = 0; step < steps; step++) sum += x = x * 0.9f + 0.05f;\n"
                         "    out[get_global_id(0)] = sum * x;\n"
                         "}\n";
    cl_kernel kernel = with(kernel_of(PICK(slow, better), ""), filled(4 * MIB), filled(4 * MIB));
    SET_ARG(kernel, 2, (cl_int){512});
    ROUNDS(2, 800) LAUNCH(kernel, 1, SIZES(MIB), NULL);
}

static void accidental_double(void) {
    const char *slow = "kernel void damp(global const float *in, global float *out) {\n"
                       "    float x = in[get_global_id(0)];\n"
                       "    for (int round = 0; round < 8; round++) x = exp(-0.5 * x) * 0.9 / (1.1 + x);\n"
                       "    out[get_global_id(0)] = x;\n"
                       "}\n";
    const char *better = "kernel void damp(global const float *in, global float *out) {\n"
                         "    float x = in[get_global_id(0)];\n"
                         "    for (int round = 0; round < 8; round++) x = exp(-0.5f * x) * 0.9f / (1.1f + x);\n"
                         "    out[get_global_id(0)] = x;\n"
                         "}\n";
    size_t items = is_gpu ? 16 * MIB : MIB / 4;
    cl_kernel kernel = with(kernel_of(PICK(slow, better), ""), filled(4 * items), filled(4 * items));
    ROUNDS(30 * units, 2500) LAUNCH(kernel, 1, SIZES(items), NULL);
}

static void swapped_dimensions(void) {
    const char *source = "kernel void brighten(global const float *in, global float *out) {\n"
                         "    int row = get_global_id(ROW), column = get_global_id(COLUMN);\n"
                         "    out[row * 2048 + column] = in[row * 2048 + column] + 0.1f;\n"
                         "}\n";
    cl_kernel kernel = with(kernel_of(source, PICK("-DROW=0 -DCOLUMN=1", "-DROW=1 -DCOLUMN=0")), filled(16 * MIB), filled(16 * MIB));
    ROUNDS(25 * units, 15000) LAUNCH(kernel, 2, SIZES(2048, 2048), SIZES(64, 1));
}

static void row_for_each(void) {
    const char *source = "kernel void add_up(global const float *in, global float *out) {\n"
                         "    int i = get_global_id(0);\n"
                         "    float sum = 0;\n"
                         "    for (int j = 0; j < 256; j++) sum += in[INDEX];\n"
                         "    out[i] = sum;\n"
                         "}\n";
    cl_kernel kernel = with(kernel_of(source, PICK("-DINDEX=i*256+j", "-DINDEX=j*262144+i")), filled(256 * MIB), filled(MIB));
    ROUNDS(2, 4000) LAUNCH(kernel, 1, SIZES(262144), NULL);
}

static const struct {
    const char *name, *rule, *devices;
    void (*run)(void);
} CASES[] = {
#define CASE(function, rule, devices) {#function, rule, devices, function}
    CASE(repeated_build, "repeated-build", "all"),
    CASE(small_transfers, "small-transfers", "all"),
    CASE(unchanged_upload, "unchanged-upload", "all"),
    CASE(round_trip, "round-trip", "all"),
    CASE(needless_wait, "needless-wait", "all"),
    CASE(buffers_anew, "made-anew", "all"),
    CASE(queues_anew, "made-anew", "gpu"),
    CASE(pageable_transfer, "pageable-transfer", "gpu"),
    CASE(idle_device, "idle-device", "all"),
    CASE(groups_of_one, "slow-group-size", "all"),
    CASE(prime_size, "slow-group-size", "all"),
    CASE(few_work_items, "few-work-items", "all"),
    CASE(optimizer_off, "optimizer-off", "all"),
    CASE(private_spill, "private-spill", "gpu"),
    CASE(accidental_double, "accidental-double", "all"),
    CASE(swapped_dimensions, "scattered-access", "all"),
    CASE(row_for_each, "scattered-access", "gpu"),
};

int main(int count, char **arguments) {
    cl_device_type type;
    open_device();
    MUST(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    MUST(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    is_gpu = !!(type & CL_DEVICE_TYPE_GPU);
    followed = count > 2 && !strcmp(arguments[2], "followed");
    percent = count > 3 ? atoi(arguments[3]) : 100;
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        if (count > 1 && !strcmp(arguments[1], CASES[i].name)) CASES[i].run();
        if (count == 1 && is_wanted(CASES[i].name) && (is_gpu || !strcmp(CASES[i].devices, "all"))) printf("%s %s\n", CASES[i].name, CASES[i].rule);
    }
    MUST(clFinish(queue));
    close_device();
}
