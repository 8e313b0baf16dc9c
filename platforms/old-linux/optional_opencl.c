/* Asks whether it has OpenCL, which it is not linked with, and prints why not. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
    if (!dlsym(RTLD_DEFAULT, "clGetPlatformIDs")) puts(dlerror());
    return 0;
}
