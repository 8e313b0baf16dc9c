/* What a row of the kernel benchmark is written with. A row makes its data, and then launches in
   `while (timing())`. Its kernels are in the file NAME.cl of its set's folder. */
#pragma once
#include <stddef.h>

/* An argument. */
typedef struct {
    enum { VALUE, BUFFER, LOCAL } kind;
    size_t size;
    _Alignas(16) char bytes[64];
} Arg;

typedef struct {
    unsigned dimensions;
    /* A first local size of 0 leaves the choice to the driver. */
    size_t global[3], local[3];
} Range;

typedef struct {
    const char *name;
    void (*run)(void);
    /* How many steps are enqueued before each wait. */
    int batch;
} Row;

/* Each set defines these, and ends them with an empty one. */
extern const Row ROWS[];

/* A count of elements, or the side of a square, reduced to suit the device. It stays a multiple of 256, or of 16. */
int shrunk(int count);
int shrunk_side(int side);
/* The same sequence in each run of a row. */
unsigned random_below(unsigned limit);

Arg value(const void *bytes, size_t size);
#define INT(number) value(&(int){number}, sizeof(int))
#define FLOAT(number) value(&(float){number}, sizeof(float))
#define LOCAL_BYTES(bytes) ((Arg){LOCAL, bytes})

/* Takes over memory from malloc. The buffer's contents at the row's end must not depend on timing. */
Arg upload(void *bytes, size_t size);
Arg zeros(size_t size);
/* From 0 up to 1. */
Arg random_floats(size_t count);
Arg random_ints(size_t count, unsigned limit);

/* Sets all arguments and enqueues the kernel. Global sizes are rounded up to whole groups. */
#define LAUNCH(kernel, range, ...) launch(kernel, range, (Arg[]){__VA_ARGS__}, sizeof((Arg[]){__VA_ARGS__}) / sizeof(Arg))
#define LINE(count, group) ((Range){1, {count, 1, 1}, {group, 1, 1}})
#define PLANE(width, height, group_width, group_height) ((Range){2, {width, height, 1}, {group_width, group_height, 1}})
void launch(const char *kernel, Range range, const Arg *arguments, unsigned count);

/* Whether to make another step. */
int timing(void);
