/* Host loops in C, from many fields. Each row gives the nanoseconds of one step. */
#include "../device.h"

#define CALLED __attribute__((noinline))

enum { MOST_OBJECTS = 128, GROUP = 64 };

static const char *const SOURCE =
    "kernel void laplace(global const float *x, global float *y, int count) {\n"
    "    int i = get_global_id(0);\n"
    "    y[i] = 2.01f * x[i] - (i ? x[i - 1] : 0) - (i + 1 < count ? x[i + 1] : 0);\n"
    "}\n"
    "kernel void combine(float a, global const float *x, float b, global float *y) {\n"
    "    int i = get_global_id(0);\n"
    "    y[i] = a * x[i] + b * y[i];\n"
    "}\n"
    "kernel void inner(global const float *x, global const float *y, global float *sums, local float *part) {\n"
    "    int me = get_local_id(0);\n"
    "    part[me] = x[get_global_id(0)] * y[get_global_id(0)];\n"
    "    for (int span = get_local_size(0) / 2; span; span /= 2) {\n"
    "        barrier(CLK_LOCAL_MEM_FENCE);\n"
    "        if (me < span) part[me] += part[me + span];\n"
    "    }\n"
    "    if (!me) sums[get_group_id(0)] = part[0];\n"
    "}\n"
    "kernel void denoise(global const uchar *frame, global float *average, float weight) {\n"
    "    int at = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    average[at] = mix(average[at], (float)frame[at], weight);\n"
    "}\n"
    "kernel void grade(global const float *average, global uchar *frame, float2 curve) {\n"
    "    int at = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
    "    frame[at] = convert_uchar_sat(average[at] * curve.x + curve.y);\n"
    "}\n"
    "typedef struct { int inputs, outputs, pitch; float slope; } Shape;\n"
    "kernel void dense(global const float *in, global const float *weights, global const float *bias,\n"
    "                  global const float *skip, global float *out, Shape shape, float scale, int has_skip) {\n"
    "    int o = get_global_id(0);\n"
    "    if (o >= shape.outputs) return;\n"
    "    float sum = bias[o];\n"
    "    for (int i = 0; i < shape.inputs; i++) sum += scale * in[i] * weights[i * shape.pitch + o];\n"
    "    out[o] = fmax(sum, sum * shape.slope) + (has_skip ? skip[o] : 0);\n"
    "}\n"
    "kernel void advance(global const float *left, global const float *own, global const float *right, global float *next) {\n"
    "    int i = get_global_id(0), last = get_global_size(0) - 1;\n"
    "    next[i] = (own[i] + (i ? own[i - 1] : left[last]) + (i < last ? own[i + 1] : right[0])) / 3;\n"
    "}\n"
    "kernel void mine(constant uint *header, uint8 midstate, ulong target, global uint *found) {\n"
    "    uint nonce = get_global_id(0), hash = nonce ^ midstate.s0;\n"
    "    for (int i = 0; i < 20; i++) hash = rotate(hash ^ header[i], 13u) * 2654435761u + midstate.s7;\n"
    "    if (hash < target) atomic_inc(found), atomic_max(found + 1, nonce);\n"
    "}\n"
    "kernel void project(global const ushort *slices, global float *brightest, int depth) {\n"
    "    size_t at = get_global_id(0), area = get_global_size(0);\n"
    "    float most = brightest[at];\n"
    "    for (int z = 0; z < depth; z++) most = fmax(most, (float)slices[z * area + at]);\n"
    "    brightest[at] = most;\n"
    "}\n";

static cl_program program;
static cl_command_queue upload_queue, download_queue;
static volatile double sink;

/* What lives until the end. */
static cl_kernel kernels[MOST_OBJECTS];
static struct {
    cl_mem buffer;
    void *mapped;
} buffers[MOST_OBJECTS];
static int kernel_count, buffer_count;

static cl_kernel new_kernel(const char *name) {
    cl_int status;
    kernels[kernel_count] = clCreateKernel(program, name, &status);
    MUST(status);
    return kernels[kernel_count++];
}

static cl_mem keep(cl_mem buffer, const cl_int *status) {
    MUST(*status);
    return buffers[buffer_count++].buffer = buffer;
}

static cl_mem unwritten(cl_mem_flags flags, size_t bytes) {
    cl_int status;
    return keep(clCreateBuffer(context, flags, bytes, NULL, &status), &status);
}

static void fill(cl_mem buffer, size_t count, float value) {
    MUST(clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, count * sizeof value, 0, NULL, NULL));
}

static cl_mem floats(size_t count, float value) {
    cl_mem buffer = unwritten(CL_MEM_READ_WRITE, count * sizeof value);
    fill(buffer, count, value);
    return buffer;
}

static cl_mem part_of(cl_mem whole, size_t origin, size_t bytes) {
    cl_int status;
    return keep(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, bytes}, &status), &status);
}

static void *pinned(size_t bytes) {
    cl_int status;
    cl_mem buffer = unwritten(CL_MEM_ALLOC_HOST_PTR, bytes);
    void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, bytes, 0, NULL, NULL, &status);
    MUST(status);
    return buffers[buffer_count - 1].mapped = memset(mapped, 1, bytes);
}

static void release_all(void) {
    for (int i = 0; i < buffer_count; i++)
        if (buffers[i].mapped) MUST(clEnqueueUnmapMemObject(queue, buffers[i].buffer, buffers[i].mapped, 0, NULL, NULL));
    MUST(clFinish(queue));
    while (buffer_count) MUST(clReleaseMemObject(buffers[--buffer_count].buffer)), buffers[buffer_count].mapped = NULL;
    while (kernel_count) MUST(clReleaseKernel(kernels[--kernel_count]));
}

static void forget(cl_event *event) {
    if (*event) MUST(clReleaseEvent(*event));
    *event = NULL;
}

static void await(cl_event *event) {
    if (*event) MUST(clWaitForEvents(1, event));
    forget(event);
}

enum { UNKNOWNS = 1024, ITERATIONS = 10 };

static struct {
    cl_kernel laplace, combine, inner;
    cl_mem x, residual, direction, product, sums;
} solver;

static void prepare_solver(void) {
    solver.laplace = new_kernel("laplace"), solver.combine = new_kernel("combine"), solver.inner = new_kernel("inner");
    cl_mem *vectors[] = {&solver.x, &solver.residual, &solver.direction, &solver.product};
    for (int i = 0; i < 4; i++) *vectors[i] = floats(UNKNOWNS, 0);
    solver.sums = unwritten(CL_MEM_WRITE_ONLY, UNKNOWNS / GROUP * sizeof(float));
}

/* As a library does, which remembers nothing about the kernel or the device. */
static CALLED void dispatch(cl_kernel kernel) {
    cl_device_id owner;
    size_t most;
    MUST(clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof owner, &owner, NULL));
    MUST(clGetKernelWorkGroupInfo(kernel, owner, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, NULL));
    MUST(most < GROUP ? CL_INVALID_WORK_GROUP_SIZE : CL_SUCCESS);
    MUST(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(UNKNOWNS), SIZES(GROUP), 0, NULL, NULL));
}

static CALLED void combine(float a, cl_mem x, float b, cl_mem y) {
    SET_ARG(solver.combine, 0, a);
    SET_ARG(solver.combine, 1, x);
    SET_ARG(solver.combine, 2, b);
    SET_ARG(solver.combine, 3, y);
    dispatch(solver.combine);
}

static CALLED float inner(cl_mem x, cl_mem y) {
    float sums[UNKNOWNS / GROUP], total = 0;
    SET_ARG(solver.inner, 0, x);
    SET_ARG(solver.inner, 1, y);
    SET_ARG(solver.inner, 2, solver.sums);
    MUST(clSetKernelArg(solver.inner, 3, GROUP * sizeof(float), NULL));
    dispatch(solver.inner);
    MUST(clEnqueueReadBuffer(queue, solver.sums, CL_TRUE, 0, sizeof sums, sums, 0, NULL, NULL));
    for (int i = 0; i < UNKNOWNS / GROUP; i++) total += sums[i];
    return total;
}

static CALLED float iterate(float norm) {
    cl_int count = UNKNOWNS;
    SET_ARG(solver.laplace, 0, solver.direction);
    SET_ARG(solver.laplace, 1, solver.product);
    SET_ARG(solver.laplace, 2, count);
    dispatch(solver.laplace);
    float length = norm / inner(solver.direction, solver.product);
    combine(length, solver.direction, 1, solver.x);
    combine(-length, solver.product, 1, solver.residual);
    float next = inner(solver.residual, solver.residual);
    combine(1, solver.residual, next / norm, solver.direction);
    return next;
}

/* The depth stands for the layers of a framework. */
static CALLED void solve(int depth) {
    if (depth) {
        solve(depth - 1);
        sink += depth;
        return;
    }
    fill(solver.x, UNKNOWNS, 0);
    fill(solver.residual, UNKNOWNS, 1);
    MUST(clEnqueueCopyBuffer(queue, solver.residual, solver.direction, 0, 0, UNKNOWNS * sizeof(float), 0, NULL, NULL));
    float norm = UNKNOWNS;
    for (int i = 0; i < ITERATIONS; i++) norm = iterate(norm);
    sink = norm;
}

static void conjugate_gradients(int steps) {
    for (int i = 0; i < steps / ITERATIONS; i++) solve(20);
    MUST(clFinish(queue));
}

enum { WIDTH = 64, HEIGHT = 32, PITCH = 96, SLOTS = 3 };

static struct {
    cl_kernel denoise, grade;
    cl_mem average, in[SLOTS], out[SLOTS];
    unsigned char *decoded[SLOTS], *shown[SLOTS];
} video;

static void prepare_video(void) {
    video.denoise = new_kernel("denoise"), video.grade = new_kernel("grade");
    video.average = floats(WIDTH * HEIGHT, 0);
    for (int slot = 0; slot < SLOTS; slot++) {
        video.in[slot] = unwritten(CL_MEM_READ_ONLY, WIDTH * HEIGHT);
        video.out[slot] = unwritten(CL_MEM_WRITE_ONLY, WIDTH * HEIGHT);
        video.decoded[slot] = pinned(PITCH * HEIGHT), video.shown[slot] = pinned(PITCH * HEIGHT);
    }
}

static void video_frames(int steps) {
    const size_t *corner = SIZES(0, 0, 0), *frame = SIZES(WIDTH, HEIGHT, 1);
    cl_event downloaded[SLOTS] = {0};
    float weight = 0.25f;
    for (int i = 0; i < steps; i++) {
        int slot = i % SLOTS;
        cl_event uploaded, graded;
        cl_float2 curve = {{1.1f, i % 16}};
        await(&downloaded[slot]);
        sink = video.shown[slot][0];
        memset(video.decoded[slot], i, PITCH * HEIGHT);
        MUST(clEnqueueWriteBufferRect(upload_queue, video.in[slot], CL_FALSE, corner, corner, frame, WIDTH, 0, PITCH, 0,
                                      video.decoded[slot], 0, NULL, &uploaded));
        MUST(clFlush(upload_queue));
        SET_ARG(video.denoise, 0, video.in[slot]);
        SET_ARG(video.denoise, 1, video.average);
        SET_ARG(video.denoise, 2, weight);
        MUST(clEnqueueNDRangeKernel(queue, video.denoise, 2, NULL, frame, SIZES(16, 8), 1, &uploaded, NULL));
        SET_ARG(video.grade, 0, video.average);
        SET_ARG(video.grade, 1, video.out[slot]);
        SET_ARG(video.grade, 2, curve);
        MUST(clEnqueueNDRangeKernel(queue, video.grade, 2, NULL, frame, SIZES(16, 8), 0, NULL, &graded));
        MUST(clFlush(queue));
        MUST(clEnqueueReadBufferRect(download_queue, video.out[slot], CL_FALSE, corner, corner, frame, WIDTH, 0, PITCH, 0,
                                     video.shown[slot], 1, &graded, &downloaded[slot]));
        MUST(clFlush(download_queue));
        forget(&uploaded), forget(&graded);
    }
    for (int slot = 0; slot < SLOTS; slot++) await(&downloaded[slot]);
}

/* A multiple of ALIGNED bytes suits any device as the origin of a sub-buffer. */
enum { LAYERS = 18, UNITS = 32, ALIGNED = 4096, TENSORS = 4 };

typedef struct {
    cl_int inputs, outputs, pitch;
    cl_float slope;
} Shape;

static struct {
    cl_kernel dense;
    cl_mem weights[LAYERS], biases[LAYERS], tensors[TENSORS];
} model;

static void prepare_model(void) {
    cl_mem parameters = floats(2 * LAYERS * ALIGNED / sizeof(float), 0.01f);
    cl_mem arena = floats(TENSORS * ALIGNED / sizeof(float), 0);
    MUST(clFinish(queue));
    model.dense = new_kernel("dense");
    for (int i = 0; i < LAYERS; i++) {
        model.weights[i] = part_of(parameters, 2 * i * ALIGNED, UNITS * UNITS * sizeof(float));
        model.biases[i] = part_of(parameters, (2 * i + 1) * ALIGNED, UNITS * sizeof(float));
    }
    for (int i = 0; i < TENSORS; i++) model.tensors[i] = part_of(arena, i * ALIGNED, UNITS * sizeof(float));
}

static void run_layer(int layer) {
    Shape shape = {UNITS, layer == LAYERS - 1 ? 10 : UNITS, UNITS, 0.1f};
    float scale = 1.0f / (1 + layer % 3);
    cl_int has_skip = layer % 2;
    cl_mem skip = has_skip ? model.tensors[(layer - 1) % TENSORS] : NULL;
    SET_ARG(model.dense, 0, model.tensors[layer % TENSORS]);
    SET_ARG(model.dense, 1, model.weights[layer]);
    SET_ARG(model.dense, 2, model.biases[layer]);
    SET_ARG(model.dense, 3, skip);
    SET_ARG(model.dense, 4, model.tensors[(layer + 1) % TENSORS]);
    SET_ARG(model.dense, 5, shape);
    SET_ARG(model.dense, 6, scale);
    SET_ARG(model.dense, 7, has_skip);
    MUST(clEnqueueNDRangeKernel(queue, model.dense, 1, NULL, SIZES(UNITS), SIZES(UNITS), 0, NULL, NULL));
}

static void inference(int steps) {
    float features[UNITS], scores[10];
    for (int i = 0; i < steps; i++) {
        for (int unit = 0; unit < UNITS; unit++) features[unit] = (i + unit) % 7;
        MUST(clEnqueueWriteBuffer(queue, model.tensors[0], CL_FALSE, 0, sizeof features, features, 0, NULL, NULL));
        for (int layer = 0; layer < LAYERS; layer++) run_layer(layer);
        MUST(clEnqueueReadBuffer(queue, model.tensors[LAYERS % TENSORS], CL_TRUE, 0, sizeof scores, scores, 0, NULL, NULL));
        sink = scores[0];
    }
}

enum { DOMAINS = 12, CELLS = 256, LANES = 3 };

static struct {
    cl_kernel advance[DOMAINS];
    cl_mem cells[2][DOMAINS];
} mesh;

static void prepare_mesh(void) {
    for (int d = 0; d < DOMAINS; d++) {
        mesh.advance[d] = new_kernel("advance");
        mesh.cells[0][d] = floats(CELLS, d), mesh.cells[1][d] = floats(CELLS, 0);
    }
}

static void fork_and_join(int steps) {
    cl_command_queue lanes[LANES] = {queue, upload_queue, download_queue};
    cl_event joined = NULL, done[DOMAINS];
    for (int i = 0; i < steps; i++) {
        for (int lane = 0; joined && lane < LANES; lane++) MUST(clEnqueueBarrierWithWaitList(lanes[lane], 1, &joined, NULL));
        forget(&joined);
        for (int d = 0; d < DOMAINS; d++) {
            for (int side = 0; side < 3; side++)
                SET_ARG(mesh.advance[d], side, mesh.cells[i % 2][(d + DOMAINS - 1 + side) % DOMAINS]);
            SET_ARG(mesh.advance[d], 3, mesh.cells[1 - i % 2][d]);
            MUST(clEnqueueNDRangeKernel(lanes[d % LANES], mesh.advance[d], 1, NULL, SIZES(CELLS), NULL, 0, NULL, &done[d]));
        }
        MUST(clEnqueueMarkerWithWaitList(queue, DOMAINS, done, &joined));
        for (int lane = LANES; lane--;) MUST(clFlush(lanes[lane]));
        for (int d = 0; d < DOMAINS; d++) forget(&done[d]);
    }
    await(&joined);
}

enum { NONCES = 1024, HEADER_WORDS = 20, STEPS_PER_JOB = 32 };

static struct {
    cl_kernel mine;
    cl_mem header, found[2];
} miner;

static void prepare_miner(void) {
    miner.mine = new_kernel("mine");
    miner.header = unwritten(CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY, HEADER_WORDS * sizeof(cl_uint));
    for (int slot = 0; slot < 2; slot++) miner.found[slot] = unwritten(CL_MEM_READ_WRITE, 2 * sizeof(cl_uint));
}

static void start_job(cl_uint job) {
    cl_uint header[HEADER_WORDS] = {2, job};
    cl_uint8 midstate = {{job, 1, 2, 3, 4, 5, 6, ~job}};
    cl_ulong target = 1 << 20;
    MUST(clEnqueueWriteBuffer(queue, miner.header, CL_TRUE, 0, sizeof header, header, 0, NULL, NULL));
    SET_ARG(miner.mine, 0, miner.header);
    SET_ARG(miner.mine, 1, midstate);
    SET_ARG(miner.mine, 2, target);
}

static void mining(int steps) {
    static const cl_uint NOTHING[2];
    cl_uint found[2][2] = {{1}, {1}};
    cl_event read[2] = {0};
    for (int i = 0; i < steps; i++) {
        int slot = i % 2;
        cl_int state = CL_COMPLETE;
        if (i % STEPS_PER_JOB == 0) start_job(i);
        if (read[slot]) MUST(clGetEventInfo(read[slot], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL));
        sink = state;
        await(&read[slot]);
        if (found[slot][0])
            MUST(clEnqueueWriteBuffer(queue, miner.found[slot], CL_FALSE, 0, sizeof NOTHING, NOTHING, 0, NULL, NULL));
        SET_ARG(miner.mine, 3, miner.found[slot]);
        MUST(clEnqueueNDRangeKernel(queue, miner.mine, 1, SIZES((size_t)i * NONCES), SIZES(NONCES), SIZES(GROUP), 0, NULL, NULL));
        MUST(clEnqueueReadBuffer(queue, miner.found[slot], CL_FALSE, 0, sizeof found[slot], found[slot], 0, NULL, &read[slot]));
        MUST(clFlush(queue));
    }
    await(&read[0]), await(&read[1]);
}

enum { AREA = 1024 * 1024, DEPTH = 8, SLAB_BYTES = AREA * DEPTH * sizeof(cl_ushort) };

static struct {
    cl_kernel project;
    cl_mem slabs[2], brightest;
    cl_ushort *staged[2];
    float *picture;
} volume;

static void prepare_volume(void) {
    volume.project = new_kernel("project");
    volume.brightest = floats(AREA, 0);
    volume.picture = pinned(AREA * sizeof(float));
    for (int slot = 0; slot < 2; slot++)
        volume.slabs[slot] = unwritten(CL_MEM_READ_ONLY, SLAB_BYTES), volume.staged[slot] = pinned(SLAB_BYTES);
}

static void large_stream(int steps) {
    cl_event projected[2] = {0}, uploaded;
    cl_int depth = DEPTH;
    for (int i = 0; i < steps; i++) {
        int slot = i % 2;
        await(&projected[slot]);
        volume.staged[slot][i] = i;
        MUST(clEnqueueWriteBuffer(upload_queue, volume.slabs[slot], CL_FALSE, 0, SLAB_BYTES, volume.staged[slot], 0, NULL, &uploaded));
        MUST(clFlush(upload_queue));
        SET_ARG(volume.project, 0, volume.slabs[slot]);
        SET_ARG(volume.project, 1, volume.brightest);
        SET_ARG(volume.project, 2, depth);
        MUST(clEnqueueNDRangeKernel(queue, volume.project, 1, NULL, SIZES(AREA), SIZES(256), 1, &uploaded, &projected[slot]));
        MUST(clFlush(queue));
        forget(&uploaded);
    }
    MUST(clEnqueueReadBuffer(queue, volume.brightest, CL_TRUE, 0, AREA * sizeof(float), volume.picture, 0, NULL, NULL));
    forget(&projected[0]), forget(&projected[1]);
}

static void row(const char *name, void (*prepare)(void), void (*work)(int steps), int steps) {
    if (!is_wanted(name)) return;
    prepare();
    MUST(clFinish(queue));
    measure(name, work, steps);
    release_all();
}

int main(void) {
    cl_int status;
    open_device();
    program = build(SOURCE);
    upload_queue = clCreateCommandQueue(context, device, 0, &status);
    MUST(status);
    download_queue = clCreateCommandQueue(context, device, 0, &status);
    MUST(status);

    row("conjugate-gradients", prepare_solver, conjugate_gradients, 200);
    row("video-frames", prepare_video, video_frames, 300);
    row("inference", prepare_model, inference, 100);
    row("fork-and-join", prepare_mesh, fork_and_join, 100);
    row("mining", prepare_miner, mining, 500);
    row("large-stream", prepare_volume, large_stream, 16);

    MUST(clReleaseCommandQueue(upload_queue));
    MUST(clReleaseCommandQueue(download_queue));
    MUST(clReleaseProgram(program));
    close_device();
    return 0;
}
