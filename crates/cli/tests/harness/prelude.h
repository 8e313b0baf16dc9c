/* What every test program takes for granted. The rules' examples use only the first part.
 *
 * A macro's calls are at the line that uses it, and a function's are in this file. Sizes count
 * bytes unless their name says otherwise. */
#pragma once
#undef _GNU_SOURCE
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;
static char host[1 << 16] __attribute__((aligned(128)));

/* The harness knows this exit status as a failure of the test's own set-up. */
static inline void must(cl_int answer, const char *what) {
    if (answer == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with %d: is pocl-opencl-icd installed?\n", what, answer);
    exit(77);
}

/* Makes 4 calls. */
static inline void open_device(void) {
    must(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    must(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    must(status, "clCreateCommandQueue");
}

static inline cl_program from_source(const char *source) { return clCreateProgramWithSource(context, 1, &source, NULL, &status); }

static inline cl_program built(cl_program program, const char *options) {
    must(clBuildProgram(program, 1, &device, options, NULL, NULL), "clBuildProgram");
    return program;
}

/* The options are empty and not NULL, so that PoCL offers no argument info, as NVIDIA does not. */
static inline cl_program build(const char *source) { return built(from_source(source), ""); }

static inline cl_kernel build_kernel(const char *source, const char *name) {
    cl_program program = build(source);
    cl_kernel kernel = clCreateKernel(program, name, &status);
    must(status, "clCreateKernel");
    clReleaseProgram(program);
    return kernel;
}

#ifndef __cplusplus

/* Shorthand */

#define MIB ((size_t)1 << 20)
#define SIZES(...) ((size_t[3]){__VA_ARGS__})
#define NO_EVENTS 0, NULL, NULL
#define TIMES(count) for (int i = 0; i < (count); i++)
#define SAY(value) (printf("%lld ", (long long)(value)), fflush(stdout))
/* In a preloaded library, the function that it stands before. */
#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
/* Ends the program as a tidy one does. */
#define CLEAN_UP() (clFinish(queue), clReleaseCommandQueue(queue), clReleaseContext(context), exit(0))

/* One program holds a mistake and its near miss, and the variable WRONG picks. */
#define WRONG (getenv("WRONG") != NULL)
#define MENDED (!WRONG)
/* A wait list that is empty in a wrong run. */
#define MENDED_BY(event) MENDED, MENDED ? &(event) : NULL

/* Waiting */

/* Polls, and gives up after about 20 seconds. */
#define AWAIT(condition) for (int polls = 0; !(condition); usleep(1000)) must(++polls > 20000, "the wait for " #condition)
#define STATE(event) (clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL), status)

/* Goes straight to the driver, so that clwhy does not learn of the end. */
static inline cl_int finish_unseen(cl_command_queue on) { return (*(cl_icd_dispatch **)on)->clFinish(on); }

/* A command that is held never starts in a wrong run, which therefore corrupts nothing. */
#define HELD 1, hold(), NULL
static cl_event holding;

static inline const cl_event *hold(void) {
    if (!holding) holding = clCreateUserEvent(context, NULL);
    return &holding;
}

static inline void finish_unless_wrong(void) {
    if (WRONG) return;
    must(clSetUserEventStatus(*hold(), CL_COMPLETE), "clSetUserEventStatus");
    must(clFinish(queue), "clFinish");
}

/* From a file of SPIR-V. */
static inline cl_program from_module(const char *path) {
    static char module[1 << 20];
    FILE *file = fopen(path, "rb");
    size_t size = fread(module, 1, sizeof module, file);
    fclose(file);
    cl_program program = clCreateProgramWithIL(context, module, size, &status);
    must(status, "clCreateProgramWithIL");
    return program;
}

/* The device and its queues */

static inline cl_ulong limit(cl_device_info query) {
    cl_ulong answer = 0;
    must(clGetDeviceInfo(device, query, sizeof answer, &answer, NULL), "clGetDeviceInfo");
    return answer;
}

static inline cl_command_queue queue_with(cl_command_queue_properties properties) { return clCreateCommandQueue(context, device, properties, NULL); }
static inline cl_command_queue new_queue(void) { return queue_with(0); }
static inline cl_command_queue loose_queue(void) { return queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }

/* Memory */

/* Nothing has written it. */
#define BUFFER(size) clCreateBuffer(context, 0, size, NULL, &status)
#define WRITE(buffer) clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, host, NO_EVENTS)

static inline cl_mem new_buffer(cl_mem_flags flags, size_t size, void *memory) {
    cl_int answer;
    cl_mem buffer = clCreateBuffer(context, flags, size, memory, &answer);
    must(answer, "clCreateBuffer");
    return buffer;
}

static inline cl_mem zeros(size_t size) {
    void *contents = calloc(1, size);
    cl_mem buffer = new_buffer(CL_MEM_COPY_HOST_PTR, size, contents);
    free(contents);
    return buffer;
}

static inline cl_mem ints(size_t count) { return zeros(count * sizeof(cl_int)); }
static inline cl_mem on_host(cl_mem_flags flags, size_t size, void *memory) { return new_buffer(flags | CL_MEM_USE_HOST_PTR, size, memory); }

static inline cl_mem part_of(cl_mem buffer, size_t offset, size_t size) {
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){offset, size}, &status);
    must(status, "clCreateSubBuffer");
    return part;
}

/* Of four bytes a pixel. It copies `pixels`, unless that is NULL. */
static inline cl_mem new_image(cl_image_desc shape, void *pixels) {
    return clCreateImage(context, pixels ? CL_MEM_COPY_HOST_PTR : 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, &shape, pixels, &status);
}

static inline cl_mem flat_image(size_t width, size_t height, void *pixels) {
    return new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE2D, width, height}, pixels);
}

static inline void put(cl_mem buffer, size_t offset, size_t size) {
    must(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, host, NO_EVENTS), "the write");
}

static inline void fetch(cl_command_queue on, cl_mem buffer, size_t offset, size_t size) {
    must(clEnqueueReadBuffer(on, buffer, CL_TRUE, offset, size, host, NO_EVENTS), "the read");
}

static inline void get(cl_mem buffer, size_t offset, size_t size) { fetch(queue, buffer, offset, size); }

static inline int element(cl_mem buffer, size_t index) {
    int value;
    must(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4 * index, 4, &value, NO_EVENTS), "the read");
    return value;
}

static inline cl_event fill(cl_command_queue on, cl_mem buffer, size_t offset, size_t size) {
    cl_event event;
    must(clEnqueueFillBuffer(on, buffer, "x", 1, offset, size, 0, NULL, &event), "the fill");
    clFlush(on);
    return event;
}

static inline char *map(cl_command_queue on, cl_mem buffer, cl_map_flags flags, size_t offset, size_t size) {
    return clEnqueueMapBuffer(on, buffer, CL_TRUE, flags, offset, size, NO_EVENTS, NULL);
}

static inline void map_and_unmap(cl_mem buffer, cl_map_flags flags, size_t size) {
    must(clEnqueueUnmapMemObject(queue, buffer, map(queue, buffer, flags, 0, size), NO_EVENTS), "the unmap");
}

/* Binaries */

static inline unsigned char *binary_of(cl_program program, size_t *size) {
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof *size, size, NULL);
    unsigned char *binary = malloc(*size);
    must(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL), "the binary");
    return binary;
}

static inline cl_program from_binary(const unsigned char *binary, size_t size) {
    return clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
}

/* Builds the binary in the file `saved`, or else the source, whose binary it then saves there. */
static inline cl_program cached(const char *source, const char *options) {
    size_t size = 4 * MIB;
    FILE *file = fopen("saved", "rb");
    cl_program program = file ? NULL : built(from_source(source), options);
    unsigned char *binary = file ? malloc(size) : binary_of(program, &size);
    if (file) program = built(from_binary(binary, fread(binary, 1, size, file)), "");
    else fwrite(binary, 1, size, file = fopen("saved", "wb"));
    fclose(file);
    free(binary);
    return program;
}

/* Launches */

/* The argument has the type of `value`. */
#define ARG(kernel, index, value) must(clSetKernelArg(kernel, index, sizeof(value), &(__typeof__(value)){value}), "clSetKernelArg")
#define ENQUEUE(kernel, items) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(items), NULL, NO_EVENTS)

/* Its first argument is this memory and its second, if it has one, this number. */
static inline cl_kernel prepare(cl_program program, const char *name, cl_mem memory, int number) {
    cl_uint count;
    cl_int answer;
    cl_kernel kernel = clCreateKernel(program, name, &answer);
    must(answer, name);
    ARG(kernel, 0, memory);
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    if (count > 1) ARG(kernel, 1, number);
    return kernel;
}

/* Gives the status of the launch or else of the wait for it. */
static inline cl_int try_launch(cl_kernel kernel, cl_uint dimensions, const size_t *global, const size_t *local) {
    return clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, NO_EVENTS) ?: clFinish(queue);
}

static inline void launch(cl_kernel kernel, size_t global, size_t local) { must(try_launch(kernel, 1, &global, &local), "the launch"); }

static inline void enqueue(cl_kernel kernel, size_t global, size_t local) {
    must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, NO_EVENTS), "the launch");
}

/* Kernels that several subjects use */

#define FILL "kernel void fill(global int *values, int count) { values[get_global_id(0)] = count; }"
/* No launch can prove its index, so it is always instrumented. */
#define SCATTER "kernel void fill(global int *values, int count) { int i = get_global_id(0); values[i + (values[i] < 0)] = count; }"
#define KERNEL(body) "kernel void k(global float *in, global float *out, int n) {\n int i = get_global_id(0);\n " body "\n}"
#define COPY KERNEL("if (i < n) out[i] = in[i];")
#define TILED KERNEL("local float tile[64]; tile[i % 64] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); if (i < n) out[i] = tile[i % 64];")

/* Enqueues a KERNEL with 256 work-items, in groups of 64. */
static inline void apply(cl_kernel kernel, cl_mem in, cl_mem out, cl_int n) {
    ARG(kernel, 0, in), ARG(kernel, 1, out), ARG(kernel, 2, n);
    enqueue(kernel, 256, 64);
}

/* It reads its argument 0, which is left unset. */
static inline cl_kernel reader(void) {
    cl_kernel kernel = build_kernel("kernel void first(global const int *in, global int *out) { *out = *in; }", "first");
    ARG(kernel, 1, zeros(4));
    return kernel;
}

static inline cl_kernel reader_of(cl_mem buffer) {
    cl_kernel kernel = reader();
    ARG(kernel, 0, buffer);
    return kernel;
}

#endif
