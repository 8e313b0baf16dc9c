/* OpenCL arrays larger than one allocation, which survive running out of memory. C99 or C++.
 *
 * Lengths and positions count elements. Every operation comes after the commands already in its queue
 * and is complete when it returns. Requests are checked and memory is committed before any element
 * changes, and a failure leaks nothing.
 *
 * Any thread may make any call, but no two at once with the same kernel.
 */
#ifndef CLWHY_ARRAY_H
#define CLWHY_ARRAY_H

#include <CL/cl.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Errors */

typedef enum clwhy_status {
    CLWHY_OK,
    CLWHY_BUG,           /* The caller's mistake. The same call will fail again. */
    CLWHY_EXHAUSTED,     /* The request is right and memory ran out. It may succeed later, or smaller. */
    CLWHY_DEVICE_FAILED, /* As after a kernel's fault. The context may be lost. */
    CLWHY_INTERNAL       /* A fault in this library. */
} clwhy_status;

typedef enum clwhy_memory { CLWHY_NO_SHORTAGE, CLWHY_DEVICE_MEMORY, CLWHY_HOST_MEMORY } clwhy_memory;

/* A function's last parameter, which may be NULL. It is filled in on success too. */
typedef struct clwhy_error {
    clwhy_status status;
    cl_int cl_status;    /* What the driver answered, if it refused a call. */
    clwhy_memory memory; /* Which memory ran out. */
    cl_ulong wanted;     /* In bytes. 0 if the driver ran out of something of its own. */
    cl_ulong available;  /* In bytes: what could be committed, or a bound if that was not tried. */
    char message[256];
} clwhy_error;

/* Frees memory and returns nonzero to have the request tried again. It may release arrays other than
 * those of the call, and must not throw or longjmp. 100 tries in a row that gain nothing end it. */
typedef int (*clwhy_reclaim)(const clwhy_error *shortage, void *user_data);

/* Options. Pass NULL for none. A member that is 0 has its default. */

typedef enum clwhy_staging { CLWHY_STAGE_IF_FASTER, CLWHY_STAGE_ALWAYS, CLWHY_STAGE_NEVER } clwhy_staging;

typedef struct clwhy_options {
    clwhy_reclaim reclaim; /* Called when memory runs out. */
    void *user_data;       /* Passed to it. */
    size_t max_piece_len;  /* Creation: the most elements in one buffer. */
    size_t halo;           /* Kernels: how far to either side a work-item reads its inputs. */
    size_t local_size;     /* Kernels: the work-items in a group. */
    size_t window_len;     /* Streams: about how many elements to transfer at a time. */
    size_t lanes;          /* Streams: the most threads and queues for each device. */
    clwhy_staging staging; /* Streams: whether to copy through pinned memory. */
} clwhy_options;

/* Arrays */

typedef struct clwhy_array clwhy_array;

/* Creates `len` elements of zeros on the queue's device, and commits their memory. The array retains
 * the queue and its context. On failure `*array` is NULL. */
clwhy_status clwhy_array_create(cl_command_queue queue, size_t len, size_t element_size,
                                const clwhy_options *options, clwhy_array **array, clwhy_error *error);

/* These take NULL as an empty array. */
void clwhy_array_release(clwhy_array *array);
size_t clwhy_array_len(const clwhy_array *array);
size_t clwhy_array_element_size(const clwhy_array *array);
size_t clwhy_array_piece_count(const clwhy_array *array);

/* A piece's buffer, which the array keeps owning, or NULL past the last. `start` and `len` may be NULL. */
cl_mem clwhy_array_piece(const clwhy_array *array, size_t number, size_t *start, size_t *len);

clwhy_status clwhy_array_fill(clwhy_array *array, size_t start, size_t count, const void *element,
                              clwhy_error *error);
clwhy_status clwhy_array_write(clwhy_array *array, size_t start, size_t count, const void *elements,
                               clwhy_error *error);
clwhy_status clwhy_array_read(const clwhy_array *array, size_t start, size_t count, void *elements,
                              clwhy_error *error);

/* The source may be on any device. It may be the array itself, and the ranges may overlap. */
clwhy_status clwhy_array_copy(clwhy_array *array, size_t start, size_t count, const clwhy_array *source,
                              size_t source_start, clwhy_error *error);

/* Arguments of kernels
 *
 * A kernel runs on one window of the elements at a time, with one work-item for each, and sees the
 * window as a whole array that starts at index 0. Inputs, outputs and updates have the same length. */

/* Make these with the functions below. */
typedef struct clwhy_arg {
    unsigned kind;
    const void *pointer;
    size_t len, size;
} clwhy_arg;

/* `global const T *`: the kernel reads it, halo included. */
clwhy_arg clwhy_input(const clwhy_array *array);
/* `global T *`: it writes every element, except perhaps within a halo of the array's ends. */
clwhy_arg clwhy_output(clwhy_array *array);
/* `global T *`: each work-item may read and write its own element. */
clwhy_arg clwhy_update(clwhy_array *array);

/* The same three for a stream. */
clwhy_arg clwhy_host_input(const void *elements, size_t len, size_t element_size);
clwhy_arg clwhy_host_output(void *elements, size_t len, size_t element_size);
clwhy_arg clwhy_host_update(void *elements, size_t len, size_t element_size);

/* `CLWHY_ARRAY(const T, name)` and `CLWHY_ARRAY(T, name)`: all of an array, at any index. */
clwhy_arg clwhy_whole(const clwhy_array *array);
clwhy_arg clwhy_whole_mut(clwhy_array *array);

/* A number, a vector or a struct, which is read at the launch. */
clwhy_arg clwhy_value(const void *value, size_t size);
/* `local T *`. */
clwhy_arg clwhy_local(size_t bytes);
/* One that you have set with clSetKernelArg, such as an ordinary buffer or an image. */
clwhy_arg clwhy_preset(void);

typedef enum clwhy_index { CLWHY_INT, CLWHY_UINT, CLWHY_LONG, CLWHY_ULONG } clwhy_index;

/* The number of elements in the window, at most 2^30: the `n` of `if (i < n)`. */
clwhy_arg clwhy_len(clwhy_index type);
/* Where the window starts, so `start + i` is an element's true index. */
clwhy_arg clwhy_start(clwhy_index type);

/* The text of clwhy_array_kernel.h, which defines CLWHY_ARRAY. Pass it as a program's first source. */
const char *clwhy_kernel_header(void);

/* Kernels. A list holds up to 1024 arguments, devices or weights. */

/* Runs the kernel over all elements, on the queue of the first input, output or update. */
clwhy_status clwhy_launch(cl_kernel kernel, const clwhy_arg *args, size_t arg_count,
                          const clwhy_options *options, clwhy_error *error);

/* Only sets the arguments, for a launch of your own of any shape on whole arrays. */
clwhy_status clwhy_bind(cl_kernel kernel, const clwhy_arg *args, size_t arg_count, clwhy_error *error);

typedef struct clwhy_device {
    cl_command_queue queue;
    cl_kernel kernel; /* As built for that device. */
    double weight;    /* Its share of the elements, against the other devices' weights. */
} clwhy_device;

/* Runs a kernel over host memory of any length, overlapping transfer and compute. The devices may be of
 * different platforms, and each needs room for a few windows only. */
clwhy_status clwhy_stream(const clwhy_device *devices, size_t device_count, const clwhy_arg *args,
                          size_t arg_count, const clwhy_options *options, clwhy_error *error);

/* Shares `len` elements out by weight, at multiples of `grain`. Share n is from starts[n] up to
 * starts[n + 1], so `starts` has room for count + 1. */
clwhy_status clwhy_split(size_t len, const double *weights, size_t count, size_t grain, size_t *starts,
                         clwhy_error *error);

#ifdef __cplusplus
}
#endif

#endif
