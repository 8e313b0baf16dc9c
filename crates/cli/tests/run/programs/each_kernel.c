/* each_kernel FILE [OPTIONS]: launches each kernel of the file once, with 16 work-items in groups of 8,
 * and prints a hash of what it leaves. Each takes `in`, `out`, `ints` and an `n` of 1000.
 * `in[i]` and `ints[i]` are i - 2, but for
 * a NaN in `in[40]` and an infinity in `in[41]`. */
#include "prelude.h"

int main(int argc, char **argv) {
    static char source[1 << 16];
    cl_kernel kernels[256];
    cl_uint count;
    open_device();
    fread(source, 1, sizeof source - 1, fopen(argv[1], "r"));
    must(clCreateKernelsInProgram(built(from_source(source), argc > 2 ? argv[2] : ""), 256, kernels, &count), "the kernels");
    for (cl_uint k = 0; k < count; k++) {
        float floats[64], results[64] = {0};
        int numbers[64];
        TIMES(64) floats[i] = numbers[i] = i - 2;
        floats[40] = __builtin_nanf(""), floats[41] = __builtin_inff();
        void *arrays[] = {floats, results, numbers};
        cl_mem buffers[3];
        TIMES(3) {
            buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 256, arrays[i], NULL);
            ARG(kernels[k], i, buffers[i]);
        }
        ARG(kernels[k], 3, 1000);
        launch(kernels[k], 16, 8);
        unsigned hash = 0;
        TIMES(3) {
            get(buffers[i], 0, 256);
            for (int at = 0; at < 256; at++) hash = hash * 31 + host[at];
            clReleaseMemObject(buffers[i]);
        }
        printf("%08x\n", hash);
    }
}
