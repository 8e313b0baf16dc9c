// Host loops through opencl.hpp, from many fields.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include "../clock.h"
#include <CL/opencl.hpp>

namespace {

const char *const SOURCE = R"(
kernel void bonds(global const float4 *positions, global const int2 *partners, global const float *stiffness,
                  global float4 *forces, global float *energies, local float4 *own, float4 box, float4 inverse_box,
                  float rest, float cutoff, int count, int wants_energy) {
    int i = get_global_id(0), me = get_local_id(0);
    if (i >= count) return;
    own[me] = positions[i];
    float4 force = 0;
    float energy = 0;
    for (int k = 0; k < 2; k++) {
        float4 apart = positions[k ? partners[i].y : partners[i].x] - own[me];
        apart -= rint(apart * inverse_box) * box;
        float span = length(apart) + 1e-6f, stretch = fmin(span, cutoff) - rest;
        force += apart * (stiffness[i] * stretch / span);
        energy += stiffness[i] * stretch * stretch / 4;
    }
    forces[i] = force;
    if (wants_energy) energies[i] = energy;
}
kernel void kick(global float4 *velocities, global const float4 *forces, float time) {
    velocities[get_global_id(0)] += forces[get_global_id(0)] * time;
}
kernel void drift(global float4 *positions, global const float4 *velocities, float time) {
    positions[get_global_id(0)] += velocities[get_global_id(0)] * time;
}
constant sampler_t SMOOTH = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
kernel void resize(read_only image2d_t from, write_only image2d_t to, float2 pixel) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, SMOOTH, (convert_float2(at) + 0.5f) * pixel));
})";

struct Device {
    cl::Context context{CL_DEVICE_TYPE_ALL};
    cl::CommandQueue queue{context};
    cl::Program program{context, SOURCE, true};

    template <class T> cl::Buffer upload(std::vector<T> values) {
        return {context, CL_MEM_COPY_HOST_PTR, values.size() * sizeof(T), values.data()};
    }
};

template <class... Arguments> void set_arguments(cl::Kernel &kernel, const Arguments &...arguments) {
    cl_uint index = 0;
    (kernel.setArg(index++, arguments), ...);
}

class Molecule {
    static constexpr int ATOMS = 512, GROUP = 64, STEPS_PER_REPORT = 25;
    static constexpr float TIME = 0.01f;
    cl::CommandQueue queue;
    cl::Kernel bonds, kick, drift;
    cl::Buffer positions, velocities, forces, partners, stiffness, energies;
    std::vector<float> report = std::vector<float>(ATOMS);

    void launch(const cl::Kernel &kernel) { queue.enqueueNDRangeKernel(kernel, cl::NullRange, ATOMS, GROUP); }

  public:
    explicit Molecule(Device &device)
        : queue(device.queue), bonds(device.program, "bonds"), kick(device.program, "kick"), drift(device.program, "drift") {
        std::vector<cl_float4> chain, still(ATOMS);
        std::vector<cl_int2> pairs;
        for (int i = 0; i < ATOMS; i++) {
            chain.push_back({{float(i), i % 3 * 0.2f, 0, 0}});
            pairs.push_back({{(i + ATOMS - 1) % ATOMS, (i + 1) % ATOMS}});
        }
        positions = device.upload(chain), velocities = device.upload(still), forces = device.upload(still);
        partners = device.upload(pairs), stiffness = device.upload(std::vector<float>(ATOMS, 5)), energies = device.upload(report);
        set_arguments(kick, velocities, forces, TIME / 2);
        set_arguments(drift, positions, velocities, TIME);
    }

    void simulate(int steps) {
        cl_float4 box{{ATOMS, 8, 8, 1}}, inverse_box{{1.0f / ATOMS, 0.125f, 0.125f, 1}};
        for (int i = 1; i <= steps; i++) {
            cl_int wants_energy = i % STEPS_PER_REPORT == 0;
            launch(kick);
            launch(drift);
            set_arguments(bonds, positions, partners, stiffness, forces, energies, cl::Local(GROUP * sizeof(cl_float4)), box,
                          inverse_box, 1.0f, 3.0f, ATOMS, wants_energy);
            launch(bonds);
            launch(kick);
            if (wants_energy) queue.enqueueReadBuffer(energies, CL_TRUE, 0, ATOMS * sizeof(float), report.data());
        }
        queue.finish();
    }
} *molecule;

class Pyramid {
    static constexpr size_t SIDE = 32, SMALLEST = 4;
    cl::CommandQueue queue;
    cl::Kernel resize;
    std::vector<cl::Image2D> levels;
    cl::Image2D atlas;
    std::vector<cl_uint> photo = std::vector<cl_uint>(SIDE * SIDE), sheet = std::vector<cl_uint>(SIDE * SIDE / 2);

    static cl::array<size_t, 3> extent(cl::Image2D image) {
        return {image.getImageInfo<CL_IMAGE_WIDTH>(), image.getImageInfo<CL_IMAGE_HEIGHT>(), 1};
    }

    cl::Event shrink(cl::Image2D from, cl::Image2D to, std::vector<cl::Event> after) {
        auto size = extent(to);
        cl::Event done;
        set_arguments(resize, from, to, cl_float2{{1.0f / size[0], 1.0f / size[1]}});
        queue.enqueueNDRangeKernel(resize, cl::NullRange, {size[0], size[1]}, cl::NullRange, &after, &done);
        return done;
    }

  public:
    explicit Pyramid(Device &device) : queue(device.queue), resize(device.program, "resize") {
        cl::ImageFormat format(CL_RGBA, CL_UNORM_INT8);
        for (size_t side = SIDE; side >= SMALLEST; side /= 2) levels.emplace_back(device.context, CL_MEM_READ_WRITE, format, side, side);
        atlas = cl::Image2D(device.context, CL_MEM_COPY_HOST_PTR, format, SIDE, SIDE / 2, 0, sheet.data());
    }

    void make_thumbnails(int steps) {
        for (int i = 0; i < steps; i++) {
            std::vector<cl::Event> made(1), copied;
            size_t left = 0;
            photo[i % photo.size()] = ~i;
            queue.enqueueWriteImage(levels[0], CL_FALSE, {0, 0, 0}, extent(levels[0]), 0, 0, photo.data(), nullptr, &made[0]);
            for (size_t level = 1; level < levels.size(); level++) {
                auto size = extent(levels[level]);
                made = {shrink(levels[level - 1], levels[level], made)};
                queue.enqueueCopyImage(levels[level], atlas, {0, 0, 0}, {left, 0, 0}, size, &made, &copied.emplace_back());
                left += size[0];
            }
            queue.enqueueReadImage(atlas, CL_TRUE, {0, 0, 0}, extent(atlas), 0, 0, sheet.data(), &copied);
        }
    }
} *pyramid;

} // namespace

int main() {
    Device device;
    Molecule chain(device);
    Pyramid levels(device);
    molecule = &chain, pyramid = &levels;
    measure("hpp-dynamics", [](int steps) { molecule->simulate(steps); }, 500);
    measure("hpp-thumbnails", [](int steps) { pyramid->make_thumbnails(steps); }, 150);
}
