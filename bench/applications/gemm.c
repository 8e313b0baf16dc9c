/* Multiplies square matrices with CLBlast, and waits for each product: gemm SIDE PRODUCTS */
#include "../device.h"
#include <clblast_c.h>

int main(int count, char **arguments) {
    if (count != 3) return 2;
    size_t side = atoi(arguments[1]), bytes = side * side * sizeof(float);
    int products = atoi(arguments[2]);
    open_device();
    float *values = malloc(bytes);
    for (size_t i = 0; i < side * side; i++) values[i] = 1;
    cl_mem matrices[3];
    for (int m = 0; m < 3; m++) matrices[m] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, NULL);
    for (int i = 0; i < products; i++) {
        MUST(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeNo, side, side, side, 1,
                          matrices[0], 0, side, matrices[1], 0, side, 0, matrices[2], 0, side, &queue, NULL));
        MUST(clFinish(queue));
    }
    MUST(clEnqueueReadBuffer(queue, matrices[2], CL_TRUE, 0, bytes, values, 0, NULL, NULL));
    for (int m = 0; m < 3; m++) clReleaseMemObject(matrices[m]);
    close_device();
    return values[0] != side;
}
