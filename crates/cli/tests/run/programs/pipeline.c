/* Two threads in turn send frames through two kernels, each on a queue of its own. The last read
   reaches past its buffer. */
#include "prelude.h"

enum { FRAMES = 4, PIXELS = 1 << 18, BYTES = PIXELS * sizeof(float) };

static const char *source =
    "kernel void scale(global float *image, float gain) { image[get_global_id(0)] *= gain; }\n"
    "kernel void blur(global const float *image, global float *result, int width) {\n"
    "    int x = get_global_id(0), last = get_global_size(0) - 1;\n"
    "    float sum = 0;\n"
    "    for (int i = -width; i <= width; i++) sum += image[clamp(x + i, 0, last)];\n"
    "    result[x] = sum / (2 * width + 1);\n"
    "}\n";
static cl_kernel scale, blur;
static float pixels[PIXELS];

static void *process_frames(void *own) {
    size_t global = PIXELS;
    cl_mem image = clCreateBuffer(context, CL_MEM_READ_WRITE, BYTES, NULL, NULL), results[FRAMES];
    for (int frame = 0; frame < FRAMES; frame++) {
        results[frame] = clCreateBuffer(context, CL_MEM_WRITE_ONLY, BYTES, NULL, NULL);
        clEnqueueWriteBuffer(own, image, CL_FALSE, 0, BYTES, pixels, 0, NULL, NULL);
        clSetKernelArg(scale, 0, sizeof image, &image);
        clSetKernelArg(scale, 1, sizeof(float), &(float){1.5});
        clEnqueueNDRangeKernel(own, scale, 1, NULL, &global, NULL, 0, NULL, NULL);
        clSetKernelArg(blur, 0, sizeof image, &image);
        clSetKernelArg(blur, 1, sizeof(cl_mem), &results[frame]);
        clSetKernelArg(blur, 2, sizeof(int), &(int){frame + 1});
        clEnqueueNDRangeKernel(own, blur, 1, NULL, &global, NULL, 0, NULL, NULL);
        clEnqueueReadBuffer(own, results[frame], CL_TRUE, 0, BYTES, pixels, 0, NULL, NULL);
    }
    for (int frame = 0; frame < FRAMES; frame++) clReleaseMemObject(results[frame]);
    clReleaseMemObject(image);
    return NULL;
}

int main(void) {
    open_device();
    cl_program program = built(from_source(source), "-cl-kernel-arg-info");
    scale = clCreateKernel(program, "scale", NULL);
    blur = clCreateKernel(program, "blur", NULL);
    cl_mem table = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof host, host, NULL);
    process_frames(queue);

    pthread_t worker;
    cl_command_queue second = clCreateCommandQueue(context, device, 0, NULL);
    pthread_create(&worker, NULL, process_frames, second);
    pthread_join(worker, NULL);

    clEnqueueReadBuffer(queue, table, CL_TRUE, 4096, sizeof host, host, 0, NULL, NULL);
    clReleaseMemObject(table);
}
