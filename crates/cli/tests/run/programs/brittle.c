/* A layer that stands for a compiler with faults. In clwhy's instrumented kernels alone, it puts $MISCOMPILE in
 * place of the number 12345, and with $IN_BUILD it crashes or hangs. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_icd_dispatch own;
static const cl_icd_dispatch *next;

static cl_program create(cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status) {
    if (lengths || !strstr(texts[0], "clwhy_begin")) return next->clCreateProgramWithSource(context, count, texts, lengths, status);
    const char *in_build = getenv("IN_BUILD"), *wrong = getenv("MISCOMPILE");
    if (in_build && strcmp(in_build, "crash") == 0) abort();
    while (in_build) pause();
    char *text = (char *)texts[0];
    size_t done = 0;
    for (char *number; wrong && (number = strstr(text + done, "12345")); done += strlen(wrong)) {
        done = number - text;
        asprintf(&text, "%.*s(%s)%s", (int)done, text, wrong, number + 5);
    }
    return next->clCreateProgramWithSource(context, 1, (const char **)&text, NULL, status);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *answer, size_t *size) {
    if (answer) *(cl_layer_api_version *)answer = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_layer_api_version);
    return name == CL_LAYER_API_VERSION ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out, const cl_icd_dispatch **out) {
    own = *(next = target);
    own.clCreateProgramWithSource = create;
    *count_out = sizeof own / sizeof(void *);
    *out = &own;
    return CL_SUCCESS;
}
