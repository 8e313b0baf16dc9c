/* A library whose destructor releases its buffers. As a program, it uses that library. */
#ifdef LIBRARY
#include "device.h"

static cl_mem pool[100];

void fill(void) {
    open_device();
    for (int i = 0; i < 100; i++) {
        pool[i] = clCreateBuffer(context, 0, sizeof i, NULL, NULL);
        clEnqueueWriteBuffer(queue, pool[i], CL_TRUE, 0, sizeof i, &i, 0, NULL, NULL);
    }
}

__attribute__((destructor)) static void release(void) {
    for (int i = 0; i < 100; i++) clReleaseMemObject(pool[i]);
    fputs("released\n", stderr);
}
#else
void fill(void);

int main(void) { fill(); }
#endif
