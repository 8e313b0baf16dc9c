/* The least that a program does with a kernel: its time is nearly all start-up and exit. */
#include "../device.h"

int main(void) {
    open_device();
    cl_program program = build("kernel void one(global int *value) { *value = 1; }");
    cl_kernel kernel = clCreateKernel(program, "one", NULL);
    cl_int value = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof value, NULL, NULL);
    MUST(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    MUST(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    clReleaseMemObject(buffer);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    close_device();
    return value != 1;
}
