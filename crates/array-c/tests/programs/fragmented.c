/* A loader whose device has no hole above 5 MB. Every other function is the real loader's. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    if (size > 5000000) {
        *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
        return NULL;
    }
    __typeof__(&clCreateBuffer) real = dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clCreateBuffer");
    return real(context, flags, size, host, status);
}
