/* What runs the rows: OpenCL, or CUDA for the sake of compute-sanitizer. */
#pragma once
#include "rows.h"

void start(void);
void stop(void);
/* False if the source does not build, which leaves the row out. */
int load_source(const char *source);
void unload_source(void);
void *create_buffer(const void *bytes, size_t size);
void read_and_release(void *buffer, void *bytes, size_t size);
void enqueue(const char *kernel, Range range, const Arg *arguments, unsigned count);
void finish(void);
