/* Frees the source of a write that it has not waited for. The block is small, so it stays mapped. */
#include "device.h"

int main(void) {
    open_device();
    cl_mem buffer = clCreateBuffer(context, 0, 1024, NULL, NULL);
    void *data = calloc(1, 1024);
    must(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 1024, data, 0, NULL, NULL), "the write");
    free(data);
    clFinish(queue);
    clReleaseMemObject(buffer);
    close_device();
    return 0;
}
