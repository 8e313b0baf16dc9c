/* Transfers with variables on the stack, in frames of many shapes. With an argument it makes three mistakes. */
#include "device.h"
#include <string.h>

#define FUNCTION __attribute__((noinline)) static

typedef struct { char bytes[256]; } Record;

static cl_mem buffer;
static volatile int calls;

FUNCTION void download(size_t offset, size_t size, void *into) {
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, into, 0, NULL, NULL);
    calls++;
}

FUNCTION void start_upload(size_t size, const void *from) {
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, from, 0, NULL, NULL);
    calls++;
}

/* The wait comes from deeper down, while the variable's function is still running. */
FUNCTION void there_and_back(size_t size, void *variable) {
    start_upload(size, variable);
    clFinish(queue);
    download(0, size, variable);
    calls++;
}

FUNCTION void in_own_frame(void) {
    char bytes[64];
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof bytes, bytes, 0, NULL, NULL);
}

FUNCTION void with_scalar(void) { long number = 0; there_and_back(sizeof number, &number); }
FUNCTION void with_large_array(void) { char bytes[70000] = {0}; there_and_back(sizeof bytes, bytes); }
FUNCTION void with_aligned_array(void) { _Alignas(128) char bytes[128] = {0}; there_and_back(sizeof bytes, bytes); }
FUNCTION void with_parameter(Record record) { there_and_back(sizeof record, &record); }

FUNCTION void with_variable_length(size_t size) {
    char bytes[size];
    there_and_back(size, memset(bytes, 0, size));
}

/* These two have equal frames, so only a saved return address tells their stacks apart. */
FUNCTION void read_inside(void) { char byte; download(0, 1, &byte); }
FUNCTION void read_outside(void) { char byte; download(1 << 20, 1, &byte); }

FUNCTION void return_too_early(void) {
    char bytes[64] = {0};
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, sizeof bytes, bytes, 0, NULL, NULL);
}

FUNCTION void upload_too_much(void) {
    char bytes[64] = {0};
    clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 256, bytes, 0, NULL, NULL);
}

int main(int argc, char **argv) {
    open_device();
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 70000, calloc(1, 70000), NULL);
    for (size_t round = 1; round <= 3; round++) {
        in_own_frame();
        with_scalar();
        with_large_array();
        with_aligned_array();
        with_parameter((Record){{0}});
        with_variable_length(round * 16 * argc);
        read_inside();
    }
    if (argc > 1) {
        read_outside();
        upload_too_much();
        return_too_early();
        clFinish(queue);
    }
    clReleaseMemObject(buffer);
    close_device();
    return 0;
}
