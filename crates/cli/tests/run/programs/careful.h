/* The start and the end of a program that checks every status. Its own lines go between. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(status) do { if ((status) != CL_SUCCESS) exit(3); } while (0)

static cl_context context;
static cl_command_queue queue;
static cl_mem buffer;
static cl_int status;
static int value = 7;

static void work(void);

int main(void) {
    context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &status);
    CHECK(status);
    cl_device_id device;
    CHECK(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL));
    queue = clCreateCommandQueueWithProperties(context, device, NULL, &status);
    CHECK(status);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, &status);
    CHECK(status);
    work();
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}

#define READ(into, event) clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof(int), into, 0, NULL, event)
#define CREATE() clCreateBuffer(context, 0, 64, NULL, &status)
