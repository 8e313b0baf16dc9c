/* Preloaded, it makes a driver create buffers above 1 MiB and fail the first copy into one. */
#include "prelude.h"

static int is_large(cl_mem memory) {
    size_t size = 0;
    NEXT(clGetMemObjectInfo)(memory, CL_MEM_SIZE, sizeof size, &size, NULL);
    return size > 1 << 20;
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
                           size_t size, cl_uint count, const cl_event *waits, cl_event *event) {
    if (is_large(to)) return CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return NEXT(clEnqueueCopyBuffer)(queue, from, to, from_offset, to_offset, size, count, waits, event);
}

cl_int clReleaseMemObject(cl_mem memory) {
    if (is_large(memory)) printf("released ");
    return NEXT(clReleaseMemObject)(memory);
}
