/* A user's own tool, as a layer or with -DPRELOAD as a preload. It says when a buffer is created. */
#define CL_TARGET_OPENCL_VERSION 300
#define _GNU_SOURCE
#include <CL/cl_layer.h>
#include <dlfcn.h>
#include <stdio.h>

#ifdef PRELOAD
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    puts("the preload saw it");
    return ((__typeof__(&clCreateBuffer))dlsym(RTLD_NEXT, "clCreateBuffer"))(context, flags, size, host, status);
}
#else
static cl_icd_dispatch table;
static const cl_icd_dispatch *below;

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    puts("the layer saw it");
    return below->clCreateBuffer(context, flags, size, host, status);
}

cl_int clGetLayerInfo(cl_layer_info query, size_t room, void *out, size_t *size_out) {
    if (out) *(cl_layer_api_version *)out = CL_LAYER_API_VERSION_100;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *next, cl_uint *entries_out, const cl_icd_dispatch **out) {
    below = next;
    table.clCreateBuffer = create_buffer;
    *entries_out = sizeof table / sizeof(void *);
    *out = &table;
    return CL_SUCCESS;
}
#endif
