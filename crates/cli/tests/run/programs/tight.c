/* A preload that lets kernels with many parameters, as instrumented kernels are, have only small groups. On a GPU, registers do that. */
#include "prelude.h"

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room, void *answer,
                                size_t *size) {
    cl_uint parameters = 0;
    NEXT(clGetKernelInfo)(kernel, CL_KERNEL_NUM_ARGS, sizeof parameters, &parameters, NULL);
    cl_int status = NEXT(clGetKernelWorkGroupInfo)(kernel, device, name, room, answer, size);
    if (name == CL_KERNEL_WORK_GROUP_SIZE && answer && parameters > 2) *(size_t *)answer = 16;
    return status;
}
