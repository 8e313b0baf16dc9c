/* A preload that crashes in the second build, as a driver's compiler may on a twin. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void(CL_CALLBACK *notify)(cl_program, void *), void *data) {
    static int builds;
    if (++builds == 2) abort();
    return ((__typeof__(&clBuildProgram))dlsym(RTLD_NEXT, "clBuildProgram"))(program, count, devices, options, notify, data);
}
