// Host loops through opencl.hpp that nothing is tuned on.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include "../clock.h"
#include <CL/opencl.hpp>
#include <algorithm>
#include <future>
#include <map>
#include <string>

namespace {

const char *const SOURCE = R"(
kernel void emit(global float4 *sparks, global uint *count, uint first, uint born, uint frame) {
    uint i = get_global_id(0), hash = (frame * 977 + i) * 2654435761u;
    if (i < born) sparks[first + i] = (float4)(0, 0.1f, (hash & 255) / 128.0f - 1, 1 + (hash >> 24) / 64.0f);
    if (i == 0) *count = 0;
}
kernel void fly(global const float4 *sparks, global float4 *survivors, global uint *count, uint alive, float dt) {
    if (get_global_id(0) >= alive) return;
    float4 spark = sparks[get_global_id(0)];
    spark.w -= 9.8f * dt;
    spark.xy += spark.zw * dt;
    if (spark.y > 0) survivors[atomic_inc(count)] = spark;
}
kernel void splat(global const float4 *sparks, global const uint *count, global uint *screen, int side) {
    if (get_global_id(0) >= *count) return;
    int2 at = clamp(convert_int2((sparks[get_global_id(0)].xy + (float2)(1, 0)) * (side / 2.0f)), (int2)0, (int2)(side - 1));
    atomic_inc(&screen[at.y * side + at.x]);
}
kernel void expose(global const float4 *in, global float4 *out, float amount) {
    out[get_global_id(0)] = in[get_global_id(0)] * exp2(amount);
}
kernel void vivify(global const float4 *in, global float4 *out, float amount) {
    float4 pixel = in[get_global_id(0)];
    float grey = dot(pixel.xyz, (float3)(0.3f, 0.6f, 0.1f));
    out[get_global_id(0)] = grey + (pixel - grey) * (1 + amount);
}
kernel void sharpen(global const float4 *in, global float4 *out, float amount) {
    int i = get_global_id(0), last = get_global_size(0) - 1;
    out[i] = in[i] + amount * (2 * in[i] - in[max(i - 1, 0)] - in[min(i + 1, last)]);
})";

constexpr size_t GROUP = 64;

cl::EnqueueArgs covering(cl::CommandQueue &queue, size_t items) {
    return {queue, cl::NDRange((items + GROUP - 1) / GROUP * GROUP), cl::NDRange(GROUP)};
}

// An array on the device that keeps its elements as it grows.
template <class T> struct DeviceVector {
    cl::Buffer buffer;
    size_t size = 0, capacity = 0;

    void reserve(cl::CommandQueue &queue, size_t wanted) {
        if (wanted <= capacity) return;
        capacity = std::max(wanted, 2 * capacity);
        cl::Buffer larger(queue.getInfo<CL_QUEUE_CONTEXT>(), CL_MEM_READ_WRITE, capacity * sizeof(T));
        if (size) queue.enqueueCopyBuffer(buffer, larger, 0, 0, size * sizeof(T));
        buffer = larger;
    }
};

class Fountain {
    static constexpr int SIDE = 64, SCREEN_BYTES = SIDE * SIDE * sizeof(cl_uint);
    cl::CommandQueue queue;
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl_uint, cl_uint, cl_uint> emit;
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, cl_uint, float> fly;
    cl::KernelFunctor<cl::Buffer, cl::Buffer, cl::Buffer, int> splat;
    cl::Buffer count, screen;
    std::vector<cl_uint> shown = std::vector<cl_uint>(SIDE * SIDE);

  public:
    Fountain(const cl::Context &context, const cl::Program &program)
        : queue(context), emit(program, "emit"), fly(program, "fly"), splat(program, "splat"),
          count(context, CL_MEM_READ_WRITE, sizeof(cl_uint)), screen(context, CL_MEM_READ_WRITE, SCREEN_BYTES) {}

    void play(int frames) {
        DeviceVector<cl_float4> sparks, survivors;
        for (int frame = 0; frame < frames; frame++) {
            cl_uint born = frame % 50 ? 20 + frame % 31 : 1000, alive = sparks.size + born, left;
            survivors.size = 0;
            sparks.reserve(queue, alive), survivors.reserve(queue, alive);
            emit(covering(queue, born), sparks.buffer, count, sparks.size, born, frame);
            fly(covering(queue, alive), sparks.buffer, survivors.buffer, count, alive, 1.0f / 60);
            queue.enqueueFillBuffer(screen, cl_uint(0), 0, SCREEN_BYTES);
            splat(covering(queue, alive), survivors.buffer, count, screen, SIDE);
            queue.enqueueReadBuffer(count, CL_FALSE, 0, sizeof left, &left);
            queue.enqueueReadBuffer(screen, CL_TRUE, 0, SCREEN_BYTES, shown.data());
            survivors.size = left;
            std::swap(sparks, survivors);
        }
    }
} *fountain;

// A chain of filters that keeps each one's output, and runs again from the one that was edited.
class Pipeline {
    static constexpr size_t STAGES = 9;
    struct Stage {
        std::string filter;
        cl::Buffer output;
        float amount;
    };
    size_t pixels;
    cl::CommandQueue queue;
    cl::Buffer photo;
    std::map<std::string, cl::Kernel> filters;
    std::vector<Stage> stages;
    std::vector<cl_float4> view;

    void render_from(size_t first) {
        for (size_t s = first; s < STAGES; s++) {
            cl::Kernel &kernel = filters.at(stages[s].filter);
            kernel.setArg(0, s ? stages[s - 1].output : photo);
            kernel.setArg(1, stages[s].output);
            kernel.setArg(2, stages[s].amount);
            queue.enqueueNDRangeKernel(kernel, cl::NullRange, pixels);
        }
        cl::copy(queue, stages.back().output, view.begin(), view.end());
    }

  public:
    Pipeline(const cl::Context &context, cl::Program program, size_t side)
        : pixels(side * side), queue(context), view(pixels, {{0.2f, 0.5f, 0.7f, 1}}) {
        const char *const names[] = {"expose", "vivify", "sharpen"};
        photo = cl::Buffer(queue, view.begin(), view.end(), true);
        for (const char *name : names) filters[name] = cl::Kernel(program, name);
        for (size_t s = 0; s < STAGES; s++)
            stages.push_back({names[s % 3], {context, CL_MEM_READ_WRITE, pixels * sizeof(cl_float4)}, 0.1f});
    }

    void drag_sliders(int steps) {
        for (int i = 0; i < steps; i++) {
            size_t edited = i / 6 * 4 % STAGES;
            stages[edited].amount = i % 6 * 0.05f;
            render_from(edited);
        }
        queue.finish();
    }
} *preview, *canvas;

// The preview has a thread of its own.
void edit_photo(int steps) {
    auto previewed = std::async(std::launch::async, [steps] { preview->drag_sliders(steps); });
    canvas->drag_sliders(steps);
    previewed.get();
}

} // namespace

int main() {
    cl::Context context(CL_DEVICE_TYPE_ALL);
    cl::Program program(context, SOURCE, true);
    Fountain sparks(context, program);
    Pipeline small(context, program, 32), large(context, program, 192);
    fountain = &sparks, preview = &small, canvas = &large;
    measure("hpp-particles", [](int steps) { fountain->play(steps); }, 400);
    measure("hpp-photo-editor", edit_photo, 108);
}
