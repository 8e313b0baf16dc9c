/* What the rules' examples and the test programs take for granted. */
#pragma once
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;
static _Alignas(128) char host[1 << 16];

static void must(cl_int answer, const char *what) {
    if (answer == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with %d: is pocl-opencl-icd installed?\n", what, answer);
    exit(77);
}

/* Makes 4 calls. */
static void open_device(void) {
    must(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    must(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    must(status, "clCreateCommandQueue");
}

/* The options are empty and not NULL, so that PoCL offers no argument info, as NVIDIA does not. */
static cl_kernel build_kernel(const char *source, const char *name) {
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    must(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, name, &status);
    must(status, "clCreateKernel");
    clReleaseProgram(program);
    return kernel;
}
