// Launches generated kernels as the comments at their ends say, on the first device.
//
//   host               prints what the device offers
//   host RUNS FILE...  prints for each file "NAME ran HASH...", with a hash for each buffer and image,
//                      "NAME unstable" if its runs differ, or "NAME refused WHY"
//
// Where there is a FILE.spv, the program is made from that.
#define CL_TARGET_OPENCL_VERSION 210
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_ARGUMENTS = 256, RESULT_SIZE = 8192, SECONDS_PER_KERNEL = 60 };
enum { GENERIC_ADDRESS_SPACE_SUPPORT = 0x1069 }; // From OpenCL 3.0.

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;

typedef struct {
    cl_mem given;
    cl_mem whole; // What is compared, which includes what lies around a sub-buffer.
    size_t bytes, side; // Only an image has a side.
    cl_sampler sampler;
} Argument;

static cl_uint device_number(cl_device_info query) {
    cl_uint value = 0;
    clGetDeviceInfo(device, query, sizeof value, &value, NULL);
    return value;
}

static void print_features(void) {
    char version[256] = "", language[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version, version, NULL);
    clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_VERSION, sizeof language, language, NULL);
    if (device_number(CL_DEVICE_IMAGE_SUPPORT)) puts("images");
    if (strstr(version, "OpenCL 3.") && device_number(GENERIC_ADDRESS_SPACE_SUPPORT)) puts("CL3.0");
    else if (strstr(language, "OpenCL C 2.")) puts("CL2.0");
}

static void *contents(size_t bytes, const char *fill, uint32_t state) {
    uint32_t *words = malloc(bytes + 4);
    int floats = !strcmp(fill, "floats"), halves = !strcmp(fill, "halves");
    for (size_t i = 0; i * 4 < bytes; i++) {
        state = state * 1664525 + 1013904223;
        words[i] = state ^ state >> 15;
        if (floats) memcpy(&words[i], &(float){(int32_t)words[i] / 5e8f}, 4);
        if (halves) words[i] &= 0xbfffbfff; // Below 2.
    }
    return words;
}

static void set_argument(cl_kernel kernel, cl_uint position, const char *line, Argument *all) {
    char kind[16] = "", fill[16] = "", text[64] = "";
    long number = 0;
    sscanf(line, "// argument: %63[^\n]", text);
    sscanf(text, "%15s %ld %15s", kind, &number, fill);
    Argument *it = &all[position];
    if (!strcmp(kind, "int")) {
        status = clSetKernelArg(kernel, position, sizeof(cl_int), &(cl_int){number});
        return;
    }
    if (!strcmp(kind, "local")) {
        status = clSetKernelArg(kernel, position, number, NULL);
        return;
    }
    if (!strcmp(kind, "sampler")) {
        it->sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, &status);
        if (!status) status = clSetKernelArg(kernel, position, sizeof it->sampler, &it->sampler);
        return;
    }
    if (!strcmp(kind, "alias")) {
        clRetainMemObject(it->given = all[number].given);
    } else if (!strcmp(kind, "image")) {
        cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
        cl_image_desc square = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = number, .image_height = number};
        it->side = number;
        it->bytes = number * number * 4;
        void *pixels = contents(it->bytes, fill, position);
        it->whole = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &square, pixels, &status);
        free(pixels);
        if (!status) clRetainMemObject(it->given = it->whole);
    } else {
        size_t margin = strcmp(kind, "sub-buffer") ? 0 : device_number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
        it->bytes = number + 2 * margin;
        void *data = contents(it->bytes, fill, position);
        it->whole = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, it->bytes, data, &status);
        free(data);
        if (status) return;
        cl_buffer_region region = {margin, number};
        if (margin) it->given = clCreateSubBuffer(it->whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
        else clRetainMemObject(it->given = it->whole);
    }
    if (!status) status = clSetKernelArg(kernel, position, sizeof it->given, &it->given);
}

static uint64_t hash(const Argument *buffer) {
    unsigned char *data = calloc(buffer->bytes, 1);
    size_t origin[3] = {0}, region[3] = {buffer->side, buffer->side, 1};
    if (buffer->side) status = clEnqueueReadImage(queue, buffer->whole, CL_TRUE, origin, region, 0, 0, data, 0, NULL, NULL);
    else status = clEnqueueReadBuffer(queue, buffer->whole, CL_TRUE, 0, buffer->bytes, data, 0, NULL, NULL);
    uint64_t sum = 0xcbf29ce484222325; // FNV-1a.
    for (size_t i = 0; i < buffer->bytes; i++) sum = (sum ^ data[i]) * 0x100000001b3;
    free(data);
    return sum;
}

static void launch(cl_kernel kernel, const char *source, char *result) {
    Argument arguments[MOST_ARGUMENTS] = {0};
    cl_uint count = 0;
    for (const char *line = source; !status && count < MOST_ARGUMENTS && (line = strstr(line + 1, "// argument:"));)
        set_argument(kernel, count++, line, arguments);

    size_t global[3], local[3], offset[3];
    int numbers = sscanf(strstr(source, "// launch:"),
                         "// launch: %zu by %zu from %zu, %zu by %zu from %zu, %zu by %zu from %zu", global, local,
                         offset, global + 1, local + 1, offset + 1, global + 2, local + 2, offset + 2);
    if (!status) status = clEnqueueNDRangeKernel(queue, kernel, numbers / 3, offset, global, local, 0, NULL, NULL);
    if (!status) status = clFinish(queue);

    char *end = result + sprintf(result, "ran");
    for (Argument *it = arguments; it < arguments + count; it++)
        if (it->whole && !status) end += sprintf(end, " %d:%016llx", (int)(it - arguments), (unsigned long long)hash(it));
    if (status) sprintf(result, "refused to launch, with error %d", status);
    for (Argument *it = arguments; it < arguments + count; it++) {
        if (it->given) clReleaseMemObject(it->given);
        if (it->whole) clReleaseMemObject(it->whole);
        if (it->sampler) clReleaseSampler(it->sampler);
    }
}

// NULL with no error in `status` if there is none.
static cl_program from_module(const char *path) {
    static char module[1 << 23];
    snprintf(module, sizeof module, "%s.spv", path);
    FILE *file = fopen(module, "rb");
    status = CL_SUCCESS;
    if (!file) return NULL;
    size_t size = fread(module, 1, sizeof module, file);
    fclose(file);
    return clCreateProgramWithIL(context, module, size, &status);
}

static void run_file(const char *path, int runs) {
    static char text[1 << 18], log[1 << 16];
    char name[64] = "", options[256] = "", first[RESULT_SIZE], later[RESULT_SIZE];
    const char *source = text;
    FILE *file = fopen(path, "r");
    if (!file) perror(path), exit(2);
    text[fread(text, 1, sizeof text - 1, file)] = 0;
    fclose(file);
    sscanf(strstr(source, "kernel void"), "kernel void %63[^(]", name);
    sscanf(strstr(source, "// options:"), "// options:%255[^\n]", options);

    alarm(SECONDS_PER_KERNEL);
    cl_program program = from_module(path);
    if (status) return (void)printf("%s refused to build, with error %d\n", name, status);
    if (!program) program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    if (!status) status = clBuildProgram(program, 1, &device, options + strspn(options, " "), NULL, NULL);
    cl_kernel kernel = status ? NULL : clCreateKernel(program, name, &status);
    if (kernel) {
        launch(kernel, source, first);
        for (int run = 1; run < runs && !status; run++) {
            launch(kernel, source, later);
            if (strcmp(first, later)) strcpy(first, "unstable");
        }
        clReleaseKernel(kernel);
    } else {
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
        fputs(log, stderr);
        sprintf(first, "refused to build, with error %d", status);
    }
    clReleaseProgram(program);
    printf("%s %s\n", name, first);
    fflush(stdout);
    // A failed launch can spoil the context for the kernels after it.
    if (kernel && status) exit(3);
}

int main(int argc, char **argv) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    alarm(SECONDS_PER_KERNEL);
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    if (!device) return fputs("there is no OpenCL device\n", stderr), 2;
    if (argc < 3) return print_features(), 0;

    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    if (!status) queue = clCreateCommandQueue(context, device, 0, &status);
    if (status) return fprintf(stderr, "the device did not start: error %d\n", status), 2;
    for (int i = 2; i < argc; i++) run_file(argv[i], atoi(argv[1]));
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
