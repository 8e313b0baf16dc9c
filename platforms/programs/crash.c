/* Maps more than its buffer has, and writes through the NULL that it gets. */
#include "device.h"

int main(void) {
    open_device();
    cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
    int *nowhere;
    nowhere = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 128, 0, NULL, NULL, NULL);
    *nowhere = 1;
    return 0;
}
