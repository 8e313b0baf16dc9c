/* A DLL that makes its objects in a constructor, before the program's own code runs. As a program, it uses them. */
#include "device.h"

#ifdef LIBRARY
__attribute__((constructor)) static void begin(void) {
    cl_platform_id platform;
    must(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "clGetDeviceIDs");
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
}

__declspec(dllexport) cl_int use(void) { return clReleaseMemObject(clCreateBuffer(context, 0, 64, NULL, NULL)); }
#else
__declspec(dllimport) cl_int use(void);

int main(void) { return use(); }
#endif
