/* A layer that makes the device an NVIDIA card of 64 MiB, for failures that only GPUs have.
 * While CARD_FAILS holds a status, writes, launches and waits are answered with it.
 * CARD_BUSY_MS makes clFinish take that long, since a watchdog is told by the time that has passed.
 * CARD_FAULTS is the status that the next wait for an event meets, and all calls after it. */
#include "layer.h"

static int setting(const char *name) { return getenv(name) ? atoi(getenv(name)) : 0; }

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    switch (name) {
    case CL_DEVICE_TYPE: ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    case CL_DEVICE_VENDOR_ID: ANSWER(cl_uint, 0x10de);
    case CL_DEVICE_HOST_UNIFIED_MEMORY: ANSWER(cl_bool, CL_FALSE);
    case CL_DEVICE_GLOBAL_MEM_SIZE: ANSWER(cl_ulong, 64 << 20);
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE: ANSWER(cl_ulong, 16 << 20);
    case CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV: ANSWER(cl_bool, setting("CARD_HAS_WATCHDOG"));
    case CL_DEVICE_PCI_BUS_INFO_KHR: ANSWER(cl_device_pci_bus_info_khr, {0, 0x3b, 0, 0});
    default: return below->clGetDeviceInfo(device, name, room, out, size);
    }
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size,
                           const void *from, cl_uint count, const cl_event *waits, cl_event *event) {
    return setting("CARD_FAILS") ?: below->clEnqueueWriteBuffer(queue, buffer, blocks, offset, size, from, count, waits, event);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint count, const cl_event *waits, cl_event *event) {
    return setting("CARD_FAILS") ?: below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event);
}

static cl_int finish(cl_command_queue queue) {
    usleep(1000 * setting("CARD_BUSY_MS"));
    cl_int status = below->clFinish(queue);
    return setting("CARD_FAILS") ?: status;
}

static cl_int wait_for(cl_uint count, const cl_event *events) {
    cl_int status = below->clWaitForEvents(count, events);
    if (getenv("CARD_FAULTS")) setenv("CARD_FAILS", getenv("CARD_FAULTS"), 1);
    return setting("CARD_FAULTS") ?: status;
}

static void hook(void) {
    table.clGetDeviceInfo = device_info;
    table.clEnqueueWriteBuffer = write_buffer;
    table.clEnqueueNDRangeKernel = launch;
    table.clFinish = finish;
    table.clWaitForEvents = wait_for;
}
