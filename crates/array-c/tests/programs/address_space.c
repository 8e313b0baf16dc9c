/* PoCL aborts if it cannot get a buffer's memory. */
#define _DEFAULT_SOURCE
#include "expect.h"
#include <sys/resource.h>
#include <unistd.h>

static void leave_room(size_t bytes) {
    size_t pages;
    FILE *sizes = fopen("/proc/self/statm", "r");
    assert(sizes && fscanf(sizes, "%zu", &pages) == 1);
    fclose(sizes);
    rlim_t limit = pages * getpagesize() + bytes;
    assert(setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit}) == 0);
}

int main(void) {
    opened device = open_first();
    clwhy_array *first, *array;
    /* The driver's threads take their own room at their first command. */
    OK(clwhy_array_create(device.queue, 1000, 1, &(clwhy_options){.max_piece_len = 1}, &first, &error));
    leave_room(300 * MIB);
    EXPECT(clwhy_array_create(device.queue, 400 * MIB, 1, NULL, &array, &error), CLWHY_EXHAUSTED, "host memory");
    assert(error.memory == CLWHY_HOST_MEMORY && error.wanted == 400 * MIB && error.available < 400 * MIB);
    OK(clwhy_array_create(device.queue, error.available / 2, 1, NULL, &array, &error));
}
