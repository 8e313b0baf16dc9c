/* A layer that gives the device 64 KiB of local memory and, as Rusticl 22.3 does, reports twice
 * the local memory that a kernel declares. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_layer.h>

static cl_icd_dispatch table;
static const cl_icd_dispatch *below;

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    cl_int status = below->clGetDeviceInfo(device, name, room, out, size);
    if (!status && out && name == CL_DEVICE_LOCAL_MEM_SIZE) *(cl_ulong *)out = 65536;
    return status;
}

static cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room,
                         void *out, size_t *size) {
    cl_int status = below->clGetKernelWorkGroupInfo(kernel, device, name, room, out, size);
    if (!status && out && name == CL_KERNEL_LOCAL_MEM_SIZE) *(cl_ulong *)out *= 2;
    return status;
}

cl_int clGetLayerInfo(cl_layer_info query, size_t room, void *out, size_t *size) {
    if (out) *(cl_layer_api_version *)out = CL_LAYER_API_VERSION_100;
    if (size) *size = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint entries, const cl_icd_dispatch *next, cl_uint *entries_out, const cl_icd_dispatch **out) {
    below = next;
    table.clGetDeviceInfo = device_info;
    table.clGetKernelWorkGroupInfo = group_info;
    *entries_out = sizeof table / sizeof(void *);
    *out = &table;
    return CL_SUCCESS;
}
