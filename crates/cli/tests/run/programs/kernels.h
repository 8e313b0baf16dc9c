/* Helpers for the programs that run under --check-kernels. */
#include "prelude.h"

#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define ARG(kernel, index, type, value) must(clSetKernelArg(kernel, index, sizeof(type), &(type){value}), "clSetKernelArg")

static cl_program from_source(const char *source) {
    return clCreateProgramWithSource(context, 1, &source, NULL, &status);
}

static cl_program build(cl_program program, const char *options) {
    must(clBuildProgram(program, 1, &device, options, NULL, NULL), "clBuildProgram");
    return program;
}

/* Its first argument is this memory and its second, if it has one, this number. */
static cl_kernel prepare(cl_program program, const char *name, cl_mem memory, int number) {
    cl_uint count;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    must(status, name);
    ARG(kernel, 0, cl_mem, memory);
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count > 1) ARG(kernel, 1, cl_int, number);
    return kernel;
}

static cl_mem fresh(size_t ints) {
    return clCreateBuffer(context, 0, 4 * ints, NULL, &status);
}

static cl_mem zeros(size_t ints) {
    static int none[1 << 14];
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * ints, none, &status);
}

static cl_mem part(cl_mem whole, size_t first, size_t ints) {
    cl_buffer_region region = {4 * first, 4 * ints};
    return clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &status);
}

static void enqueue(cl_kernel kernel, size_t global, size_t local) {
    must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL), "the launch");
}

static void launch(cl_kernel kernel, size_t global, size_t local) {
    enqueue(kernel, global, local);
    must(clFinish(queue), "clFinish");
}

static int element(cl_mem buffer, size_t index) {
    int value;
    must(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * index, 4, &value, 0, NULL, NULL), "the read");
    return value;
}

static void save_binary(cl_program program, const char *path) {
    size_t size;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = malloc(size);
    must(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL), "the binary");
    FILE *file = fopen(path, "wb");
    fwrite(binary, 1, size, file);
    fclose(file);
    free(binary);
}

/* NULL if there is no such file. */
static cl_program load_binary(const char *path) {
    static unsigned char binary[1 << 22];
    FILE *file = fopen(path, "rb");
    if (!file) return NULL;
    size_t size = fread(binary, 1, sizeof binary, file);
    fclose(file);
    return build(clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char *[]){binary}, NULL, &status), "");
}
