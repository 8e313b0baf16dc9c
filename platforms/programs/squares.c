/* `squares COUNT` stores that many squares in a buffer with room for 64, and prints their sum. */
#include "device.h"

static const char *source = "kernel void square(global int *squares, global const int *places) {\n"
                            "    int i = get_global_id(0);\n"
                            "    squares[places[i]] = i * i;\n"
                            "}\n";

int main(int argc, char **argv) {
    size_t count = argc > 1 ? atoi(argv[1]) : 64;
    int places[128], squares[64], sum = 0;
    for (int i = 0; i < 128; i++) places[i] = i;

    open_device();
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    must(clBuildProgram(program, 1, &device, "", NULL, NULL), "clBuildProgram");
    cl_kernel kernel = clCreateKernel(program, "square", NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof squares, NULL, NULL);
    cl_mem in = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof places, places, NULL);
    clSetKernelArg(kernel, 0, sizeof out, &out);
    clSetKernelArg(kernel, 1, sizeof in, &in);
    must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "the launch");
    must(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof squares, squares, 0, NULL, NULL), "the read");

    for (int i = 0; i < 64; i++) sum += squares[i];
    printf("sum %d\n", sum);
    clReleaseMemObject(in);
    clReleaseMemObject(out);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    close_device();
    return 0;
}
