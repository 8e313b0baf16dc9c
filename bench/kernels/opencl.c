#include "../device.h"
#include "backend.h"

enum { MOST_KERNELS = 16 };

static cl_program program;
static struct {
    const char *name;
    cl_kernel kernel;
} kernels[MOST_KERNELS + 1];

void start(void) { open_device(); }
void stop(void) { close_device(); }
void finish(void) { MUST(clFinish(queue)); }

int load_source(const char *source) {
    program = build(source);
    return 1;
}

void unload_source(void) {
    for (int i = 0; kernels[i].name; i++) MUST(clReleaseKernel(kernels[i].kernel));
    memset(kernels, 0, sizeof kernels);
    MUST(clReleaseProgram(program));
}

void *create_buffer(const void *bytes, size_t size) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, (void *)bytes, &status);
    MUST(status);
    return buffer;
}

void read_and_release(void *buffer, void *bytes, size_t size) {
    MUST(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, bytes, 0, NULL, NULL));
    MUST(clReleaseMemObject(buffer));
}

static cl_kernel kernel_named(const char *name) {
    int i = 0;
    while (kernels[i].name && strcmp(kernels[i].name, name)) i++;
    if (!kernels[i].name) kernels[i].name = name, kernels[i].kernel = clCreateKernel(program, name, NULL);
    return kernels[i].kernel;
}

void enqueue(const char *name, Range range, const Arg *arguments, unsigned count) {
    cl_kernel kernel = kernel_named(name);
    for (unsigned i = 0; i < count; i++)
        MUST(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].kind == LOCAL ? NULL : arguments[i].bytes));
    const size_t *local = range.local[0] ? range.local : NULL;
    MUST(clEnqueueNDRangeKernel(queue, kernel, range.dimensions, NULL, range.global, local, 0, NULL, NULL));
}
