/* A user's own tool, as a layer or with -DPRELOAD as a preload. It says when a buffer is created. */
#ifdef PRELOAD
#include "prelude.h"

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    puts("the preload saw it");
    return NEXT(clCreateBuffer)(context, flags, size, host, status);
}
#else
#include "layer.h"

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    puts("the layer saw it");
    return below->clCreateBuffer(context, flags, size, host, status);
}

static void hook(void) {
    table.clCreateBuffer = create_buffer;
}
#endif
