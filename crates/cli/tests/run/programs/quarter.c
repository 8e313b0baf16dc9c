/* A layer that makes the device a GPU of 128 MiB, which states a quarter of that as its largest allocation.
 * PLATFORM names its platform. Intel's refuses more without its flag, and computes wrongly without its option.
 * With WRAPS, reads past the stated limit come from the start. With TAKEN, half of the memory is in use. */
#include "layer.h"

enum { WHOLE = 128 << 20, STATED = WHOLE / 4, UNRESTRICTED = 1 << 23 };
static const char OPTION[] = "-cl-intel-greater-than-4GB-buffer-required";
static int wraps;

static int is_intel(void) { return getenv("PLATFORM")[0] == 'I'; }

static cl_int platform_info(cl_platform_id platform, cl_platform_info name, size_t room, void *out, size_t *size) {
    if (name != CL_PLATFORM_NAME) return below->clGetPlatformInfo(platform, name, room, out, size);
    if (out) strcpy(out, getenv("PLATFORM"));
    if (size) *size = strlen(getenv("PLATFORM")) + 1;
    return CL_SUCCESS;
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    switch (name) {
    case CL_DEVICE_TYPE: ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: ANSWER(cl_bool, CL_FALSE);
    case CL_DEVICE_GLOBAL_MEM_SIZE: ANSWER(cl_ulong, WHOLE);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: ANSWER(cl_ulong, STATED);
    default: return below->clGetDeviceInfo(device, name, room, out, size);
    }
}

static cl_mem new_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    size_t most = is_intel() && !(flags & UNRESTRICTED) ? STATED : getenv("TAKEN") ? WHOLE / 2 : WHOLE;
    return below->clCreateBuffer(context, flags & ~UNRESTRICTED, size > most ? 0 : size, host, status);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
    char *own = strdup(options ?: ""), *option = strstr(own, OPTION);
    if (option && is_intel()) memset(option, ' ', strlen(OPTION));
    wraps |= getenv("WRAPS") || (is_intel() && !option);
    return below->clBuildProgram(program, count, devices, own, notify, data);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                          void *to, cl_uint count, const cl_event *waits, cl_event *event) {
    return below->clEnqueueReadBuffer(queue, buffer, blocks, wraps ? offset % STATED : offset, size, to, count, waits, event);
}

static void hook(void) {
    table.clGetPlatformInfo = platform_info;
    table.clGetDeviceInfo = device_info;
    table.clCreateBuffer = new_buffer;
    table.clBuildProgram = build;
    table.clEnqueueReadBuffer = read_buffer;
}
