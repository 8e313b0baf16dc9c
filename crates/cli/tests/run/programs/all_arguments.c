/* One launch with every kind of argument, of a program that is linked and includes files. */
#include "prelude.h"

typedef struct Link { struct Link *next; cl_int value; } Link;
typedef struct { cl_float scale; cl_char tag; cl_int4 shift; } Settings;

static const char *const KERNEL_UNIT =
    "#include \"types.h\"\n"
    "#include NAMED\n"
    "int helper(int x);\n"
    "kernel void every(global real *whole, global const real *part, global real *again, constant int *far, global int *none,\n"
    "                Settings settings, local int *scratch, read_only image2d_t picture, sampler_t sampler,\n"
    "                write_only image2d_t copy, global int *inner, global Link *list, double factor) {\n"
    "    int i = get_global_id(0) - get_global_offset(0), sum = none ? 1 : 0;\n"
    "    for (global Link *link = list; link; link = link->next) sum += link->value;\n"
    "    scratch[get_local_id(0)] = far[i] + OFFSET + settings.shift.y;\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    whole[i] = part[i] * settings.scale * factor + helper(scratch[3 - get_local_id(0)]) + sum;\n"
    "    again[i + 16] = whole[i] + settings.tag;\n"
    "    inner[i - 2] += i;\n"
    "    write_imagef(copy, (int2)(i, 0), read_imagef(picture, sampler, (float2)(i / 3.0f, 0.5f)));\n"
    "    if (!i) list->next->next = list;\n"
    "}";

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    fputs(text, file), fclose(file);
}

static cl_program compiled(const char *source, const char *options, cl_program header) {
    cl_program program = from_source(source);
    must(clCompileProgram(program, 1, &device, options, !!header, header ? &header : NULL, header ? &(const char *){"factor.h"} : NULL, NULL, NULL), "the compilation");
    return program;
}

int main(void) {
    char options[4096], folder[2048];
    open_device();
    system("mkdir -p cl/inner elsewhere");
    write_file("cl/inner/types.h", "#include \"../real.h\"\ntypedef struct Link { global struct Link *next; int value; } Link;\n"
                                   "typedef struct { float scale; char tag; int4 shift; } Settings;\n");
    write_file("cl/real.h", "typedef float real;\n");
    write_file("elsewhere/offset.h", "#define OFFSET 7\n");
    snprintf(options, sizeof options, "-I cl/inner -D NAMED=<%s/elsewhere/offset.h>", getcwd(folder, sizeof folder));
    cl_program units[] = {compiled(KERNEL_UNIT, options, NULL),
                          compiled("#include \"factor.h\"\nint helper(int x) { return FACTOR * x; }", "", from_source("#define FACTOR 3\n"))};
    cl_kernel kernel = clCreateKernel(clLinkProgram(context, 1, &device, "", 2, units, NULL, NULL, NULL), "every", NULL);

    TIMES(2048) ((float *)host)[i] = i;
    cl_mem arena = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS, 8192, host, NULL);
#define PART(flags, origin, size) clCreateSubBuffer(arena, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, NULL)
    cl_mem whole = PART(0, 1024, 2048), part = PART(CL_MEM_READ_ONLY, 2048, 64), far = PART(CL_MEM_READ_ONLY, 6144, 64);
    int *block = clSVMAlloc(context, 0, 256, 0);
    Link *first = clSVMAlloc(context, 0, sizeof *first, 0), *second = clSVMAlloc(context, 0, 2 * sizeof *second, 0);
    clEnqueueSVMMemcpy(queue, CL_TRUE, block, host, 256, NO_EVENTS);
    clEnqueueSVMMemcpy(queue, CL_TRUE, first, &(Link){second + 1, 5}, sizeof *first, NO_EVENTS);
    clEnqueueSVMMemcpy(queue, CL_TRUE, second, (Link[2]){{0}, {NULL, 6}}, 2 * sizeof *second, NO_EVENTS);
    clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof second, &second);
    ARG(kernel, 0, whole), ARG(kernel, 1, part), ARG(kernel, 2, whole), ARG(kernel, 3, far);
    clSetKernelArg(kernel, 4, sizeof(cl_mem), NULL);
    clSetKernelArg(kernel, 5, sizeof(Settings), &(Settings){0.5f, 9, {{1, 2, 3, 4}}});
    clSetKernelArg(kernel, 6, 16, NULL);
    ARG(kernel, 7, flat_image(4, 2, host + 64));
    ARG(kernel, 8, clCreateSampler(context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, NULL));
    ARG(kernel, 9, flat_image(4, 1, host));
    clSetKernelArgSVMPointer(kernel, 10, block + 9);
    clSetKernelArgSVMPointer(kernel, 11, first);
    ARG(kernel, 12, 1.5);
    must(clEnqueueNDRangeKernel(queue, kernel, 1, SIZES(100), SIZES(4), SIZES(4), NO_EVENTS), "the launch");
    return clFinish(queue);
}
