/* What the tests of order share. Each program runs twice: as it is, and with MENDED set. */
#include <sched.h>
#include <semaphore.h>
#include <stdint.h>

#define mended (getenv("MENDED") != NULL)
/* A wait list: empty, unless the program is mended. */
#define MENDED_BY(event) mended, mended ? &(event) : NULL
#define NO_EVENTS 0, NULL, NULL
#define XYZ(x, y, z) (size_t[]){x, y, z}

enum { ITEMS = 256, BYTES = ITEMS * sizeof(cl_int) };

static const char *source =
    "kernel void fill(global int *values, int n) { values[get_global_id(0)] = n; }\n"
    "kernel void bump(global int *values, int n) { values[n + get_global_id(0)] += 1; }\n"
    "kernel void peek(global int *values, int n) { if (values[get_global_id(0)] == n) printf(\"!\"); }\n"
    "kernel void idle(global int *values, int n) {}\n"
    "kernel void tally(global int *values, int n) { atomic_add(values, n); }\n"
    "kernel void maybe(global int *values, int n) { if (n) values[get_global_id(0)] = n; }\n"
    "kernel void stripe(global int *values, int n) { values[2 * get_global_id(0) + n] = 1; }\n";

static cl_command_queue new_queue(void) { return clCreateCommandQueue(context, device, 0, NULL); }

static cl_command_queue loose_queue(void) {
    return clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
}

static cl_mem new_buffer(void) { return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host, NULL); }

static cl_mem part_of(cl_mem buffer, size_t offset, size_t size) {
    return clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){offset, size}, NULL);
}

/* 16 by 16 pixels of 4 bytes, or a row of 256 that is made from a buffer. */
static cl_mem new_image(cl_mem buffer) {
    cl_image_desc square = {CL_MEM_OBJECT_IMAGE2D, 16, 16};
    cl_image_desc row = {CL_MEM_OBJECT_IMAGE1D_BUFFER, ITEMS, .buffer = buffer};
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    return buffer ? clCreateImage(context, 0, &format, &row, NULL, NULL)
                  : clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &square, host, NULL);
}

static cl_event launch(cl_command_queue on, const char *name, cl_mem values, cl_int n, size_t items) {
    cl_kernel kernel = build_kernel(source, name);
    cl_event event;
    clSetKernelArg(kernel, 0, sizeof values, &values);
    clSetKernelArg(kernel, 1, sizeof n, &n);
    must(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, 0, NULL, &event), "the launch");
    clFlush(on);
    return event;
}

static cl_event fill(cl_command_queue on, cl_mem buffer, size_t offset, size_t size) {
    cl_event event;
    must(clEnqueueFillBuffer(on, buffer, "x", 1, offset, size, 0, NULL, &event), "the fill");
    clFlush(on);
    return event;
}

static void fetch(cl_command_queue on, cl_mem buffer, size_t offset, size_t size) {
    must(clEnqueueReadBuffer(on, buffer, CL_TRUE, offset, size, host, NO_EVENTS), "the read");
}

static char *map(cl_command_queue on, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
    return clEnqueueMapBuffer(on, buffer, CL_TRUE, flags, offset, size, NO_EVENTS, NULL);
}

static void CL_CALLBACK post(cl_event event, cl_int state, void *semaphore) { sem_post(semaphore); }
