/* For a device of 64 MiB, of which the program's own buffer takes 24. */
#include "expect.h"

static int release_buffer(const clwhy_error *shortage, void *user_data) {
    cl_mem *buffer = user_data;
    assert(shortage->status == CLWHY_EXHAUSTED && shortage->wanted == 40 * MIB && *buffer);
    clReleaseMemObject(*buffer);
    *buffer = NULL;
    return 1;
}

int main(void) {
    opened device = open_first();
    cl_kernel sum3 = build_sum3(device);
    cl_mem own = clCreateBuffer(device.context, 0, 24 * MIB, NULL, NULL);
    check_cl(clEnqueueFillBuffer(device.queue, own, "", 1, 0, 24 * MIB, 0, NULL, NULL), "clEnqueueFillBuffer");
    clwhy_array *kept, *large;
    OK(clwhy_array_create(device.queue, 8 * MIB, 1, NULL, &kept, &error));
    OK(clwhy_array_write(kept, 100, 5, "kept", &error));

    /* The library knows of its own arrays, and learns of the rest from the driver. */
    EXPECT(clwhy_array_create(device.queue, 60 * MIB, 1, NULL, &large, &error), CLWHY_EXHAUSTED, "device memory");
    assert(error.wanted == 60 * MIB && error.available == 56 * MIB && error.cl_status == CL_SUCCESS);
    for (int again = 0; again < 3; again++) {
        EXPECT(clwhy_array_create(device.queue, 40 * MIB, 1, NULL, &large, &error), CLWHY_EXHAUSTED, "41943040");
        assert(!large && error.memory == CLWHY_DEVICE_MEMORY && error.available == 32 * MIB);
        assert(error.cl_status == CL_MEM_OBJECT_ALLOCATION_FAILURE);
    }
    clwhy_options options = {.reclaim = release_buffer, .user_data = &own};
    OK(clwhy_array_create(device.queue, 40 * MIB, 1, &options, &large, &error));
    assert(!own);

    /* 1 MiB is left for a stream of 160. */
    clwhy_array *rest;
    OK(clwhy_array_create(device.queue, 15 * MIB, 1, NULL, &rest, &error));
    const size_t len = 20 * MIB;
    int *ones = allocate(len, sizeof(int)), *sums = allocate(len, sizeof(int));
    for (size_t i = 0; i < len; i++)
        ones[i] = 1;
    clwhy_arg args[] = {clwhy_host_input(ones, len, 4), clwhy_host_output(sums, len, 4), clwhy_len(CLWHY_INT)};
    OK(clwhy_stream(&(clwhy_device){device.queue, sum3, 1}, 1, args, 3, &(clwhy_options){.halo = 1}, &error));
    assert(are_sums(sums, len));

    char word[5];
    OK(clwhy_array_read(kept, 100, 5, word, &error));
    assert(!strcmp(word, "kept"));
    clwhy_array_release(rest);
    clwhy_array_release(large);
    clwhy_array_release(kept);
    clReleaseKernel(sum3);
    close_device(device);
}
