// Becomes libsycl.so. Its kernels are OpenCL C, under the names that a SYCL compiler gives.
// It does without the system's libstdc++, which may be too old for the driver.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_ext.h>
#include <cstdio>
#include <sycl/sycl.hpp>

#define USM(name) ((name##_fn)clGetExtensionFunctionAddressForPlatform(platform, #name))

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue commands;

void sycl::detail::list_devices() {
    clGetPlatformIDs(1, &platform, nullptr);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
}

void sycl::detail::open() {
    list_devices();
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    commands = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
}

void *sycl::detail::allocate(size_t bytes) { return USM(clDeviceMemAllocINTEL)(context, device, nullptr, bytes, 0, nullptr); }

void sycl::detail::release(void *block) { USM(clMemBlockingFreeINTEL)(context, block); }

void sycl::detail::launch(const char *name, void *block) {
    char source[256];
    snprintf(source, sizeof source, "kernel void %s(global int *values) { if (get_global_id(0)) *values = 1; }", name);
    const char *text = source;
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    clBuildProgram(program, 1, &device, "", nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    USM(clSetKernelArgMemPointerINTEL)(kernel, 0, block);
    size_t one = 1;
    clEnqueueNDRangeKernel(commands, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
    clFinish(commands);
}
