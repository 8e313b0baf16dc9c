/* `stream BYTES` runs a stencil over that much host memory, shared out among all devices. */
#include "support.h"

#define MOST_DEVICES 16

/* Written for one buffer on one device. */
static const char *const SMOOTH = "kernel void smooth(global const uint *in, global uint *out, int n) {\n"
                                  "    int i = get_global_id(0);\n"
                                  "    if (i < n)\n"
                                  "        out[i] = in[max(i - 1, 0)] + 2 * in[i] + in[min(i + 1, n - 1)];\n"
                                  "}";

int main(int argc, char **argv) {
    const size_t len = len_from(argc, argv, sizeof(cl_uint));
    cl_uint *input = allocate(len, sizeof *input), *output = allocate(len, sizeof *output);
    for (size_t i = 0; i < len; i++)
        input[i] = i % 1000003;

    cl_device_id ids[MOST_DEVICES];
    opened devices[MOST_DEVICES];
    clwhy_device shares[MOST_DEVICES];
    cl_uint gpus, count = find_devices(ids, MOST_DEVICES, &gpus);
    for (cl_uint i = 0; i < count; i++) {
        devices[i] = open_device(ids[i]);
        shares[i] = (clwhy_device){devices[i].queue, build(devices[i], SMOOTH, "smooth", ""), i < gpus ? 8 : 1};
    }

    clwhy_arg args[] = {clwhy_host_input(input, len, sizeof *input), clwhy_host_output(output, len, sizeof *output),
                        clwhy_len(CLWHY_INT)};
    clwhy_options options = {.halo = 1};
    clwhy_error error;
    if (clwhy_stream(shares, count, args, COUNT(args), &options, &error) != CLWHY_OK)
        fail("%s", error.message);

    for (size_t i = 0; i < len; i++)
        if (output[i] != input[i - (i > 0)] + 2 * input[i] + input[i + (i + 1 < len)])
            fail("element %zu is %u", i, output[i]);
    printf("verified %zu bytes through %u device%s\n", len * sizeof *input, count, count == 1 ? "" : "s");

    for (cl_uint i = 0; i < count; i++) {
        check_cl(clReleaseKernel(shares[i].kernel), "clReleaseKernel");
        close_device(devices[i]);
    }
    free(output);
    free(input);
    return EXIT_SUCCESS;
}
