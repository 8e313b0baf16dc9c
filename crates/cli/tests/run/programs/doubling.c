/* A layer that gives the device 64 KiB of local memory and, as Rusticl 22.3 does, reports twice
 * the local memory that a kernel declares. */
#include "layer.h"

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

static void hook(void) {
    table.clGetDeviceInfo = device_info;
    table.clGetKernelWorkGroupInfo = group_info;
}
