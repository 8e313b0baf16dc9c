// Host loops through opencl.hpp, which retains and releases at each copy of an object.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include "../clock.h"
#include <CL/opencl.hpp>

namespace {

constexpr int COUNT = 1024;
using Axpy = cl::KernelFunctor<cl::Buffer, cl::Buffer, float, int>;

struct Setup {
    cl::Context context{CL_DEVICE_TYPE_ALL};
    cl::CommandQueue queue{context};
    cl::Program program{context, R"(
        kernel void axpy(global const float *x, global float *y, float a, int count) {
            int i = get_global_id(0);
            if (i < count) y[i] += a * x[i];
        })", true};
    std::vector<float> values = std::vector<float>(COUNT, 1);

    cl::Buffer upload() { return {context, CL_MEM_COPY_HOST_PTR, COUNT * sizeof(float), values.data()}; }
} *setup;

void functor(int steps) {
    Axpy axpy(setup->program, "axpy");
    cl::Buffer x = setup->upload(), y = setup->upload();
    for (int i = 0; i < steps; i++) axpy(cl::EnqueueArgs(setup->queue, cl::NDRange(COUNT)), x, y, 1.0f / (i + 1), COUNT);
    setup->queue.finish();
}

void vectors(int steps) {
    std::vector<float> result(COUNT);
    for (int i = 0; i < steps; i++) {
        cl::Buffer x = setup->upload(), y = setup->upload();
        Axpy(setup->program, "axpy")(cl::EnqueueArgs(setup->queue, cl::NDRange(COUNT)), x, y, 2, COUNT);
        cl::copy(setup->queue, y, result.begin(), result.end());
    }
}

} // namespace

int main() {
    Setup all;
    setup = &all;
    measure("hpp-functor", functor, 2000);
    measure("hpp-vectors", vectors, 200);
}
