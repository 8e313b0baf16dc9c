/* The first device of the first platform, with a context and a queue. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include "clock.h"
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(status) must(status, __FILE__, __LINE__)
#define SET_ARG(kernel, index, value) MUST(clSetKernelArg(kernel, index, sizeof(value), &(value)))
#define SIZES(...) ((const size_t[]){__VA_ARGS__})

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void must(cl_int status, const char *file, int line) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s:%d: OpenCL error %d\n", file, line, status);
    exit(1);
}

static inline void open_device(void) {
    cl_platform_id platform;
    cl_int status;
    MUST(clGetPlatformIDs(1, &platform, NULL));
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    MUST(status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    MUST(status);
}

static inline cl_program build(const char *source) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, "", NULL, NULL));
    return program;
}

static inline void close_device(void) {
    MUST(clReleaseCommandQueue(queue));
    MUST(clReleaseContext(context));
}
