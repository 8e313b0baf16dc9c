/* Opens the loader that its argument names at run time, and asks for a buffer of no bytes. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <windows.h>

#define CALL(name) ((__typeof__(&name))(void *)GetProcAddress(loader, #name))

int main(int count, char **arguments) {
    HMODULE loader = LoadLibraryA(arguments[count - 1]);
    cl_platform_id platform;
    cl_device_id device;
    CALL(clGetPlatformIDs)(1, &platform, NULL);
    CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    CALL(clCreateBuffer)(context, 0, 0, NULL, NULL);
    CALL(clReleaseContext)(context);
    printf("missing: %d\n", !GetProcAddress(loader, "clNoSuchCall") && GetLastError() == ERROR_PROC_NOT_FOUND);
    return 0;
}
