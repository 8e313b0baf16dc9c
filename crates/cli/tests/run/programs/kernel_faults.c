/* A line with "=>" has one finding, of the rule after it and with each of the texts that follow. No other line has any. */
#include "prelude.h"

static const char *source =
    /* 1 */ "kernel void fill(global int *values, int count) { values[get_global_id(0)] = count; }\n"
    /* 2 */ "kernel void shift(global int *values, int by) { int i = get_global_id(0); if (values[i + by] == 9) values[i] = 0; }\n"
    /* 3 */ "kernel void plane(global int *pixels, int width) { pixels[get_global_id(1) * width + get_global_id(0)] = 1; }\n"
    /* 4 */ "void put(local int *slot, int i) { slot[i] = 1; }\n"
    /* 5 */ "kernel void stage(global int *values, int at, local int *scratch) { put(scratch, get_local_id(0)); values[0] = scratch[at]; }\n"
    /* 6 */ "kernel void three(global int *sum, int n, global int *a, global int *b) {\n"
    /* 7 */ "    int i = get_global_id(0), x = a[i];\n"
    /* 8 */ "    if (x + b[i] > n) sum[0] = 1; }\n"
    /* 9 */ "kernel void paint(write_only image2d_t picture) { write_imagef(picture, (int2)(get_global_id(0), 0), 1); }\n"
    /* 10 */ "kernel void own(global int *values, int at) { int window[9] = {0}; window[at] = 1; values[0] = window[values[1]]; }\n"
    /* 11 */ "kernel void halves(global float16 *levels) { levels[get_global_id(0)] = 1; }\n"
    /* 12 */ "kernel void wide(global double2 *pairs) { pairs[get_global_id(0)] = 1; }\n"
    /* 13 */ "kernel void askew(global int *values) { values[0] = *(global int *)((global char *)values + 1); }\n";

int main(void) {
    open_device();
    cl_program program = build(source);
    cl_kernel kernel;

    launch(prepare(program, "fill", ints(1024), 1024), 1024, 16);
    launch(prepare(program, "fill", ints(1012), 1012), 1024, 16); // => out-of-bounds | index 1012, but it has 1012 elements (4048 bytes) | 12 of 1024 work-items | `if (get_global_id(0) < count)` | "line":1,
    launch(prepare(program, "fill", ints(64), 256), 256, 16); // => out-of-bounds | multiply the size of `values` by 4
    launch(prepare(program, "shift", ints(64), -1), 64, 16); // => out-of-bounds | reads before the start of `values`: index -1 | neighbour
    launch(prepare(program, "shift", ints(64), 1), 64, 16); // => out-of-bounds | off by one | global id 63
    launch(prepare(program, "shift", ints(64), 1 << 30), 64, 16); // => out-of-bounds | index 1073741824 | the argument `by`
    launch(prepare(program, "fill", NULL, 0), 16, 16); // => null-access | writes through `values`, a null buffer | `values` set here

    launch(prepare(program, "halves", ints(32), 0), 64, 16); // => out-of-bounds | `float16`, which takes 64 bytes | should use `half`
    launch(prepare(program, "wide", ints(128), 0), 64, 16); // => out-of-bounds | `double2` | likely 8 on the host
    launch(prepare(program, "askew", ints(2), 0), 1, 1); // => misaligned-access | skipped these reads, which give 0
    kernel = prepare(program, "fill", ints(1000), 0);
    clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1001), NULL, 0, NULL, NULL); // => out-of-bounds | off by one: it has 1001 work-items

    cl_mem whole = ints(1024);
    launch(prepare(program, "fill", part_of(whole, 4 * 256, 4 * 60), 7), 64, 16); // => out-of-bounds | a sub-buffer in global memory that starts at byte 1024
    printf("%d %d\n", element(whole, 315), element(whole, 316));

    kernel = prepare(program, "plane", ints(30 * 20), 30);
    clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(32, 20), SIZES(8, 2), 0, NULL, NULL); // => out-of-bounds | global id (30, 19) | `if (get_global_id(0) < width)`
    kernel = prepare(program, "fill", ints(64), 0);
    clEnqueueNDRangeKernel(queue, kernel, 1, SIZES(16), SIZES(64), SIZES(16), 0, NULL, NULL); // => out-of-bounds | offset of 16

    kernel = prepare(program, "stage", ints(1), 0);
    clSetKernelArg(kernel, 2, 16, NULL);
    launch(kernel, 16, 16); // => out-of-bounds | `slot[i]` (in `put`) | "line":4, | in local memory | `scratch` set here | taken for bytes

    kernel = prepare(program, "three", ints(1), 60);
    ARG(kernel, 2, ints(60));
    ARG(kernel, 3, ints(60));
    launch(kernel, 64, 16); // => out-of-bounds | `a[i]` | "line":7, | also, `b[i]` | "line":8,

    launch(prepare(program, "own", ints(2), 9), 1, 1); // => out-of-bounds | `int[9]`, in private memory | off by one

    int *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 4 * 64, 0);
    kernel = prepare(program, "fill", NULL, 0);
    clSetKernelArgSVMPointer(kernel, 0, block + 32);
    launch(kernel, 32, 16);
    launch(kernel, 48, 16); // => out-of-bounds | an SVM block | points 128 bytes into it | that is index 32, with room for 32 elements | the global size, 48,

    cl_mem picture = clCreateImage2D(context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 30, 2, 0, NULL, NULL);
    launch(prepare(program, "paint", picture, 0), 32, 16); // => image-bounds | pixel (30, 0), but it has 30 x 2 pixels | rounded up

    kernel = prepare(program, "fill", ints(15), 0);
    for (int i = 0; i < 50; i++) enqueue(kernel, 16, 16); // => out-of-bounds | "count":50
    clFinish(queue);
}
