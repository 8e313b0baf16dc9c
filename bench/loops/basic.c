/* Host loops in C. Each row gives the nanoseconds of one step, with its share of the final wait. */
#include "../device.h"
#include <pthread.h>

enum { COUNT = 1024, BYTES = COUNT * sizeof(float), RING = 16, THREADS = 4, LARGE = 32 << 20 };

static const char *const SOURCE =
    "kernel void relax(global const float *from, global float *to, float rate, int count) {\n"
    "    int i = get_global_id(0);\n"
    "    if (i < count) to[i] = from[i] * rate + 1;\n"
    "}\n"
    "kernel void brighten(read_only image2d_t from, sampler_t sampler, global float4 *to) {\n"
    "    int x = get_global_id(0), y = get_global_id(1);\n"
    "    to[y * 16 + x] = read_imagef(from, sampler, (int2)(x, y)) + 0.1f;\n"
    "}\n";

static cl_program program;
static cl_kernel relax;
static cl_mem ring[RING], slab;
static float host[RING][COUNT], *large;

static cl_mem zeros(size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, large, &status);
    MUST(status);
    return buffer;
}

static void set_arguments(cl_kernel kernel, cl_mem from, cl_mem to, int step, cl_int count) {
    float rate = 1.0f / (2 + step % 97);
    SET_ARG(kernel, 0, from);
    SET_ARG(kernel, 1, to);
    SET_ARG(kernel, 2, rate);
    SET_ARG(kernel, 3, count);
}

static void launch(cl_command_queue on, cl_kernel kernel, cl_mem from, cl_mem to, int step, cl_event *after, cl_event *done) {
    cl_int count = 64 * (1 + step % 13);
    set_arguments(kernel, from, to, step, count);
    MUST(clEnqueueNDRangeKernel(on, kernel, 1, NULL, SIZES(count), SIZES(64), after != NULL, after, done));
}

static void swap(int steps) {
    for (int i = 0; i < steps; i++) launch(queue, relax, ring[i % 2], ring[1 - i % 2], i, NULL, NULL);
    MUST(clFinish(queue));
}

static void through_ring(int steps) {
    for (int i = 0; i < steps; i++) launch(queue, relax, ring[i % RING], ring[(i + 1) % RING], i, NULL, NULL);
    MUST(clFinish(queue));
}

static void two_queues(int steps) {
    cl_command_queue queues[] = {queue, clCreateCommandQueue(context, device, 0, NULL)};
    cl_event before = NULL, done;
    for (int i = 0; i < steps; i++, before = done) {
        launch(queues[i % 2], relax, ring[i % 2], ring[1 - i % 2], i, before ? &before : NULL, &done);
        MUST(clFlush(queues[i % 2]));
        if (before) MUST(clReleaseEvent(before));
    }
    MUST(clWaitForEvents(1, &before));
    MUST(clReleaseEvent(before));
    MUST(clReleaseCommandQueue(queues[1]));
}

static void new_kernels(int steps) {
    for (int i = 0; i < steps; i++) {
        cl_kernel kernel = clCreateKernel(program, "relax", NULL);
        launch(queue, kernel, ring[0], ring[1], i, NULL, NULL);
        MUST(clReleaseKernel(kernel));
    }
    MUST(clFinish(queue));
}

static void small_writes(int steps) {
    for (int i = 0; i < steps; i++)
        MUST(clEnqueueWriteBuffer(queue, slab, CL_FALSE, i % 256 * BYTES, BYTES, host[i % RING], 0, NULL, NULL));
    MUST(clFinish(queue));
}

static void map_unmap(int steps) {
    for (int i = 0; i < steps; i++) {
        cl_int status;
        float *values = clEnqueueMapBuffer(queue, ring[i % 4], CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL, NULL, &status);
        MUST(status);
        values[i % COUNT] = i;
        MUST(clEnqueueUnmapMemObject(queue, ring[i % 4], values, 0, NULL, NULL));
    }
    MUST(clFinish(queue));
}

static void launch_read_finish(int steps) {
    for (int i = 0; i < steps; i++) {
        launch(queue, relax, ring[0], ring[1], i, NULL, NULL);
        MUST(clEnqueueReadBuffer(queue, ring[1], CL_FALSE, 0, BYTES, host[0], 0, NULL, NULL));
        MUST(clFinish(queue));
    }
}

static void temporaries(int steps) {
    cl_mem from = zeros(BYTES);
    for (int i = 0; i < steps; i++) {
        cl_mem to = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL);
        launch(queue, relax, from, to, 12, NULL, NULL);
        MUST(clReleaseMemObject(from));
        from = to;
    }
    MUST(clFinish(queue));
    MUST(clReleaseMemObject(from));
}

static void profiled(int steps) {
    cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    for (int i = 0; i < steps; i++) {
        cl_event done;
        cl_ulong start, end;
        launch(timed, relax, ring[2], ring[3], i, NULL, &done);
        MUST(clWaitForEvents(1, &done));
        MUST(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        MUST(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        MUST(clReleaseEvent(done));
    }
    MUST(clReleaseCommandQueue(timed));
}

static void fill_and_copy(int steps) {
    for (int i = 0; i < steps; i++) {
        float value = i;
        MUST(clEnqueueFillBuffer(queue, ring[i % RING], &value, sizeof value, 0, BYTES, 0, NULL, NULL));
        MUST(clEnqueueCopyBuffer(queue, ring[i % RING], slab, 0, i % 256 * BYTES, BYTES, 0, NULL, NULL));
    }
    MUST(clFinish(queue));
}

static void images(int steps) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 16};
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY, &format, &shape, NULL, NULL);
    cl_sampler sampler = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL);
    cl_kernel brighten = clCreateKernel(program, "brighten", NULL);
    for (int i = 0; i < steps; i++) {
        MUST(clEnqueueWriteImage(queue, image, CL_FALSE, SIZES(0, 0, 0), SIZES(16, 16, 1), 0, 0, host[i % RING], 0, NULL, NULL));
        SET_ARG(brighten, 0, image);
        SET_ARG(brighten, 1, sampler);
        SET_ARG(brighten, 2, ring[i % RING]);
        MUST(clEnqueueNDRangeKernel(queue, brighten, 2, NULL, SIZES(16, 16), NULL, 0, NULL, NULL));
    }
    MUST(clFinish(queue));
    MUST(clReleaseKernel(brighten));
    MUST(clReleaseSampler(sampler));
    MUST(clReleaseMemObject(image));
}

static void *worker(void *steps) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "relax", NULL);
    cl_mem pair[] = {zeros(BYTES), zeros(BYTES)};
    for (int i = 0; i < *(int *)steps; i++) launch(own, kernel, pair[i % 2], pair[1 - i % 2], 12, NULL, NULL);
    MUST(clFinish(own));
    for (int i = 0; i < 2; i++) MUST(clReleaseMemObject(pair[i]));
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseCommandQueue(own));
    return NULL;
}

static void threads(int steps) {
    pthread_t workers[THREADS];
    int share = steps / THREADS;
    for (int t = 0; t < THREADS; t++) pthread_create(&workers[t], NULL, worker, &share);
    for (int t = 0; t < THREADS; t++) pthread_join(workers[t], NULL);
}

static void large_round_trip(int steps) {
    cl_mem from = zeros(LARGE), to = zeros(LARGE);
    cl_int count = LARGE / sizeof(float);
    for (int i = 0; i < steps; i++) {
        MUST(clEnqueueWriteBuffer(queue, from, CL_FALSE, 0, LARGE, large, 0, NULL, NULL));
        set_arguments(relax, from, to, i, count);
        MUST(clEnqueueNDRangeKernel(queue, relax, 1, NULL, SIZES(count), NULL, 0, NULL, NULL));
        MUST(clEnqueueReadBuffer(queue, to, CL_TRUE, 0, LARGE, large, 0, NULL, NULL));
    }
    MUST(clReleaseMemObject(from));
    MUST(clReleaseMemObject(to));
}

int main(void) {
    open_device();
    large = calloc(LARGE, 1);
    program = build(SOURCE);
    relax = clCreateKernel(program, "relax", NULL);
    for (int i = 0; i < RING; i++) ring[i] = zeros(BYTES);
    slab = zeros(256 * BYTES);

    measure("swap", swap, 2000);
    measure("ring", through_ring, 2000);
    measure("two-queues", two_queues, 1000);
    measure("new-kernels", new_kernels, 1000);
    measure("small-writes", small_writes, 2000);
    measure("map-unmap", map_unmap, 500);
    measure("launch-read-finish", launch_read_finish, 500);
    measure("temporaries", temporaries, 500);
    measure("profiled", profiled, 500);
    measure("fill-and-copy", fill_and_copy, 1000);
    measure("images", images, 500);
    measure("threads", threads, 2000);
    measure("large-round-trip", large_round_trip, 3);

    for (int i = 0; i < RING; i++) MUST(clReleaseMemObject(ring[i]));
    MUST(clReleaseMemObject(slab));
    MUST(clReleaseKernel(relax));
    MUST(clReleaseProgram(program));
    close_device();
    free(large);
    return 0;
}
