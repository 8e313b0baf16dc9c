/* main FOLDER SHRINK BATCHES [MOST_STEPS]: prints for each row its name, the microseconds of a step in
   the fastest batch and over all batches, and a hash of its results. A batch is timed by the host's
   clock, to the end of its wait. One step comes before the batches, and takes the builds. */
#include "../clock.h"
#include "backend.h"
#include <math.h>

enum { MOST_BUFFERS = 32 };

static int shrink, batches, batch, step, buffer_count;
static double began, fastest, total;
static unsigned long seed;
static struct {
    void *handle;
    size_t size;
} buffers[MOST_BUFFERS];

static int whole(double number, int unit) { return ceil(number / unit) * unit; }
int shrunk(int count) { return whole((double)count / shrink, 256); }
int shrunk_side(int side) { return whole(side / sqrt(shrink), 16); }

unsigned random_below(unsigned limit) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (seed >> 32) * limit >> 32;
}

Arg value(const void *bytes, size_t size) {
    Arg argument = {VALUE, size};
    memcpy(argument.bytes, bytes, size);
    return argument;
}

Arg upload(void *bytes, size_t size) {
    void *handle = create_buffer(bytes, size);
    Arg argument = value(&handle, sizeof handle);
    argument.kind = BUFFER;
    buffers[buffer_count].handle = handle;
    buffers[buffer_count++].size = size;
    free(bytes);
    return argument;
}

Arg zeros(size_t size) { return upload(calloc(size, 1), size); }

Arg random_floats(size_t count) {
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = random_below(1 << 20) / (float)(1 << 20);
    return upload(values, count * sizeof *values);
}

Arg random_ints(size_t count, unsigned limit) {
    unsigned *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = random_below(limit);
    return upload(values, count * sizeof *values);
}

void launch(const char *kernel, Range range, const Arg *arguments, unsigned count) {
    for (unsigned axis = 0; range.local[0] && axis < range.dimensions; axis++)
        range.global[axis] = whole(range.global[axis], range.local[axis]);
    enqueue(kernel, range, arguments, count);
}

int timing(void) {
    int timed = step++ - 1;
    if (timed < 0 || timed % batch) return 1;
    finish();
    if (timed) fastest = fmin(fastest, now() - began), total += now() - began;
    began = now();
    return timed < batches * batch;
}

static unsigned hash_and_release(void) {
    unsigned hash = 0;
    while (buffer_count--) {
        size_t size = buffers[buffer_count].size;
        unsigned *words = malloc(size);
        read_and_release(buffers[buffer_count].handle, words, size);
        for (size_t i = 0; i < size / sizeof *words; i++) hash += (words[i] ^ words[i] >> 15) * (2 * i + 1);
        free(words);
    }
    return hash;
}

static int load(const char *folder, const char *row) {
    static char source[1 << 16];
    snprintf(source, sizeof source, "%s/%s.cl", folder, row);
    FILE *file = fopen(source, "r");
    if (!file) perror(source), exit(2);
    source[fread(source, 1, sizeof source - 1, file)] = 0;
    fclose(file);
    return load_source(source);
}

int main(int count, char **arguments) {
    if (count < 4) return fputs("main FOLDER SHRINK BATCHES [MOST_STEPS]\n", stderr), 2;
    shrink = atoi(arguments[2]), batches = atoi(arguments[3]);
    start();
    for (const Row *row = ROWS; row->name; row++) {
        if (!is_wanted(row->name) || !load(arguments[1], row->name)) continue;
        batch = count > 4 ? fmin(row->batch, atoi(arguments[4])) : row->batch;
        seed = step = buffer_count = total = 0, fastest = INFINITY;
        row->run();
        printf("%s %.2f %.2f %08x\n", row->name, fastest / batch / 1e3, total / batches / batch / 1e3, hash_and_release());
        fflush(stdout);
        unload_source();
    }
    stop();
}
