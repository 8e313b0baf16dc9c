/* Repeats each operation that runs out, for `clwhy oom` to look for leaks and wrong results. */
#include "expect.h"

#define LEN 3000

#define TWICE(call)                                      \
    do {                                                 \
        if ((call) != CLWHY_OK) {                        \
            assert(error.status != CLWHY_BUG && error.status != CLWHY_INTERNAL); \
            OK(call);                                    \
        }                                                \
    } while (0)

static int ones[LEN], sums[LEN], streamed[LEN];

int main(void) {
    opened device = open_first();
    cl_kernel sum3 = build_sum3(device);
    clwhy_options options = {.halo = 1, .window_len = 1000, .lanes = 1, .staging = CLWHY_STAGE_ALWAYS};
    clwhy_array *arrays[2];
    for (int i = 0; i < 2; i++) {
        options.max_piece_len = 1024 << i;
        TWICE(clwhy_array_create(device.queue, LEN, sizeof(int), &options, &arrays[i], &error));
    }
    TWICE(clwhy_array_fill(arrays[0], 0, LEN, &(int){1}, &error));
    clwhy_arg args[] = {clwhy_input(arrays[0]), clwhy_output(arrays[1]), clwhy_len(CLWHY_INT)};
    TWICE(clwhy_launch(sum3, args, 3, &options, &error));
    for (int i = 0; i < 2; i++)
        TWICE(clwhy_array_read(arrays[i], 0, LEN, i ? sums : ones, &error));

    args[0] = clwhy_host_input(ones, LEN, sizeof(int));
    args[1] = clwhy_host_output(streamed, LEN, sizeof(int));
    clwhy_device share = {device.queue, sum3, 1};
    TWICE(clwhy_stream(&share, 1, args, 3, &options, &error));
    assert(are_sums(sums, LEN) && are_sums(streamed, LEN));

    clwhy_array_release(arrays[0]);
    clwhy_array_release(arrays[1]);
    clReleaseKernel(sum3);
    close_device(device);
}
