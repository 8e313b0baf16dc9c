/* Short forms for the tests of unwritten memory. */
static cl_mem fresh(cl_mem_flags flags, size_t size) {
    cl_mem buffer = clCreateBuffer(context, flags, size, NULL, &status);
    must(status, "clCreateBuffer");
    return buffer;
}

static cl_mem part(cl_mem parent, size_t origin, size_t size) {
    cl_mem buffer = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, &status);
    must(status, "clCreateSubBuffer");
    return buffer;
}

/* Of 16 x 16 pixels. */
static cl_mem picture(void) {
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 16, .image_height = 16};
    cl_mem image = clCreateImage(context, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, CL_FLOAT}, &shape, NULL, &status);
    must(status, "clCreateImage");
    return image;
}

static void put(cl_mem buffer, size_t offset, size_t size) {
    must(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, size, host, 0, NULL, NULL), "write");
}

static void get(cl_mem buffer, size_t offset, size_t size) {
    must(clEnqueueReadBuffer(queue, buffer, CL_TRUE, offset, size, host, 0, NULL, NULL), "read");
}

static void map_and_unmap(cl_mem buffer, cl_map_flags flags, size_t size) {
    void *bytes = clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, 0, size, 0, NULL, NULL, &status);
    must(clEnqueueUnmapMemObject(queue, buffer, bytes, 0, NULL, NULL), "unmap");
}

#define BOX(...) ((size_t[]){__VA_ARGS__})
#define KERNEL(body) "kernel void k(global float *in, global float *out, int n) {\n int i = get_global_id(0);\n " body "\n}"
#define COPY KERNEL("if (i < n) out[i] = in[i];")
#define TILED KERNEL("local float tile[64]; tile[i % 64] = in[i]; barrier(CLK_LOCAL_MEM_FENCE); if (i < n) out[i] = tile[i % 64];")

/* 256 work-items, in groups of 64. */
static void start(cl_kernel kernel, cl_int n) {
    clSetKernelArg(kernel, 2, sizeof n, &n);
    must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, BOX(256), BOX(64), 0, NULL, NULL), "launch");
}

static void launch(cl_kernel kernel, cl_mem in, cl_mem out, cl_int n) {
    clSetKernelArg(kernel, 0, sizeof in, &in);
    clSetKernelArg(kernel, 1, sizeof out, &out);
    start(kernel, n);
}
