/* Splits 10000 floats between two devices, and reads the second part back at the wrong offset. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>

static float result[10000];

static cl_int fetch_second_part(cl_context context, cl_command_queue queue) {
    size_t head = 6000 * sizeof(float), tail = 4000 * sizeof(float);
    cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
    cl_int status;
    cl_mem second = clCreateBuffer(context, flags, tail, result, &status);

    status = clEnqueueReadBuffer(queue, second, CL_TRUE, head, tail, result + 6000, 0, NULL, NULL);
    clReleaseMemObject(second);
    return status;
}

int main(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16 && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    if (!device) {
        fputs("split: no OpenCL device\n", stderr);
        return 1;
    }
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);

    printf("split: the read answered %d\n", fetch_second_part(context, queue));

    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}
