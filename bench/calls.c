/* Prints the cost of common OpenCL calls, one "name nanoseconds" a line: the best of several rounds. */
#include "device.h"
#include <pthread.h>

enum { LIVE_BUFFERS = 100000, THREADS = 2 };

static cl_mem buffer, live[LIVE_BUFFERS];
static cl_kernel kernels[THREADS];

static void set_arg(int calls) {
    for (int i = 0; i < calls; i++) SET_ARG(kernels[0], 0, buffer);
}

static void set_arg_many_live(int calls) {
    for (int i = 0; i < calls; i++) SET_ARG(kernels[0], 0, live[i % 64 * (LIVE_BUFFERS / 64)]);
}

static int calls_per_thread;

static void *set_arg_worker(void *kernel) {
    for (int i = 0; i < calls_per_thread; i++) SET_ARG(kernel, 0, buffer);
    return NULL;
}

static void set_arg_threads(int calls) {
    pthread_t threads[THREADS];
    calls_per_thread = calls;
    for (int t = 0; t < THREADS; t++) pthread_create(&threads[t], NULL, set_arg_worker, kernels[t]);
    for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
}

static void get_info(int calls) {
    size_t size;
    for (int i = 0; i < calls; i++) MUST(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
}

static void create_release(int calls) {
    for (int i = 0; i < calls; i++) MUST(clReleaseMemObject(clCreateBuffer(context, 0, 4096, NULL, NULL)));
}

int main(void) {
    static float zeros[1024];
    open_device();
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
    cl_program program = build("kernel void fill(global float *values) { values[get_global_id(0)] = 1; }");
    for (int t = 0; t < THREADS; t++) kernels[t] = clCreateKernel(program, "fill", NULL);

    measure("set-arg", set_arg, 50000);
    measure("set-arg-two-threads", set_arg_threads, 50000);
    measure("get-info", get_info, 50000);
    measure("create-release", create_release, 5000);

    for (int i = 0; i < LIVE_BUFFERS; i++) live[i] = clCreateBuffer(context, 0, 256, NULL, NULL);
    measure("set-arg-many-live", set_arg_many_live, 50000);
    for (int i = 0; i < LIVE_BUFFERS; i++) MUST(clReleaseMemObject(live[i]));

    for (int t = 0; t < THREADS; t++) clReleaseKernel(kernels[t]);
    clReleaseMemObject(buffer);
    clReleaseProgram(program);
    close_device();
    return 0;
}
