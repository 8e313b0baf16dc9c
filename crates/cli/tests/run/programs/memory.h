/* Shorthand for the tests of memory and leaks. */
#include <sys/resource.h>

#define MIB ((size_t)1 << 20)
#define BUFFER(size) clCreateBuffer(context, 0, size, NULL, &status)
#define WRITE(buffer) clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL)
#define KERNEL(name) build_kernel("kernel void " name "(global int *it) { *it = 1; }", name)
#define LAUNCH(kernel, buffer)                          \
    (clSetKernelArg(kernel, 0, sizeof buffer, &buffer), \
     clEnqueueNDRangeKernel(queue, kernel, 1, NULL, (size_t[]){1}, NULL, 0, NULL, NULL))
#define TIMES(count) for (int i = 0; i < (count); i++)
#define CLEAN_UP() (clFinish(queue), clReleaseCommandQueue(queue), clReleaseContext(context), exit(0))
#define CARD_FAILS(status) setenv("CARD_FAILS", #status, 1)
#define CARD_WORKS() unsetenv("CARD_FAILS")

/* As `ulimit -v` would, but whatever the driver has taken so far. */
static void leave_address_space(size_t bytes) {
    size_t pages = 0;
    FILE *statm = fopen("/proc/self/statm", "r");
    if (fscanf(statm, "%zu", &pages) != 1) exit(77);
    fclose(statm);
    rlim_t limit = pages * getpagesize() + bytes;
    setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit});
}
