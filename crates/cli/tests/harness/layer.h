/* Makes a library an OpenCL layer. It defines `hook`, which puts its own functions into `table`. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns this from a query, whose last parameters are `out` and `size`. */
#define ANSWER(type, ...)                           \
    do {                                            \
        type value = __VA_ARGS__;                   \
        if (out) memcpy(out, &value, sizeof value); \
        if (size) *size = sizeof value;             \
        return CL_SUCCESS;                          \
    } while (0)

static cl_icd_dispatch table;
static const cl_icd_dispatch *below;
static void hook(void);

cl_int clGetLayerInfo(cl_layer_info query, size_t room, void *out, size_t *size) {
    if (query != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    ANSWER(cl_layer_api_version, CL_LAYER_API_VERSION_100);
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *next, cl_uint *entries_out, const cl_icd_dispatch **out) {
    below = next;
    hook();
    *entries_out = sizeof table / sizeof(void *);
    *out = &table;
    return CL_SUCCESS;
}
