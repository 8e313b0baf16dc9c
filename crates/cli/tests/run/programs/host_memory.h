/* One program holds a mistake and its near miss; the variable WRONG picks. */
#include <malloc.h>
#include <sys/mman.h>

#define WRONG (getenv("WRONG") != NULL)
#define SIZES(...) ((size_t[3]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL
/* A command that is held never starts in a wrong run, which therefore corrupts nothing. */
#define HELD 1, hold(), NULL

static cl_event gate;

static const cl_event *hold(void) {
    if (!gate) gate = clCreateUserEvent(context, NULL);
    return &gate;
}

static void finish_unless_wrong(void) {
    if (WRONG) return;
    must(clSetUserEventStatus(*hold(), CL_COMPLETE), "clSetUserEventStatus");
    must(clFinish(queue), "clFinish");
}

static cl_mem zeros(size_t size) {
    void *contents = calloc(1, size);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, contents, &status);
    must(status, "clCreateBuffer");
    free(contents);
    return buffer;
}

static cl_mem on_host(cl_mem_flags flags, size_t size, void *memory) {
    cl_mem buffer = clCreateBuffer(context, flags | CL_MEM_USE_HOST_PTR, size, memory, &status);
    must(status, "clCreateBuffer");
    return buffer;
}

/* It reads its argument 0, which is left unset. */
static cl_kernel reader(void) {
    cl_kernel kernel = build_kernel("kernel void first(global const int *in, global int *out) { *out = *in; }", "first");
    cl_mem out = zeros(4);
    clSetKernelArg(kernel, 1, sizeof out, &out);
    return kernel;
}

static cl_kernel reader_of(cl_mem buffer) {
    cl_kernel kernel = reader();
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    return kernel;
}
