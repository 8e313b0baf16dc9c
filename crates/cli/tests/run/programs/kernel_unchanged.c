/* A correct program that prints all it can learn of its objects, to be the same with instrumented kernels and guard bytes. */
#include "prelude.h"

#define SHOW(query, ...)                                                  \
    do {                                                                  \
        cl_ulong answer = 0;                                              \
        cl_int result = query(__VA_ARGS__, sizeof answer, &answer, NULL); \
        printf("%s: %d %lu\n", #__VA_ARGS__, result, answer);             \
    } while (0)

static const char *source =
    "kernel void add(global int *values, int step, local int *scratch) {\n"
    "    scratch[get_local_id(0)] = step;\n"
    "    values[get_global_id(0)] += scratch[get_local_id(0)];\n"
    "}\n";

static void CL_CALLBACK deleted(cl_mem memory, void *flag) { *(volatile int *)flag = 1; }

static void show_memory(cl_mem memory, cl_mem parent) {
    cl_mem associated;
    SHOW(clGetMemObjectInfo, memory, CL_MEM_FLAGS);
    SHOW(clGetMemObjectInfo, memory, CL_MEM_SIZE);
    SHOW(clGetMemObjectInfo, memory, CL_MEM_OFFSET);
    SHOW(clGetMemObjectInfo, memory, CL_MEM_HOST_PTR);
    SHOW(clGetMemObjectInfo, memory, CL_MEM_REFERENCE_COUNT);
    clGetMemObjectInfo(memory, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof associated, &associated, NULL);
    printf("parent: %d\n", associated == parent);
}

static void buffers(cl_kernel kernel) {
    cl_mem whole = ints(1024), half = part_of(whole, 4 * 512, 4 * 512);
    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR | CL_MEM_READ_ONLY, 64, NULL, NULL);
    show_memory(whole, NULL);
    show_memory(half, whole);
    show_memory(pinned, NULL);
    ARG(kernel, 0, half);
    launch(kernel, 512, 16);
    printf("halves: %d %d\n", element(whole, 511), element(whole, 512));

    int *mapped = clEnqueueMapBuffer(queue, whole, CL_TRUE, CL_MAP_READ, 4 * 511, 8, 0, NULL, NULL, NULL);
    printf("mapped: %d %d\n", mapped[0], mapped[1]);
    SHOW(clGetMemObjectInfo, whole, CL_MEM_MAP_COUNT);
    clEnqueueUnmapMemObject(queue, whole, mapped, 0, NULL, NULL);
    clReleaseMemObject(whole);
    printf("after its parent: %d\n", element(half, 0));
    clReleaseMemObject(half);

    volatile int is_deleted = 0;
    clSetMemObjectDestructorCallback(pinned, deleted, (void *)&is_deleted);
    clReleaseMemObject(pinned);
    AWAIT(is_deleted);
}

static void events(cl_kernel kernel, cl_mem values, cl_command_queue_properties properties) {
    cl_command_queue timed = clCreateCommandQueue(context, device, properties | CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event gate = clCreateUserEvent(context, NULL), first, second;
    cl_ulong start = 0, end = 0;
    ARG(kernel, 1, 100);
    clEnqueueNDRangeKernel(timed, kernel, 1, NULL, SIZES(64), SIZES(16), 1, &gate, &first);
    ARG(kernel, 1, 1000);
    clEnqueueNDRangeKernel(timed, kernel, 1, NULL, SIZES(64), SIZES(16), 1, &first, &second);
    SHOW(clGetEventInfo, first, CL_EVENT_COMMAND_TYPE);
    clSetUserEventStatus(gate, CL_COMPLETE);
    clWaitForEvents(1, &second);
    SHOW(clGetEventInfo, second, CL_EVENT_COMMAND_EXECUTION_STATUS);
    clGetEventProfilingInfo(second, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(second, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    printf("timed: %d, value: %d\n", start > 0 && end >= start, element(values, 63));
    clReleaseEvent(gate), clReleaseEvent(first), clReleaseEvent(second);
    clReleaseCommandQueue(timed);
}

static void *on_thread(void *program) {
    cl_mem values = ints(64);
    cl_kernel kernel = prepare(program, "add", values, 1);
    clSetKernelArg(kernel, 2, 64, NULL);
    for (int i = 0; i < 50; i++) enqueue(kernel, 64, 16);
    return (void *)(long)element(values, 63);
}

int main(void) {
    open_device();
    cl_program program = cached(source, "-DUNUSED");
    cl_mem values = ints(64);
    cl_kernel kernel = prepare(program, "add", values, 3);
    clSetKernelArg(kernel, 2, 64, NULL);
    launch(kernel, 64, 16);

    cl_kernel clone = clCloneKernel(kernel, NULL);
    ARG(kernel, 1, 40);
    launch(clone, 64, 16);
    launch(kernel, 64, 16);
    printf("cloned: %d\n", element(values, 63));

    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof host, host, NULL);
    printf("options: %s\n", host);
    SHOW(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS);
    SHOW(clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    SHOW(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
    SHOW(clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE);

    cl_command_queue_properties offered;
    clGetDeviceInfo(device, CL_DEVICE_QUEUE_PROPERTIES, sizeof offered, &offered, NULL);
    events(kernel, values, 0);
    events(kernel, values, offered & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    buffers(kernel);

    pthread_t threads[4];
    void *sum;
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, on_thread, program);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], &sum), printf("thread: %ld\n", (long)sum);
}
