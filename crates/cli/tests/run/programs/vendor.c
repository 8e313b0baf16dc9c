/* A layer that stands for a vendor's driver, with the extensions that OFFERS names. It takes what
 * they allow and PoCL refuses. Such an image is a plain one in disguise, and shares no bytes. */
#include "layer.h"
#include "vendor.h"

#define REFUSE(code) return status ? *status = code : 0, NULL

static int offers(const char *extension) { return strstr(getenv("OFFERS"), extension) != NULL; }
static int is_rocm(void) { return offers("cl_amd_device_attribute_query"); }
static int is_intel(void) { return offers("cl_intel_driver_diagnostics"); }

static cl_int text(const char *words, void *out, size_t *size) {
    if (out) strcpy(out, words);
    if (size) *size = strlen(words) + 1;
    return CL_SUCCESS;
}

static cl_int device_info(cl_device_id device, cl_device_info name, size_t room, void *out, size_t *size) {
    int is_old = is_rocm() || offers("cl_intel_fpga_host_pipe");
    if (name == CL_DEVICE_EXTENSIONS) return text(getenv("OFFERS"), out, size);
    if (name == CL_DEVICE_VERSION && is_old) return text("OpenCL 1.2 ", out, size);
    if (name == CL_DEVICE_OPENCL_C_VERSION && is_rocm()) return text("OpenCL C 2.0 ", out, size);
    if (name == CL_DEVICE_MAX_WORK_GROUP_SIZE && is_rocm()) ANSWER(size_t, 256);
    if (name == CL_DEVICE_IMAGE2D_MAX_WIDTH) ANSWER(size_t, 1024);
    if (name == CL_DEVICE_GLOBAL_MEM_SIZE) ANSWER(cl_ulong, 64 << 20);
    if (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE) ANSWER(cl_ulong, 32 << 20);
    if (name == CL_DEVICE_HOST_UNIFIED_MEMORY) ANSWER(cl_bool, CL_FALSE);
    if (name == CL_DEVICE_TYPE) ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    return below->clGetDeviceInfo(device, name, room, out, size);
}

static cl_int group_info(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info name, size_t room, void *out, size_t *size) {
    if (name == CL_KERNEL_WORK_GROUP_SIZE && is_rocm()) ANSWER(size_t, 512);
    return below->clGetKernelWorkGroupInfo(kernel, device, name, room, out, size);
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                     const size_t *global, const size_t *local, cl_uint count, const cl_event *waits, cl_event *event) {
    if (is_rocm() && local && *local > 512) return CL_INVALID_WORK_GROUP_SIZE;
    return below->clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, waits, event);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void (*notify)(cl_program, void *), void *data) {
    return below->clBuildProgram(program, count, devices, strstr(options, "-cl-std") ? "" : options, notify, data);
}

static cl_command_queue in_caller;

static cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags, cl_int *status) {
    if (flags != THREAD_LOCAL || !offers("cl_intel_exec_by_local_thread")) return below->clCreateCommandQueue(context, device, flags, status);
    return in_caller = below->clCreateCommandQueue(context, device, 0, status);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks, size_t offset, size_t size, void *to,
                          cl_uint count, const cl_event *waits, cl_event *event) {
    return below->clEnqueueReadBuffer(queue, buffer, blocks || queue == in_caller, offset, size, to, count, waits, event);
}

/* It refuses every list, as a driver does whose key has a value out of range. */
static cl_command_queue queue_with_properties(cl_context context, cl_device_id device, const cl_queue_properties *list, cl_int *status) {
    REFUSE(CL_INVALID_VALUE);
}

static cl_int exec_info(cl_kernel kernel, cl_kernel_exec_info name, size_t size, const void *value) { return CL_INVALID_VALUE; }

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *status) {
    if (flags & EXT_HOST_PTR && offers("cl_qcom_ext_host_ptr")) flags &= ~EXT_HOST_PTR, host = ((Ion *)host)->memory;
    if (offers("cl_intel_mem_force_host_memory")) flags &= ~FORCE_HOST_MEMORY;
    return below->clCreateBuffer(context, flags, size, host, status);
}

static cl_mem buffer_with_properties(cl_context context, const cl_mem_properties *list, cl_mem_flags flags, size_t size,
                                     void *host, cl_int *status) {
    if (list[0] != CL_MEM_FLAGS || !is_intel()) REFUSE(CL_INVALID_PROPERTY);
    return below->clCreateBuffer(context, flags | list[1], size, host, status);
}

static cl_mem create_pipe(cl_context context, cl_mem_flags flags, cl_uint size, cl_uint count, const cl_pipe_properties *list, cl_int *status) {
    if (!offers("cl_intel_fpga_host_pipe") || flags != CL_MEM_HOST_READ_ONLY) REFUSE(CL_INVALID_VALUE);
    return below->clCreateBuffer(context, 0, size * count, NULL, status);
}

/* The formats that it adds, and the bytes that it states for a pixel of each. */
static const struct Added { cl_image_format format; size_t pixel_size; const char *extension; } ADDED[] = {
    {{NV12, CL_UNORM_INT8}, 1, "cl_intel_planar_yuv"},
    {{CL_RG, CL_UNORM_INT8}, 2, "cl_intel_planar_yuv"},
    {{YUYV, CL_UNORM_INT8}, 2, "cl_intel_packed_yuv"},
    {{CL_R, RAW10}, 2, "cl_ext_image_raw10_raw12"},
    {{CL_RGB, CL_UNORM_INT8}, 3, "cl_qcom_other_image"},
    {{QCOM_NV12, CL_UNORM_INT8}, 1, "cl_qcom_other_image"},
    {{QCOM_NV12_Y, CL_UNORM_INT8}, 1, "cl_qcom_other_image"},
    {{QCOM_NV12_UV, CL_UNORM_INT8}, 2, "cl_qcom_other_image"},
    {},
};

static cl_int list_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint room, cl_image_format *out, cl_uint *count) {
    cl_image_format all[256];
    cl_uint total = 0;
    cl_int status = below->clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, type, 200, all, &total);
    for (const struct Added *it = ADDED; it->extension; it++)
        if (offers(it->extension)) all[total++] = it->format;
    if (out) memcpy(out, all, (room < total ? room : total) * sizeof *all);
    if (count) *count = total;
    return status;
}

static struct Disguise { cl_mem image, parent; cl_mem_flags flags; cl_image_format format; size_t pixel_size, width, height; } disguises[16];
static int disguised;

static struct Disguise *disguise_of(cl_mem image) {
    for (int i = 0; i < disguised; i++)
        if (disguises[i].image == image) return &disguises[i];
    return NULL;
}

static cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format *format, const cl_image_desc *given,
                           void *host, cl_int *status) {
    cl_image_desc shape = *given;
    struct Disguise new = {.parent = shape.mem_object, .flags = flags, .format = *format}, *parent = disguise_of(new.parent);
    if (shape.image_type == WEIGHT_IMAGE && offers("cl_qcom_accelerated_image_ops")) shape.image_type = CL_MEM_OBJECT_IMAGE2D;
    if (flags & EXT_HOST_PTR && offers("cl_qcom_ext_host_ptr")) flags &= ~EXT_HOST_PTR, host = ((Ion *)host)->memory;
    if (shape.image_width > 1024 && !offers("cl_qcom_extended_images")) REFUSE(CL_INVALID_IMAGE_SIZE);
    for (const struct Added *it = ADDED; it->extension; it++)
        if (offers(it->extension) && !memcmp(&it->format, format, sizeof *format)) new.pixel_size = it->pixel_size;
    if (!parent && !new.pixel_size) return below->clCreateImage(context, flags, format, &shape, host, status);

    if (format->image_channel_order == NV12 && !(flags & CL_MEM_HOST_NO_ACCESS)) REFUSE(CL_INVALID_VALUE);
    if (format->image_channel_order == NV12 && shape.image_height % 4) REFUSE(CL_INVALID_IMAGE_DESCRIPTOR);
    if (parent && parent->format.image_channel_order == NV12) {
        if (parent->flags & CL_MEM_READ_ONLY && !(parent->flags & UNRESTRICTED) && flags & CL_MEM_READ_WRITE) REFUSE(CL_INVALID_VALUE);
        int is_chroma = shape.image_depth == 1;
        shape = (cl_image_desc){CL_MEM_OBJECT_IMAGE2D, parent->width >> is_chroma, parent->height >> is_chroma};
    }
    shape.mem_object = NULL, new.width = shape.image_width, new.height = shape.image_height;
    cl_image_format plain = new.pixel_size ? (cl_image_format){CL_R, CL_UNORM_INT8} : *format;
    new.image = below->clCreateImage(context, 0, &plain, &shape, NULL, status);
    return (disguises[disguised++] = new).image;
}

static cl_mem image_with_properties(cl_context context, const cl_mem_properties *list, cl_mem_flags flags, const cl_image_format *format,
                                    const cl_image_desc *shape, void *host, cl_int *status) {
    if (list[0] != CL_MEM_FLAGS || !is_intel()) REFUSE(CL_INVALID_PROPERTY);
    return create_image(context, flags | list[1], format, shape, host, status);
}

static cl_int image_info(cl_mem image, cl_image_info name, size_t room, void *out, size_t *size) {
    struct Disguise *it = disguise_of(image);
    if (it && name == CL_IMAGE_FORMAT) ANSWER(cl_image_format, it->format);
    if (it && name == CL_IMAGE_ELEMENT_SIZE && it->pixel_size) ANSWER(size_t, it->pixel_size);
    return below->clGetImageInfo(image, name, room, out, size);
}

static cl_int memory_info(cl_mem memory, cl_mem_info name, size_t room, void *out, size_t *size) {
    struct Disguise *it = disguise_of(memory);
    if (it && name == CL_MEM_FLAGS) ANSWER(cl_mem_flags, it->flags);
    if (it && name == CL_MEM_ASSOCIATED_MEMOBJECT) ANSWER(cl_mem, it->parent);
    return below->clGetMemObjectInfo(memory, name, room, out, size);
}

static void hook(void) {
    table.clGetDeviceInfo = device_info;
    table.clGetKernelWorkGroupInfo = group_info;
    table.clEnqueueNDRangeKernel = launch;
    table.clBuildProgram = build;
    table.clCreateCommandQueue = create_queue;
    table.clEnqueueReadBuffer = read_buffer;
    table.clCreateCommandQueueWithProperties = queue_with_properties;
    table.clSetKernelExecInfo = exec_info;
    table.clCreateBuffer = create_buffer;
    table.clCreateBufferWithProperties = buffer_with_properties;
    table.clCreatePipe = create_pipe;
    table.clGetSupportedImageFormats = list_formats;
    table.clCreateImage = create_image;
    table.clCreateImageWithProperties = image_with_properties;
    table.clGetImageInfo = image_info;
    table.clGetMemObjectInfo = memory_info;
}
