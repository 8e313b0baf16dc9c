/* `large_array BYTES` creates one array of that size, runs both kinds of kernel on it, and checks every
 * element. */
#include "support.h"

static const char *const NUMBER = "kernel void number(global uint *values, ulong start) {\n"
                                  "    size_t i = get_global_id(0);\n"
                                  "    values[i] += (start + i) % 4294967291UL;\n"
                                  "}";

static const char *const SAMPLE =
    "kernel void sample(CLWHY_ARRAY(const uint, values), global uint *found, ulong step, ulong start) {\n"
    "    size_t i = get_global_id(0);\n"
    "    found[i] = CLWHY_AT(uint, values, (start + i) * step);\n"
    "}";

static const cl_uint FIRST = 7;
static clwhy_error error;

static void check(clwhy_status status) {
    if (status != CLWHY_OK)
        fail("%s", error.message);
}

/* Element n of `array` should be that of the numbered array at n * step. The period is a prime, so an
 * offset that is wrong by a power of two shows. */
static void verify(const clwhy_array *array, size_t step) {
    const size_t len = clwhy_array_len(array), block_len = 3000000;
    cl_uint *block = allocate(block_len, sizeof *block);
    for (size_t start = 0; start < len; start += block_len) {
        size_t count = len - start < block_len ? len - start : block_len;
        check(clwhy_array_read(array, start, count, block, &error));
        for (size_t i = 0; i < count; i++)
            if (block[i] != (cl_uint)((start + i) * step % 4294967291u + FIRST))
                fail("element %zu is %u", (start + i) * step, block[i]);
    }
    free(block);
}

int main(int argc, char **argv) {
    const size_t len = len_from(argc, argv, sizeof(cl_uint));
    cl_device_id id;
    cl_uint gpus;
    find_devices(&id, 1, &gpus);
    opened device = open_device(id);

    /* If the memory is not there, this is the call that says so. */
    clwhy_array *values, *found;
    check(clwhy_array_create(device.queue, len, sizeof(cl_uint), NULL, &values, &error));
    check(clwhy_array_fill(values, 0, len, &FIRST, &error));

    cl_kernel number = build(device, NUMBER, "number", "");
    clwhy_arg number_args[] = {clwhy_update(values), clwhy_start(CLWHY_ULONG)};
    check(clwhy_launch(number, number_args, COUNT(number_args), NULL, &error));
    verify(values, 1);

    const size_t pieces = clwhy_array_piece_count(values);
    char options[64];
    snprintf(options, sizeof options, "-DCLWHY_PIECES=%zu", pieces);
    cl_kernel sample = build(device, SAMPLE, "sample", options);
    const cl_ulong step = len / 1000 + 1;
    check(clwhy_array_create(device.queue, len / step, sizeof(cl_uint), NULL, &found, &error));
    clwhy_arg sample_args[] = {clwhy_whole(values), clwhy_output(found), clwhy_value(&step, sizeof step),
                               clwhy_start(CLWHY_ULONG)};
    check(clwhy_launch(sample, sample_args, COUNT(sample_args), NULL, &error));
    verify(found, step);

    printf("verified %zu bytes in %zu piece%s\n", len * sizeof(cl_uint), pieces, pieces == 1 ? "" : "s");
    clwhy_array_release(found);
    clwhy_array_release(values);
    check_cl(clReleaseKernel(sample), "clReleaseKernel");
    check_cl(clReleaseKernel(number), "clReleaseKernel");
    close_device(device);
    return EXIT_SUCCESS;
}
