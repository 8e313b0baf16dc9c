/* Linked so that only the library's allocations fail, and not the driver's. */
#include "expect.h"

#define LEN 20000

static volatile size_t largest = SIZE_MAX;

void *__real_malloc(size_t), *__real_calloc(size_t, size_t), *__real_realloc(void *, size_t);
int __real_posix_memalign(void **, size_t, size_t);

void *__wrap_malloc(size_t size) { return size > largest ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) { return count * size > largest ? NULL : __real_calloc(count, size); }
void *__wrap_realloc(void *block, size_t size) { return size > largest ? NULL : __real_realloc(block, size); }
int __wrap_posix_memalign(void **block, size_t alignment, size_t size) {
    return size > largest ? ENOMEM : __real_posix_memalign(block, alignment, size);
}

static int ones[LEN], sums[LEN];

int main(void) {
    opened device = open_first();
    cl_kernel sum3 = build_sum3(device);
    clwhy_options options = {.max_piece_len = 4096, .halo = 1, .window_len = 100};
    clwhy_array *in, *out, *scraps, *more;
    OK(clwhy_array_create(device.queue, LEN, sizeof(int), &options, &in, &error));
    OK(clwhy_array_create(device.queue, LEN, sizeof(int), &options, &out, &error));
    OK(clwhy_array_create(device.queue, LEN, sizeof(int), &(clwhy_options){.max_piece_len = 2}, &scraps, &error));

    largest = 0;
    OK(clwhy_array_fill(in, 0, LEN, &(int){1}, &error));
    OK(clwhy_array_read(in, 0, LEN, ones, &error));
    OK(clwhy_launch(sum3, (clwhy_arg[]){clwhy_input(in), clwhy_output(out), clwhy_len(CLWHY_INT)}, 3, &options, &error));
    OK(clwhy_array_read(out, 0, LEN, sums, &error));
    assert(are_sums(sums, LEN));

    memset(sums, 0, sizeof sums);
    clwhy_arg args[] = {clwhy_host_input(ones, LEN, 4), clwhy_host_output(sums, LEN, 4), clwhy_len(CLWHY_INT)};
    OK(clwhy_stream(&(clwhy_device){device.queue, sum3, 1}, 1, args, 3, &options, &error));
    assert(are_sums(sums, LEN));

    /* What the reserve cannot hold is a shortage. */
    BUG(clwhy_array_fill(in, LEN, 1, ones, &error), "20000..20001");
    args[0] = clwhy_input(scraps);
    args[1] = clwhy_output(scraps);
    EXPECT(clwhy_launch(sum3, args, 3, NULL, &error), CLWHY_EXHAUSTED, "out of host memory");
    EXPECT(clwhy_array_create(device.queue, 20 * MIB, 1, NULL, &more, &error), CLWHY_EXHAUSTED, "out of host memory");
    while (clwhy_array_create(device.queue, 0, 1, NULL, &more, &error) == CLWHY_OK)
        continue;
    assert(error.status == CLWHY_EXHAUSTED);

    largest = SIZE_MAX;
    OK(clwhy_array_create(device.queue, 20 * MIB, 1, NULL, &more, &error));
}
