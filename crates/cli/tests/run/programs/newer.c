/* A layer that stands for a driver with features that PoCL lacks. It takes only what is valid. */
#include "layer.h"

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    typedef struct { char text[11]; } Text;
    switch (name) {
    case CL_DEVICE_IL_VERSION: ANSWER(Text, {"SPIR-V_1.2"});
    case CL_DEVICE_MAX_NUM_SUB_GROUPS: ANSWER(cl_uint, 1);
    default: return below->clGetDeviceInfo(device, name, room, out, size);
    }
}

static cl_program from_il(cl_context context, const void *module, size_t length, cl_int *status) {
    if (((cl_uint *)module)[1] > 0x10200) return *status = CL_INVALID_VALUE, NULL;
    return below->clCreateProgramWithSource(context, 1, (const char *[]){"kernel void k() {}"}, NULL, status);
}

static cl_int sub_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info name, size_t input_size,
                             const void *input, size_t room, void *out, size_t *size) {
    if (input_size % sizeof(size_t)) return CL_INVALID_VALUE;
    ANSWER(size_t, 1);
}

static void *host_alloc(cl_context context, const void *properties, size_t size, cl_uint alignment, cl_int *status) {
    *status = alignment & (alignment - 1) ? CL_INVALID_VALUE : CL_SUCCESS;
    return *status ? NULL : aligned_alloc(alignment, size);
}

static void *function(cl_platform_id platform, const char *name) {
    return strcmp(name, "clHostMemAllocINTEL") ? below->clGetExtensionFunctionAddressForPlatform(platform, name) : host_alloc;
}

static void hook(void) {
    table.clGetDeviceInfo = device_info;
    table.clCreateProgramWithIL = from_il;
    table.clGetKernelSubGroupInfo = sub_group_info;
    table.clGetExtensionFunctionAddressForPlatform = function;
}
