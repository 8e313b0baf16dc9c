/* The start and the end of a program that checks every status. Its own lines go between. */
#include "prelude.h"

#define CHECK(status) do { if ((status) != CL_SUCCESS) exit(3); } while (0)

static cl_mem buffer;
static int value = 7;

static void work(void);

int main(void) {
    context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &status);
    CHECK(status);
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
