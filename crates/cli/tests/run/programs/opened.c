/* Opens the loader that its argument names, and makes a buffer of 0 bytes at line 20. 4 calls. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stddef.h>

#define CALL(name) ((__typeof__(&name))dlsym(loader, #name))

static void *loader;

int main(int count, char **arguments) {
    cl_platform_id platform;
    cl_device_id device;
    for (int i = 1; i < count; i++) {
        loader = dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL);
        if (!loader) return 77;
        CALL(clGetPlatformIDs)(1, &platform, NULL);
        CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
        cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
        CALL(clCreateBuffer)(context, 0, 0, NULL, NULL);
    }
    return 0;
}
