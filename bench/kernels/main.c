/* main FILE OPTIONS SIDE LAUNCHES: prints for each kernel its name, the microseconds of its fastest
   and of its third launch, and a hash of its results. A launch is timed from the enqueue to the end of
   clFinish, since its event leaves out an instrumented kernel that runs beside it. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MUST(call) \
    do { \
        if ((call) != CL_SUCCESS) exit((fprintf(stderr, "failed: %s\n", #call), 1)); \
    } while (0)

static cl_context context;
static cl_command_queue queue;
static cl_int status;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
}

static cl_mem filled(size_t count, int period) {
    float pattern[32];
    for (int i = 0; i < 32; i++) pattern[i] = i % period;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, count * sizeof(float), NULL, &status);
    MUST(status);
    MUST(clEnqueueFillBuffer(queue, buffer, pattern, sizeof pattern, 0, count * sizeof(float), 0, NULL, NULL));
    MUST(clFinish(queue));
    return buffer;
}

/* Of its first mebibyte. */
static unsigned hash(cl_mem buffer, size_t count) {
    static unsigned words[1 << 18];
    unsigned hash = 0;
    if (count > sizeof words / sizeof *words) count = sizeof words / sizeof *words;
    MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *words, words, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++) hash = hash * 31 + (words[i] >> 16 ^ words[i]);
    return hash;
}

static void measure(cl_program program, const char *name, cl_uint dimensions, cl_int side, int launches) {
    size_t count = (size_t)side * side;
    size_t global[] = {dimensions == 1 ? count : (size_t)side, side}, local[] = {dimensions == 1 ? 256 : 16, 16};
    cl_kernel kernel = clCreateKernel(program, name, &status);
    MUST(status);
    cl_mem buffers[] = {filled(count, 7), filled(count, 11), filled(count, 1), filled(32, 1)};
    for (cl_uint i = 0; i < 4; i++) MUST(clSetKernelArg(kernel, i, sizeof buffers[i], &buffers[i]));
    MUST(clSetKernelArg(kernel, 4, sizeof side, &side));

    double fastest = INFINITY, third = NAN;
    for (int launch = 1; launch <= launches; launch++) {
        double before = now();
        MUST(clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL));
        MUST(clFinish(queue));
        double took = now() - before;
        fastest = fmin(fastest, took);
        if (launch <= 3) third = took;
    }
    printf("%s %.1f %.1f %08x\n", name, fastest, third, hash(buffers[2], count));
    for (int i = 0; i < 4; i++) clReleaseMemObject(buffers[i]);
    clReleaseKernel(kernel);
}

int main(int count, char **arguments) {
    static char source[1 << 14];
    FILE *file = count == 5 ? fopen(arguments[1], "r") : NULL;
    if (!file || !fread(source, 1, sizeof source - 1, file)) return fputs("main FILE OPTIONS SIDE LAUNCHES\n", stderr), 2;
    int side = atoi(arguments[3]), launches = atoi(arguments[4]);

    cl_platform_id platform;
    cl_device_id device;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    char name[256];
    MUST(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    fprintf(stderr, "device: %s\n", name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    MUST(status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    MUST(status);
    cl_program program = clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, &status);
    MUST(clBuildProgram(program, 1, &device, arguments[2], NULL, NULL));

    measure(program, "add", 1, side, launches);
    measure(program, "stencil", 2, side, launches);
    measure(program, "reduction", 1, side, launches);
    measure(program, "gemm", 2, side / 4, launches);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
