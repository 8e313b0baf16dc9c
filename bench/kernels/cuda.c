/* The sources have been through as_cuda.sed. A kernel with a local pointer among its arguments does
   not build, nor does one that needs more of OpenCL C than as_cuda.h has. */
#include "backend.h"
#include <cuda.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(call) ((call) ? exit((fprintf(stderr, "failed: %s\n", #call), 1)) : (void)0)

static CUdevice device;
static CUmodule module;

void start(void) {
    CUcontext context;
    MUST(cuInit(0));
    MUST(cuDeviceGet(&device, 0));
    MUST(cuDevicePrimaryCtxRetain(&context, device));
    MUST(cuCtxSetCurrent(context));
}

void stop(void) { MUST(cuDevicePrimaryCtxRelease(device)); }
void finish(void) { MUST(cuCtxSynchronize()); }
void unload_source(void) { MUST(cuModuleUnload(module)); }

int load_source(const char *source) {
    nvrtcProgram program;
    size_t size;
    MUST(nvrtcCreateProgram(&program, source, NULL, 0, NULL, NULL));
    int is_built = !nvrtcCompileProgram(program, 1, (const char *[]){"-default-device"});
    if (is_built) {
        MUST(nvrtcGetPTXSize(program, &size));
        char *code = malloc(size);
        MUST(nvrtcGetPTX(program, code));
        MUST(cuModuleLoadData(&module, code));
        free(code);
    }
    nvrtcDestroyProgram(&program);
    return is_built;
}

void *create_buffer(const void *bytes, size_t size) {
    CUdeviceptr buffer;
    MUST(cuMemAlloc(&buffer, size));
    MUST(cuMemcpyHtoD(buffer, bytes, size));
    return (void *)buffer;
}

void read_and_release(void *buffer, void *bytes, size_t size) {
    MUST(cuMemcpyDtoH(bytes, (CUdeviceptr)buffer, size));
    MUST(cuMemFree((CUdeviceptr)buffer));
}

void enqueue(const char *name, Range range, const Arg *arguments, unsigned count) {
    CUfunction kernel;
    void *values[count];
    size_t *global = range.global, *local = range.local;
    for (unsigned i = 0; i < count; i++) values[i] = (void *)arguments[i].bytes;
    if (!local[0]) local[0] = global[0] % 256 ? 1 : 256, local[1] = local[2] = 1;
    MUST(cuModuleGetFunction(&kernel, module, name));
    MUST(cuLaunchKernel(kernel, global[0] / local[0], global[1] / local[1], global[2] / local[2], local[0], local[1],
                        local[2], 0, NULL, values, NULL));
}
