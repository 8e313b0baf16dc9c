/* Launches each kernel of an OpenCL C file with `wrong` at 0, and prints what it leaves in `data`.
 * With a second argument, launches it again for each line that has "=>", with `wrong` at that line.
 * A kernel gets its arguments by their names. It runs in two groups if it requires a size, and else alone.
 * The variable OPTIONS adds to those of the build. If MODULE names the same kernels as SPIR-V, those run. */
#include "prelude.h"

static char source[1 << 16];
static cl_kernel described; // From source, since SPIR-V need not have the names of arguments.
static cl_mem made[32];
static int made_count;

static cl_mem counting(cl_mem_flags flags, size_t ints) {
    int values[1024];
    for (size_t i = 0; i < ints; i++) values[i] = i;
    return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, 4 * ints, values, &status);
}

static cl_mem image(cl_mem_object_type type, cl_channel_type channels) {
    cl_image_desc shape = {type, .image_width = 8, .image_height = 4, .image_depth = 2, .image_array_size = 3};
    return clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, channels}, &shape, host, &status);
}

static cl_mem memory_named(const char *name) {
#define IS(text) (strcmp(name, text) == 0)
    if (IS("data")) return counting(0, 64);
    if (IS("few")) return counting(0, 16);
    if (IS("table") || IS("sealed")) return counting(CL_MEM_READ_ONLY, 8);
    if (IS("slice")) return part_of(made[made_count++] = counting(0, 1024), 4 * 256, 4 * 16);
    if (IS("alias")) return clRetainMemObject(made[0]), made[0];
    if (IS("blank")) return BUFFER(4 * 64);
    if (IS("picture") || IS("canvas")) return image(CL_MEM_OBJECT_IMAGE2D, CL_UNORM_INT8);
    if (IS("labels")) return image(CL_MEM_OBJECT_IMAGE2D, CL_UNSIGNED_INT8);
    if (IS("strip")) return image(CL_MEM_OBJECT_IMAGE1D, CL_FLOAT);
    if (IS("texels")) {
        cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 8, .buffer = made[made_count++] = counting(0, 32)};
        return clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_SIGNED_INT32}, &shape, NULL, &status);
    }
    if (IS("volume")) return image(CL_MEM_OBJECT_IMAGE3D, CL_FLOAT);
    if (IS("layers")) return image(CL_MEM_OBJECT_IMAGE2D_ARRAY, CL_SIGNED_INT32);
    return NULL;
}

static void set_argument(cl_kernel kernel, cl_uint index, int wrong) {
    char name[64];
    must(clGetKernelArgInfo(described, index, CL_KERNEL_ARG_NAME, sizeof name, name, NULL), "clGetKernelArgInfo");
    if (IS("wrong")) ARG(kernel, index, wrong);
    else if (IS("scratch")) clSetKernelArg(kernel, index, 4 * 16, NULL);
    else if (IS("clamping") || IS("exact"))
        ARG(kernel, index, clCreateSampler(context, 0, IS("exact") ? CL_ADDRESS_NONE : CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, NULL));
    else {
        cl_mem memory = memory_named(name);
        ARG(kernel, index, made[made_count++] = memory);
    }
}

static void run(cl_kernel kernel, int wrong) {
    size_t group[3];
    cl_uint count;
    clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    for (cl_uint index = 0; index < count; index++) set_argument(kernel, index, wrong);
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, group, NULL);
    launch(kernel, group[0] ? 2 * group[0] : 1, group[0] ? group[0] : 1);
    for (int i = 0; i < 64 && !wrong; i++) printf("%d%c", element(made[0], i), i < 63 ? ' ' : '\n');
    while (made_count--)
        if (made[made_count]) clReleaseMemObject(made[made_count]);
    made_count = 0;
}

int main(int count, char **arguments) {
    open_device();
    fread(source, 1, sizeof source - 1, fopen(arguments[1], "r"));
    char options[256];
    snprintf(options, sizeof options, "-w -cl-kernel-arg-info -DWRONG=(wrong==__LINE__) %s", getenv("OPTIONS") ?: "");
    cl_program program = built(from_source(source), options);
    cl_program module = getenv("MODULE") ? built(from_module(getenv("MODULE")), "") : NULL;
    cl_kernel kernels[64];
    cl_uint kernel_count;
    must(clCreateKernelsInProgram(program, 64, kernels, &kernel_count), "clCreateKernelsInProgram");
    for (cl_uint i = 0; i < kernel_count; i++) {
        described = kernels[i];
        if (module) {
            char name[64];
            clGetKernelInfo(described, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
            kernels[i] = clCreateKernel(module, name, &status);
        }
        run(kernels[i], 0);
        int line = 1;
        for (const char *at = source; *at && count > 2; line += *at++ == '\n')
            if (strncmp(at, "// =>", 5) == 0) run(kernels[i], line);
    }
}
