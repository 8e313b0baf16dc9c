/* Usage: scale CALLS LIVE FAULTS. Eight threads hold LIVE objects between them, and replace and use
   them for about CALLS calls; then they repeat one fault FAULTS times. Prints the resident heap, in
   KiB, of this process and of its parent: after half of the calls, after all, and after the faults. */
#include "prelude.h"

#define THREADS 8
#define SIZE 64
#define CALLS_A_ROUND 10

static long calls, live, faults;
static cl_program program;
static pthread_barrier_t everyone;

static long memory_of(pid_t process) {
    char text[256];
    long kib = 0;
    sprintf(text, "/proc/%d/status", process);
    FILE *file = fopen(text, "r");
    while (fgets(text, sizeof text, file)) sscanf(text, "RssAnon: %ld", &kib);
    fclose(file);
    return kib;
}

static void measure_together(cl_command_queue own) {
    clFinish(own);
    if (pthread_barrier_wait(&everyone) == PTHREAD_BARRIER_SERIAL_THREAD)
        printf("%ld %ld\n", memory_of(getpid()), memory_of(getppid()));
    pthread_barrier_wait(&everyone);
}

static void *work(void *unused) {
    cl_command_queue own = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "touch", NULL);
    long count = live / THREADS;
    cl_mem *buffers = malloc(count * sizeof *buffers);
    char data[SIZE] = {0};
    size_t one = 1;
    for (long i = 0; i < count; i++) buffers[i] = new_buffer(CL_MEM_COPY_HOST_PTR, SIZE, host);

    long rounds = calls / THREADS / CALLS_A_ROUND;
    for (long round = 0; round < rounds; round++) {
        if (round == rounds / 2) measure_together(own);
        cl_mem *replaced = &buffers[round % count], used = buffers[round * 7919 % count];
        cl_event written;
        clRetainMemObject(used);
        clReleaseMemObject(*replaced);
        *replaced = new_buffer(CL_MEM_COPY_HOST_PTR, SIZE, host);
        clEnqueueWriteBuffer(own, used, CL_FALSE, round % 32, 8, data, 0, NULL, &written);
        clSetKernelArg(kernel, 0, sizeof used, &used);
        clEnqueueNDRangeKernel(own, kernel, 1, NULL, &one, &one, 1, &written, NULL);
        clReleaseEvent(written);
        clGetMemObjectInfo(used, CL_MEM_SIZE, sizeof(size_t), &(size_t){0}, NULL);
        if (round % 64) clFlush(own);
        else clFinish(own);
        clReleaseMemObject(used);
    }
    measure_together(own);
    for (long i = 0; i < faults / THREADS; i++)
        clEnqueueReadBuffer(own, buffers[i % count], CL_TRUE, 1 + i, SIZE, data, 0, NULL, NULL);
    measure_together(own);
    for (long i = 0; i < count; i++) clReleaseMemObject(buffers[i]);
    return unused;
}

int main(int count, char **arguments) {
    if (count != 4) return 2;
    calls = atol(arguments[1]), live = atol(arguments[2]), faults = atol(arguments[3]);
    open_device();
    program = build("kernel void touch(global int *data) { data[0]++; }");
    pthread_t threads[THREADS];
    pthread_barrier_init(&everyone, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
}
