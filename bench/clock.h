/* The host's clock, and the choice of rows. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* In nanoseconds. */
static inline double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

/* ROWS, if set, has the names of the wanted rows between spaces. */
static inline int is_wanted(const char *row) {
    const char *rows = getenv("ROWS");
    if (!rows || !*rows) return 1;
    for (const char *at = rows; (at = strstr(at, row)); at++)
        if ((at == rows || at[-1] == ' ') && (!at[strlen(row)] || at[strlen(row)] == ' ')) return 1;
    return 0;
}

/* Prints a row's name and the nanoseconds of a step, in the best of several rounds of `steps`. */
static inline void measure(const char *row, void (*work)(int steps), int steps) {
    double best = 1e18;
    if (!is_wanted(row)) return;
    for (int round = 0; round < 7; round++) {
        double start = now();
        work(steps);
        double each = (now() - start) / steps;
        if (each < best) best = each;
    }
    printf("%s %.1f\n", row, best);
    fflush(stdout);
}
