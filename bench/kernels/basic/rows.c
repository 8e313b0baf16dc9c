#include "../rows.h"
#include <stdlib.h>

static void add(void) {
    int count = shrunk(1 << 24);
    Arg a = random_floats(count), b = random_floats(count), sum = zeros(count * 4);
    while (timing()) LAUNCH("add", LINE(count, 256), a, b, sum, INT(count));
}

static void stencil(void) {
    int side = shrunk_side(4096);
    Arg grids[] = {random_floats(side * side), random_floats(side * side)};
    for (int i = 0; timing(); i ^= 1) LAUNCH("stencil", PLANE(side, side, 16, 16), grids[i], grids[!i], INT(side));
}

static void reduction(void) {
    int count = shrunk(1 << 25), items = shrunk(1 << 20);
    Arg values = random_floats(count), sums = zeros(items / 256 * 4);
    while (timing()) LAUNCH("reduction", LINE(items, 256), values, sums, LOCAL_BYTES(256 * 4), INT(count));
}

static void gemm(void) {
    int side = shrunk_side(1024);
    Arg a = random_floats(side * side), b = random_floats(side * side), product = zeros(side * side * 4);
    while (timing()) LAUNCH("gemm", PLANE(side, side, 16, 16), a, b, product, INT(side));
}

static void sparse(void) {
    int rows = shrunk(1 << 20), *starts = calloc(rows + 1, 4), *columns = malloc(rows * 24 * 4);
    for (int row = 0; row < rows; row++) {
        starts[row + 1] = starts[row] + 4 + random_below(20);
        for (int at = starts[row]; at < starts[row + 1]; at++) columns[at] = (row + random_below(2000)) % rows;
    }
    int count = starts[rows];
    Arg matrix[] = {upload(starts, (rows + 1) * 4), upload(columns, count * 4), random_floats(count)};
    Arg x = random_floats(rows), y = zeros(rows * 4);
    while (timing()) LAUNCH("sparse", LINE(rows, 128), matrix[0], matrix[1], matrix[2], x, y, INT(rows));
}

static void histogram(void) {
    int count = shrunk(1 << 26);
    Arg bytes = random_ints(count / 4, -1), totals = zeros(256 * 4);
    while (timing()) LAUNCH("histogram", LINE(shrunk(1 << 18), 256), bytes, totals, INT(count));
}

static void n_body(void) {
    int count = shrunk_side(1 << 11) * 16;
    Arg bodies = random_floats(count * 4), forces = zeros(count * 16);
    while (timing()) LAUNCH("pull", LINE(count, 256), bodies, forces, INT(count));
}

static void filter(void) {
    int count = shrunk(1 << 22), taps = 64;
    Arg signal = random_floats(count + taps), weights = random_floats(taps), out = zeros(count * 4);
    while (timing()) LAUNCH("filter", LINE(count, 256), signal, weights, out, INT(taps));
}

static void search(void) {
    int count = shrunk(1 << 22), *values = malloc(count * 4);
    for (int i = 0; i < count; i++) values[i] = 3 * i;
    Arg sorted = upload(values, count * 4), keys = random_ints(count, 3 * count), places = zeros(count * 4);
    while (timing()) LAUNCH("search", LINE(count, 0), sorted, INT(count), keys, places);
}

static void scan(void) {
    int items = shrunk(1 << 23);
    Arg values = random_ints(2 * items, 100), sums = zeros(2 * items * 4);
    while (timing()) LAUNCH("scan", LINE(items, 256), values, sums);
}

static void median(void) {
    int side = shrunk_side(2048);
    Arg from = random_floats(side * side), to = zeros(side * side * 4);
    while (timing()) LAUNCH("median", PLANE(side, side, 16, 16), from, to, INT(side));
}

static void tiny(void) {
    Arg pair[] = {random_floats(1000), random_floats(1000)};
    for (int i = 0; timing(); i++)
        LAUNCH("tiny", LINE(1000, 64), pair[i % 2], pair[1 - i % 2], FLOAT(1.0f / (i + 2)), INT(1000));
}

static void tiny_gather(void) {
    Arg pair[] = {random_floats(1024), random_floats(1024)}, places = random_ints(1024, 1024);
    for (int i = 0; timing(); i++) LAUNCH("gather", LINE(1024, 64), pair[i % 2], places, pair[1 - i % 2], FLOAT(i));
}

static void neighbours(void) {
    int count = shrunk(1 << 19), most = 48, *near = malloc(count * most * 4);
    for (int i = 0; i < count * most; i++) near[i] = (i + random_below(500)) % count;
    Arg atoms = random_floats(count * 4), lists = upload(near, count * most * 4);
    Arg lengths = random_ints(count, most + 1), out = zeros(count * 4);
    while (timing()) LAUNCH("energies", LINE(count, 128), atoms, lists, lengths, out, INT(count));
}

static void bitonic(void) {
    int count = 1 << 10;
    while (count < shrunk(1 << 20)) count *= 2;
    Arg keys = random_ints(count, -1);
    while (timing())
        for (int run = 2; run <= count; run *= 2)
            for (int distance = run / 2; distance; distance /= 2)
                LAUNCH("exchange", LINE(count / 2, 256), keys, INT(distance), INT(run));
}

static void substitute(void) {
    int count = shrunk(1 << 19);
    Arg blocks = random_ints(4 * count, -1), table = random_ints(32, -1), out = zeros(count * 16);
    while (timing()) LAUNCH("substitute", LINE(count, 256), blocks, table, out, INT(10));
}

const Row ROWS[] = {
    {"add", add, 10},
    {"stencil", stencil, 10},
    {"reduction", reduction, 10},
    {"gemm", gemm, 10},
    {"sparse", sparse, 10},
    {"histogram", histogram, 10},
    {"n-body", n_body, 10},
    {"filter", filter, 10},
    {"search", search, 10},
    {"scan", scan, 10},
    {"median", median, 10},
    {"tiny", tiny, 1000},
    {"tiny-gather", tiny_gather, 1000},
    {"neighbours", neighbours, 10},
    {"bitonic", bitonic, 1},
    {"substitute", substitute, 10},
    {0},
};
