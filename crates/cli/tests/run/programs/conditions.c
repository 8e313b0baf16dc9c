/* `conditions NAME` provokes one error condition if WRONG is set, and else just misses it. */
#include "prelude.h"
#include <CL/cl_gl.h>

/* The test reads the rule, and words of its message, from this line. */
#define TRIAL(name, rule, words) void name(void)

static int wrong;
static const size_t zero[3];
static const cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8};
static const char *nothing = "kernel void nothing() {}";

static void *block(size_t size) { return clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0); }
static void native(void *arguments) {}
static void on_event(cl_event event, cl_int state, void *data) {}

static cl_program unbuilt_binary(void) {
    size_t size;
    unsigned char *binary = binary_of(build(nothing), &size);
    return from_binary(binary, size);
}
/* Contexts and queues */

TRIAL(context_key_twice, "property-list", "CL_CONTEXT_PLATFORM twice") {
    cl_context_properties it = (cl_context_properties)platform;
    cl_context_properties list[] = {CL_CONTEXT_PLATFORM, it, wrong ? CL_CONTEXT_PLATFORM : 0, it, 0};
    clCreateContext(list, 1, &device, NULL, NULL, &status);
}
TRIAL(context_data_without_callback, "bad-pointer", "user_data but no pfn_notify") {
    clCreateContext(NULL, 1, &device, NULL, wrong ? host : NULL, &status);
}
TRIAL(partition_by_negative_count, "device-partition", "a count of -1") {
    cl_device_partition_property how[] = {CL_DEVICE_PARTITION_BY_COUNTS, wrong ? -1 : 1, 0, 0};
    clCreateSubDevices(device, how, 0, NULL, (cl_uint *)host);
}
TRIAL(queue_priority_without_extension, "property-list", "lacks cl_khr_priority_hints") {
    cl_queue_properties list[] = {wrong ? 0x1096 : 0, 1, 0};
    clCreateCommandQueueWithProperties(context, device, list, &status);
}
TRIAL(queue_of_host_with_size, "queue-properties", "CL_QUEUE_SIZE of 1024") {
    cl_queue_properties list[] = {wrong ? CL_QUEUE_SIZE : 0, 1024, 0};
    clCreateCommandQueueWithProperties(context, device, list, &status);
}
TRIAL(queue_of_host_as_default, "device-queue", "a queue of the host") {
    if (wrong) clSetDefaultDeviceCommandQueue(context, device, queue);
}
TRIAL(queue_of_host_asked_for_size, "query-unavailable", "CL_QUEUE_SIZE of a queue of the host") {
    clGetCommandQueueInfo(queue, wrong ? CL_QUEUE_SIZE : CL_QUEUE_REFERENCE_COUNT, 4, host, NULL);
}
TRIAL(timer_without_support, "unsupported-feature", "relating its clock") {
    if (wrong) clGetHostTimer(device, (cl_ulong *)host);
}

/* Buffers, pipes and shared memory */

TRIAL(sub_buffer_of_no_bytes, "zero-size", "the region's size") {
    cl_buffer_region part = {0, wrong ? 0 : 1};
    clCreateSubBuffer(zeros(64), 0, CL_BUFFER_CREATE_TYPE_REGION, &part, &status);
}
TRIAL(buffer_larger_than_its_block, "svm-range", "0..401 of an SVM block of 400") {
    clCreateBuffer(context, CL_MEM_USE_HOST_PTR, wrong ? 401 : 400, block(400), &status);
}
TRIAL(slice_of_partial_rows, "rect-pitch", "not a multiple") {
    size_t region[3] = {8, 2, 2};
    clEnqueueReadBufferRect(queue, zeros(256), CL_TRUE, zero, zero, region, 8, wrong ? 20 : 24, 0, 0, host, 0, NULL, NULL);
}
TRIAL(copy_with_two_layouts, "rect-pitch", "two different layouts") {
    size_t far[3] = {128}, region[3] = {8, 2, 1};
    cl_mem both = zeros(256);
    clEnqueueCopyBufferRect(queue, both, both, zero, far, region, 8, 0, wrong ? 16 : 8, 0, 0, NULL, NULL);
}
TRIAL(map_with_unknown_flag, "invalid-constant", "bits 0x10") {
    cl_mem memory = zeros(64);
    void *view = clEnqueueMapBuffer(queue, memory, CL_TRUE, CL_MAP_READ | wrong << 4, 0, 64, 0, NULL, NULL, NULL);
    if (view) clEnqueueUnmapMemObject(queue, memory, view, 0, NULL, NULL);
}
TRIAL(pipe_with_access_flag, "pipe-settings", "CL_MEM_READ_ONLY") {
    clCreatePipe(context, wrong ? CL_MEM_READ_ONLY : CL_MEM_HOST_NO_ACCESS, 4, 16, NULL, &status);
}
TRIAL(svm_free_without_list, "list-count", "NULL for svm_pointers") {
    void *list[] = {block(64)};
    clEnqueueSVMFree(queue, 1, wrong ? NULL : list, NULL, NULL, 0, NULL, NULL);
}
TRIAL(svm_migration_past_block, "svm-range", "0..65 of an SVM block of 64") {
    const void *list[] = {block(64)};
    size_t size = wrong ? 65 : 64;
    clEnqueueSVMMigrateMem(queue, 1, list, &size, 0, 0, NULL, NULL);
}
TRIAL(svm_of_whole_system, "unsupported-feature", "all of the host's memory") {
    cl_bool value = wrong;
    clSetKernelExecInfo(build_kernel(nothing, "nothing"), CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof value, &value);
}

/* Images and samplers */

TRIAL(image_pitch_without_data, "image-description", "must be 0 when host_ptr is NULL") {
    new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 8, 8, .image_row_pitch = 32}, wrong ? NULL : host);
}
TRIAL(image_pitch_within_a_pixel, "image-pitch", "33 for image_row_pitch") {
    new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 8, 8, .image_row_pitch = wrong ? 33 : 36}, host);
}
TRIAL(image_slice_within_a_row, "image-pitch", "260 for image_slice_pitch") {
    new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE3D, 8, 8, 2, .image_slice_pitch = wrong ? 260 : 288}, host);
}
TRIAL(image_3d_of_one_slice, "image-description", "1 for image_depth") {
    clCreateImage3D(context, 0, &rgba, 8, 8, wrong ? 1 : 2, 0, 0, NULL, &status);
}
TRIAL(image_2d_with_slice_pitch, "image-pitch", "has no slices") {
    size_t all[3] = {8, 8, 1};
    cl_mem flat = flat_image(8, 8, host);
    clEnqueueReadImage(queue, flat, CL_TRUE, zero, all, 0, wrong ? 256 : 0, host, 0, NULL, NULL);
}
TRIAL(image_copied_to_its_buffer, "wrong-memory-type", "the one that the image was made from") {
    size_t part[3] = {4, 1, 1};
    cl_mem holder = zeros(64);
    cl_mem row = wrong ? new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE1D_BUFFER, 16, .buffer = holder}, NULL) : new_image((cl_image_desc){CL_MEM_OBJECT_IMAGE1D, 16}, host);
    clEnqueueCopyImageToBuffer(queue, row, holder, zero, part, 32, 0, NULL, NULL);
}
TRIAL(image_maps_overlap, "map-overlap", "{4, 4, 1} at {3, 3, 0}") {
    size_t corners[2][3] = {{0}, {3, wrong ? 3 : 4}}, part[3] = {4, 4, 1}, pitch;
    cl_mem flat = flat_image(8, 8, host);
    void *views[2];
    for (int i = 0; i < 2; i++)
        views[i] = clEnqueueMapImage(queue, flat, CL_TRUE, CL_MAP_WRITE, corners[i], part, &pitch, NULL, 0, NULL, NULL, NULL);
    for (int i = 0; i < 2; i++)
        if (views[i]) clEnqueueUnmapMemObject(queue, flat, views[i], 0, NULL, NULL);
}
TRIAL(formats_of_a_buffer, "image-description", "CL_MEM_OBJECT_BUFFER for image_type") {
    clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, wrong ? CL_MEM_OBJECT_BUFFER : CL_MEM_OBJECT_IMAGE2D, 0, NULL, (cl_uint *)host);
}
TRIAL(sampler_with_filter_of_another_family, "invalid-constant", "for CL_SAMPLER_FILTER_MODE") {
    cl_sampler_properties list[] = {CL_SAMPLER_FILTER_MODE, wrong ? CL_ADDRESS_CLAMP : CL_FILTER_LINEAR, 0};
    clCreateSamplerWithProperties(context, list, &status);
}

/* Programs, launches and events */

TRIAL(kernel_from_unbuilt_binary, "program-not-built", "never built") {
    cl_program program = unbuilt_binary();
    if (!wrong) clBuildProgram(program, 0, NULL, "", NULL, NULL);
    clCreateKernel(program, "nothing", &status);
}
TRIAL(binary_compiled, "program-state", "no source to compile") {
    clCompileProgram(wrong ? unbuilt_binary() : from_source(nothing), 0, NULL, "", 0, NULL, NULL, NULL, NULL);
}
TRIAL(header_without_name, "list-count", "NULL for header_include_names") {
    const char *name = "nothing.h";
    cl_program header = from_source(nothing);
    clCompileProgram(from_source(nothing), 0, NULL, "", 1, &header, wrong ? NULL : &name, NULL, NULL);
}
TRIAL(constant_of_source, "specialization-constant", "from clCreateProgramWithSource") {
    if (wrong) clSetProgramSpecializationConstant(from_source(nothing), 1, 4, host);
}
TRIAL(global_size_of_ordinary_kernel, "query-unavailable", "not built in") {
    clGetKernelWorkGroupInfo(build_kernel(nothing, "nothing"), device, wrong ? CL_KERNEL_GLOBAL_WORK_SIZE : CL_KERNEL_WORK_GROUP_SIZE, 24, host, NULL);
}
TRIAL(native_arguments_without_size, "list-count", "cb_args is 0") {
    clEnqueueNativeKernel(queue, native, host, wrong ? 0 : 8, 0, NULL, NULL, 0, NULL, NULL);
}
TRIAL(callback_on_queued, "invalid-constant", "command_exec_callback_type") {
    cl_event event;
    clEnqueueMarker(queue, &event);
    clSetEventCallback(event, wrong ? CL_QUEUED : CL_COMPLETE, on_event, NULL);
}

/* Sharing with OpenGL */

TRIAL(gl_context_on_plain_device, "gl-sharing", "lacks cl_khr_gl_sharing") {
    cl_context_properties list[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, wrong ? CL_GL_CONTEXT_KHR : 0, 1, CL_GLX_DISPLAY_KHR, 1, 0};
    clCreateContext(list, 1, &device, NULL, NULL, &status);
}
TRIAL(gl_buffer_in_plain_context, "gl-sharing", "does not share with OpenGL") {
    if (wrong) clCreateFromGLBuffer(context, CL_MEM_READ_WRITE, 1, &status);
}

/* Command buffers. Their prototypes differ between revisions, so these go by words. */

typedef size_t word;
#define CALL(name, ...) call(name, (word[16]){__VA_ARGS__})
#define RECORD(name, commands, queue, ...) \
    (has_properties() ? CALL(name, commands, (word)(queue), 0, __VA_ARGS__) : CALL(name, commands, (word)(queue), __VA_ARGS__))

static word call(const char *name, const word *w) {
    word (*function)(word, word, word, word, word, word, word, word, word, word, word, word) =
        clGetExtensionFunctionAddressForPlatform(platform, name);
    must(function ? CL_SUCCESS : CL_INVALID_OPERATION, name);
    return function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
}

static int has_properties(void) {
    static cl_name_version all[256];
    clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof all, all, NULL);
    for (int i = 0; i < 256; i++)
        if (!strcmp(all[i].name, "cl_khr_command_buffer")) return all[i].version >= CL_MAKE_VERSION(0, 9, 5);
    return 0;
}

static word commands(void) { return CALL("clCreateCommandBufferKHR", 1, (word)&queue); }
static void barrier(word into) { RECORD("clCommandBarrierWithWaitListKHR", into, NULL, 0); }

TRIAL(commands_for_two_queues, "command-buffer-setup", "2 queues, where it takes 1") {
    cl_command_queue both[] = {queue, clCreateCommandQueue(context, device, 0, NULL)};
    CALL("clCreateCommandBufferKHR", 1 + wrong, (word)both);
}
TRIAL(command_names_a_queue, "command-buffer-setup", "is given a command_queue") {
    RECORD("clCommandBarrierWithWaitListKHR", commands(), wrong ? queue : NULL, 0);
}
TRIAL(command_with_mutable_handle, "command-buffer-setup", "mutable_handle") {
    RECORD("clCommandBarrierWithWaitListKHR", commands(), NULL, 0, 0, 0, wrong ? (word)host : 0);
}
TRIAL(command_after_finalizing, "command-buffer-state", "already finalized") {
    word list = commands();
    if (wrong) CALL("clFinalizeCommandBufferKHR", list);
    barrier(list);
}
TRIAL(commands_run_unfinalized, "command-buffer-state", "never finalized") {
    word list = commands();
    barrier(list);
    if (!wrong) CALL("clFinalizeCommandBufferKHR", list);
    CALL("clEnqueueCommandBufferKHR", 0, 0, list);
}
TRIAL(commands_run_while_pending, "command-buffer-state", "earlier run has not ended") {
    word list = commands();
    barrier(list);
    CALL("clFinalizeCommandBufferKHR", list);
    cl_event gate = clCreateUserEvent(context, NULL);
    CALL("clEnqueueCommandBufferKHR", 0, 0, list, 1, (word)&gate);
    if (wrong) CALL("clEnqueueCommandBufferKHR", 0, 0, list);
    clSetUserEventStatus(gate, CL_COMPLETE);
}
TRIAL(command_waits_for_stranger, "sync-point", "no sync point of this command buffer") {
    word list = commands();
    cl_uint point;
    RECORD("clCommandBarrierWithWaitListKHR", list, NULL, 0, 0, (word)&point);
    point += 7 * wrong;
    RECORD("clCommandBarrierWithWaitListKHR", list, NULL, 1, (word)&point);
}
TRIAL(recorded_copy_past_the_end, "buffer-range", "0..65 of a buffer of 64") {
    RECORD("clCommandCopyBufferKHR", commands(), NULL, (word)zeros(128), (word)zeros(64), 0, 0, wrong ? 65 : 64);
}
TRIAL(recorded_launch_in_uneven_groups, "uneven-groups", "global size 9") {
    size_t global = wrong ? 9 : 8, local = 4;
    CALL("clCommandNDRangeKernelKHR", commands(), 0, 0, (word)build_kernel(nothing, "nothing"), 1, 0, (word)&global, (word)&local);
}

int main(int count, char **arguments) {
    void (*trial)(void) = dlsym(RTLD_DEFAULT, arguments[1]);
    wrong = WRONG;
    open_device();
    trial();
    clFinish(queue);
}
