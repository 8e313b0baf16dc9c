/* Calls each function of the header, rightly and wrongly. */
#include "expect.h"

static opened device;

static clwhy_array *in_fours(size_t len, const int *values) {
    clwhy_array *array;
    OK(clwhy_array_create(device.queue, len, sizeof(int), &(clwhy_options){.max_piece_len = 4}, &array, &error));
    OK(clwhy_array_write(array, 0, len, values, &error));
    return array;
}

static int holds(const clwhy_array *array, const int *expected) {
    int found[10];
    OK(clwhy_array_read(array, 0, 10, found, &error));
    return !memcmp(found, expected, sizeof found);
}

static const int DIGITS[10] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, ONES[10] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1};

static void ranges(void) {
    clwhy_array *array = in_fours(10, DIGITS), *ones = in_fours(10, ONES);
    size_t start, len;
    assert(clwhy_array_len(array) == 10 && clwhy_array_element_size(array) == 4 && clwhy_array_piece_count(array) == 3);
    assert(clwhy_array_piece(array, 2, &start, &len) && start == 8 && len == 2);
    assert(!clwhy_array_piece(array, SIZE_MAX, NULL, &len) && len == 0);

    OK(clwhy_array_copy(array, 3, 6, array, 1, &error));
    OK(clwhy_array_fill(array, 7, 2, &(int){-1}, &error));
    OK(clwhy_array_copy(array, 0, 1, ones, 9, &error));
    OK(clwhy_array_write(array, 10, 0, NULL, &error));

    BUG(clwhy_array_write(array, 8, 3, ONES, &error), "elements 8..11 are not a range in an array of 10");
    BUG(clwhy_array_read(array, 1, SIZE_MAX, &len, &error), "1..18446744073709551616");
    BUG(clwhy_array_read(array, 0, 1, NULL, &error), "`elements` is NULL");
    BUG(clwhy_array_fill(NULL, 0, 1, ONES, &error), "`array` is NULL");
    BUG(clwhy_array_copy(array, 0, 1, NULL, 0, &error), "`source` is NULL");
    assert(clwhy_array_fill(array, 0, 1, NULL, NULL) == CLWHY_BUG);
    assert(holds(array, (int[]){1, 1, 2, 1, 2, 3, 4, -1, -1, 9}));
    clwhy_array_release(array);
    clwhy_array_release(ones);

    BUG(clwhy_array_create(NULL, 1, 1, NULL, &array, &error), "`queue` is NULL");
    assert(array == NULL && clwhy_array_len(array) == 0);
    clwhy_array_release(array);
    BUG(clwhy_array_create(device.queue, 1, 1, NULL, NULL, &error), "`array` is NULL");
    BUG(clwhy_array_create(device.queue, SIZE_MAX / 2, 4, NULL, &array, &error), "more than can be addressed");
    BUG(clwhy_array_create(device.queue, 1, 0, NULL, &array, &error), "an element of 0 bytes");
}

static void stencils(void) {
    cl_kernel sum3 = build_sum3(device);
    clwhy_array *ones = in_fours(10, ONES), *sums = in_fours(10, DIGITS);
    clwhy_options options = {.halo = 1, .local_size = 2, .window_len = 4, .lanes = 2, .staging = CLWHY_STAGE_ALWAYS};
    clwhy_arg args[] = {clwhy_input(ones), clwhy_output(sums), clwhy_len(CLWHY_INT)};
    OK(clwhy_launch(sum3, args, 3, &options, &error));
    assert(holds(sums, (int[]){2, 3, 3, 3, 3, 3, 3, 3, 3, 2}));

    int on_host[10] = {0};
    clwhy_device shares[] = {{device.queue, sum3, 1}, {device.queue, sum3, 2}};
    clwhy_arg streamed[] = {clwhy_host_input(ONES, 10, 4), clwhy_host_update(on_host, 10, 4), clwhy_len(CLWHY_UINT)};
    OK(clwhy_stream(shares, 2, streamed, 3, &options, &error));
    assert(are_sums(on_host, 10));

    BUG(clwhy_launch(NULL, args, 3, NULL, &error), "`kernel` is NULL");
    BUG(clwhy_launch(sum3, NULL, 3, NULL, &error), "`args` is NULL");
    BUG(clwhy_launch(sum3, args, SIZE_MAX, NULL, &error), "more than 1024");
    BUG(clwhy_launch(sum3, args, 2, NULL, &error), "3 parameters");
    BUG(clwhy_launch(sum3, (clwhy_arg[3]){args[0], args[1]}, 3, NULL, &error), "argument 2 was not made by");
    BUG(clwhy_launch(sum3, (clwhy_arg[]){clwhy_input(NULL)}, 1, NULL, &error), "argument 0 is NULL");
    BUG(clwhy_launch(sum3, (clwhy_arg[]){clwhy_value(NULL, 4)}, 1, NULL, &error), "argument 0 is NULL");
    BUG(clwhy_launch(sum3, (clwhy_arg[]){clwhy_len((clwhy_index)8)}, 1, NULL, &error), "no clwhy_index");
    BUG(clwhy_stream(shares, 0, streamed, 3, NULL, &error), "the number of devices is 0");
    options.staging = (clwhy_staging)3;
    BUG(clwhy_stream(shares, 2, streamed, 3, &options, &error), "no clwhy_staging");
    streamed[1] = clwhy_host_output(on_host, SIZE_MAX, 4);
    BUG(clwhy_stream(shares, 2, streamed, 3, NULL, &error), "more than can be addressed");
    clwhy_array_release(ones);
    clwhy_array_release(sums);
    clReleaseKernel(sum3);
}

static void a_launch_of_ones_own(void) {
    cl_kernel reverse = build(device,
                              "kernel void reverse(int by, local int *tile, CLWHY_ARRAY(int, all)) {\n"
                              "    size_t i = get_local_id(0);\n"
                              "    tile[i] = CLWHY_AT(int, all, i);\n"
                              "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                              "    CLWHY_AT(int, all, i) = by * tile[CLWHY_LEN(all) - 1 - i];\n"
                              "}",
                              "reverse", "");
    clwhy_array *all = in_fours(10, DIGITS);
    size_t items = 10;
    check_cl(clSetKernelArg(reverse, 0, sizeof(int), &(int){2}), "clSetKernelArg");
    OK(clwhy_bind(reverse, (clwhy_arg[]){clwhy_preset(), clwhy_local(40), clwhy_whole_mut(all)}, 3, &error));
    check_cl(clEnqueueNDRangeKernel(device.queue, reverse, 1, NULL, &items, &items, 0, NULL, NULL), "the launch");
    assert(holds(all, (int[]){18, 16, 14, 12, 10, 8, 6, 4, 2, 0}));
    clwhy_array_release(all);
    clReleaseKernel(reverse);
}

static void splits(void) {
    size_t starts[4];
    OK(clwhy_split(1000, (double[]){3, 0, 1}, 3, 64, starts, &error));
    assert(starts[0] == 0 && starts[1] == 768 && starts[2] == 768 && starts[3] == 1000);
    BUG(clwhy_split(1000, (double[]){-1}, 1, 1, starts, &error), "weights");
}

int main(void) {
    device = open_first();
    ranges();
    stencils();
    a_launch_of_ones_own();
    splits();
    close_device(device);
}
