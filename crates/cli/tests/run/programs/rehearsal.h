/* Shorthands for the programs that meet a rehearsed device's limits. */
#define MIB ((size_t)1 << 20)
#define SAY(value) (printf("%lld ", (long long)(value)), fflush(stdout))
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define SET(kernel, index, value) must(clSetKernelArg(kernel, index, sizeof(value), &(value)), "clSetKernelArg")

static cl_ulong limit(cl_device_info query) {
    cl_ulong answer = 0;
    must(clGetDeviceInfo(device, query, sizeof answer, &answer, NULL), "clGetDeviceInfo");
    return answer;
}

static cl_mem buffer(size_t size) {
    return clCreateBuffer(context, 0, size, NULL, &status);
}

/* Of four bytes a pixel. */
static cl_mem image(cl_image_desc shape) {
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    return clCreateImage(context, 0, &format, &shape, NULL, &status);
}

static cl_mem flat_image(size_t width, size_t height) {
    return image((cl_image_desc){CL_MEM_OBJECT_IMAGE2D, width, height});
}

static cl_int use(cl_mem memory) {
    return clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, 4, "abc", 0, NULL, NULL);
}

static cl_int launch(cl_kernel kernel, cl_uint dimensions, const size_t *global, const size_t *local) {
    cl_int answer = clEnqueueNDRangeKernel(queue, kernel, dimensions, NULL, global, local, 0, NULL, NULL);
    return answer ? answer : clFinish(queue);
}
