/* What every OpenCL program begins and ends with. A failure ends the program. */
#define CL_TARGET_OPENCL_VERSION 120
#include <clwhy_array.h>
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(list) (sizeof(list) / sizeof *(list))

static inline void fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("error: ", stderr);
    vfprintf(stderr, format, values);
    fputs("\n", stderr);
    va_end(values);
    exit(EXIT_FAILURE);
}

static inline void check_cl(cl_int status, const char *call) {
    if (status != CL_SUCCESS)
        fail("%s answered %d; `clwhy run` says why", call, status);
}

/* How many elements of `size` hold the bytes that the command line gives. */
static inline size_t len_from(int argc, char **argv, size_t size) {
    char *end = NULL;
    errno = 0;
    size_t bytes = argc == 2 && *argv[1] >= '0' && *argv[1] <= '9' ? strtoull(argv[1], &end, 10) : 0;
    if (!end || *end || errno) {
        fprintf(stderr, "usage: %s BYTES, such as 600000000\n", argv[0]);
        exit(2);
    }
    return bytes / size + (bytes % size != 0);
}

static inline void *allocate(size_t len, size_t size) {
    void *elements = calloc(len ? len : 1, size);
    if (!elements)
        fail("out of host memory for %zu elements", len);
    return elements;
}

/* Finds up to `room` devices, GPUs first, and says how many of them are GPUs. There is at least one. */
static inline cl_uint find_devices(cl_device_id *devices, cl_uint room, cl_uint *gpus) {
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR};
    cl_platform_id platforms[16];
    cl_uint platform_count, count = 0;
    check_cl(clGetPlatformIDs(COUNT(platforms), platforms, &platform_count), "clGetPlatformIDs");
    for (size_t type = 0; type < COUNT(types); type++) {
        *gpus = count;
        for (cl_uint i = 0; i < platform_count && i < COUNT(platforms) && count < room; i++) {
            cl_uint found;
            cl_int status = clGetDeviceIDs(platforms[i], types[type], room - count, devices + count, &found);
            if (status == CL_DEVICE_NOT_FOUND)
                continue;
            check_cl(status, "clGetDeviceIDs");
            count += found < room - count ? found : room - count;
        }
    }
    if (count == 0)
        fail("no OpenCL device; `clwhy doctor` says why");
    return count;
}

typedef struct {
    cl_context context;
    cl_command_queue queue;
} opened;

static inline opened open_device(cl_device_id device) {
    opened it;
    cl_int status;
    it.context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check_cl(status, "clCreateContext");
    it.queue = clCreateCommandQueue(it.context, device, 0, &status);
    check_cl(status, "clCreateCommandQueue");
    return it;
}

static inline void close_device(opened it) {
    check_cl(clReleaseCommandQueue(it.queue), "clReleaseCommandQueue");
    check_cl(clReleaseContext(it.context), "clReleaseContext");
}

static inline cl_kernel build(opened on, const char *source, const char *name, const char *options) {
    const char *sources[] = {clwhy_kernel_header(), source};
    cl_int status;
    cl_program program = clCreateProgramWithSource(on.context, COUNT(sources), sources, NULL, &status);
    check_cl(status, "clCreateProgramWithSource");
    check_cl(clBuildProgram(program, 0, NULL, options, NULL, NULL), "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check_cl(status, "clCreateKernel");
    check_cl(clReleaseProgram(program), "clReleaseProgram");
    return kernel;
}
