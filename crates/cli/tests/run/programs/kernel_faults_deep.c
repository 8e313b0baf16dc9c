/* A line with "=>" has one finding, of the rule after it and with each of the texts that follow. No other line has any. */
#include "prelude.h"

static const char *source =
    /* 1 */ "kernel void fill(global int *values) { values[get_global_id(0)] = 1; }\n"
    /* 2 */ "kernel void twice(global int *values) { values[get_global_id(0)] *= 2; }\n"
    /* 3 */ "kernel void flip(global int *values) { local int tile[16]; int i = get_local_id(0);\n"
    /* 4 */ "    tile[i] = values[i];\n"
    /* 5 */ "    values[i] = tile[15 - i]; }\n"
    /* 6 */ "kernel void total(global int *sum) { sum[0] += get_global_id(0); }\n"
    /* 7 */ "kernel void some(global int *values, int step) { if (get_global_id(0) % step) values[get_global_id(0)] = 1; }\n"
    /* 8 */ "kernel void rows(global int *values, int width) { values[get_global_id(1) * width + get_global_id(0)] = get_global_id(0); }\n"
    /* 9 */ "kernel void front(global int *values, int count) { if (get_global_id(0) < count) values[get_global_id(0)] = 1; }\n";

int main(void) {
    open_device();
    cl_program program = build(source);
    cl_mem buffer;
#define RUN(name, memory, count) launch(prepare(program, name, memory, 0), count, 16)

    RUN("flip", ints(16), 16); // => work-item-race | `tile[15 - i]` | `tile[i]` | "line":4, | barrier(CLK_LOCAL_MEM_FENCE) | "line":5,
    RUN("total", ints(1), 32); // => work-item-race | atomic_add

    RUN("fill", buffer = BUFFER(4 * 64), 32);
    RUN("twice", buffer, 32);
    RUN("twice", buffer, 64); // => unwritten-value | index 32 of `values` | 32 of 64 work-items

    clEnqueueWriteBuffer(queue, buffer = BUFFER(4 * 64), CL_TRUE, 0, 64, host, 0, NULL, NULL);
    RUN("twice", buffer, 64); // => unwritten-value | only bytes 0..64

    /* Each way to write counts. */
    RUN("fill", buffer = BUFFER(4 * 80), 16);
    clEnqueueFillBuffer(queue, buffer, "", 1, 64, 64, 0, NULL, NULL);
    clEnqueueCopyBuffer(queue, ints(16), buffer, 0, 128, 64, 0, NULL, NULL);
    clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 192, 64, host, 0, NULL, NULL);
    void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 256, 64, 0, NULL, NULL, NULL);
    clEnqueueUnmapMemObject(queue, buffer, memset(mapped, 0, 64), 0, NULL, NULL);
    RUN("twice", buffer, 80);

    cl_mem whole = BUFFER(4 * 512);
    RUN("fill", part_of(whole, 4 * 256, 4 * 256), 256);
    RUN("twice", part_of(whole, 4 * 256, 4 * 64), 64);
    RUN("twice", part_of(whole, 0, 4 * 64), 64); // => unwritten-value | a sub-buffer

#define READ(ints) clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * (ints), host, 0, NULL, NULL)
    launch(prepare(program, "some", buffer = BUFFER(4 * 64), 4), 64, 16);
    READ(64); // => unwritten-output | reads 64 elements of `values`, of which `some` has left 16 unwritten | index 0
    RUN("fill", buffer = BUFFER(4 * 70), 64);
    READ(64);
    READ(70); // => unwritten-output | indices 64..70 | round the global size up
    clEnqueueFillBuffer(queue, buffer, "", 1, 4 * 64, 4 * 6, 0, NULL, NULL);
    READ(70);
    launch(prepare(program, "front", buffer = BUFFER(4 * 64), 50), 64, 16);
    READ(64);

    cl_kernel rows = prepare(program, "rows", buffer = BUFFER(4 * 4 * 20), 20);
    clEnqueueNDRangeKernel(queue, rows, 2, NULL, SIZES(16, 4), SIZES(8, 1), 0, NULL, NULL);
    READ(4 * 20);
    clEnqueueNDRangeKernel(queue, rows, 2, NULL, SIZES(24, 3), SIZES(8, 1), 0, NULL, NULL); // => work-item-race | `if (get_global_id(0) < width)`

    /* A buffer that gets the handle of one that was written starts unwritten. */
    RUN("fill", buffer = BUFFER(4 * 16), 16);
    clReleaseMemObject(buffer);
    RUN("twice", BUFFER(4 * 16), 16); // => unwritten-value | index 0
}
