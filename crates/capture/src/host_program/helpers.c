#define CL_TARGET_OPENCL_VERSION 210
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAIL(...) (fprintf(stderr, __VA_ARGS__), fputc('\n', stderr), exit(2))
#define CHECK(call) check(call, __LINE__)
#define CREATE(variable, call) variable = call; CHECK(status)

static void check(cl_int status, int line) {
    if (status != CL_SUCCESS) FAIL("main.c:%d: OpenCL error %d", line, status);
}

static void built(cl_program program, cl_device_id device, cl_int status) {
    static char log[1 << 20];
    if (status == CL_SUCCESS) return;
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    FAIL("the build failed with %d:\n%s", status, log);
}

/* The device of this name, or else one with it in its own name or its platform's. Unless it `must` have,
   any other will do. */
static cl_device_id find_device(const char *wanted, int must) {
    cl_platform_id platforms[32];
    cl_device_id devices[64], found = NULL;
    cl_uint platform_count = 0, count;
    char name[1024] = "", platform[1024] = "";
    int best = must;
    clGetPlatformIDs(32, platforms, &platform_count);
    for (cl_uint p = 0; p < platform_count && p < 32; p++) {
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, devices, &count)) continue;
        clGetPlatformInfo(platforms[p], CL_PLATFORM_NAME, sizeof platform, platform, NULL);
        for (cl_uint d = 0; d < count && d < 64; d++) {
            clGetDeviceInfo(devices[d], CL_DEVICE_NAME, sizeof name, name, NULL);
            for (size_t end = strlen(name); end && name[end - 1] == ' ';) name[--end] = 0;
            int fit = !strcmp(name, wanted) ? 4 : strstr(name, wanted) ? 3 : strstr(platform, wanted) ? 2 : 1;
            if (fit > best) best = fit, found = devices[d];
        }
    }
    if (!found) FAIL("there is no such OpenCL device");
    clGetDeviceInfo(found, CL_DEVICE_NAME, sizeof name, name, NULL);
    printf("running on %s\n", name);
    return found;
}

static char *load(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END)) FAIL("cannot read %s: run this in its own folder", path);
    char *bytes = calloc((*size = ftell(file)) + 1, 1);
    rewind(file);
    if (!bytes || fread(bytes, 1, *size, file) != *size) FAIL("cannot read %s", path);
    fclose(file);
    return bytes;
}

/* The bytes after the header of a .npy file. */
static char *load_array(const char *path, size_t expected) {
    size_t size;
    unsigned char *bytes = (unsigned char *)load(path, &size);
    if (size < 10 || size != 10 + bytes[8] + 256 * bytes[9] + expected) FAIL("%s is cut or damaged", path);
    return (char *)bytes + size - expected;
}

/* `layout` has a character for each byte of an element, and a dot for padding. */
static int compare(const char *found, const char *path, size_t size, const char *layout) {
    const char *expected = load_array(path, size);
    size_t count = 0, first = 0;
    for (size_t at = size; at--;)
        if (found[at] != expected[at] && layout[at % strlen(layout)] != '.') count++, first = at;
    if (count) printf("%zu of %zu bytes differ from %s, the first at %zu\n", count, size, path, first);
    return !count;
}
