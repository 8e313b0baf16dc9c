// kernels LAUNCHES: prints the milliseconds that a launch of each kernel takes, in the mean.
#include <sycl/sycl.hpp>
#include <chrono>
#include <cstdio>

int main(int, char **arguments) {
    const int launches = std::atoi(arguments[1]);
    const size_t count = 1 << 20, side = 1024, small = 128;
    sycl::queue queue{sycl::cpu_selector_v, sycl::property::queue::in_order{}};
    float *x = sycl::malloc_shared<float>(count, queue), *y = sycl::malloc_shared<float>(count, queue);
    int *order = sycl::malloc_shared<int>(count, queue), *bins = sycl::malloc_shared<int>(256, queue);
    for (size_t i = 0; i < count; i++) x[i] = i % 7, y[i] = 1, order[i] = i * 33 % count, bins[i % 256] = 0;

    auto time = [&](const char *name, auto launch) {
        // The first launches build the kernel, and clwhy compares them.
        for (int i = 0; i < (launches > 1 ? 8 : 1); i++) launch().wait();
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < launches; i++) launch().wait();
        std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
        std::printf("%s %.3f\n", name, taken.count() / launches);
    };
    time("saxpy", [&] { return queue.parallel_for(count, [=](size_t i) { y[i] += 2 * x[i]; }); });
    time("rounded-range", [&] { return queue.parallel_for(count - 3, [=](size_t i) { y[i] += 2 * x[i]; }); });
    time("gather", [&] { return queue.parallel_for(count, [=](size_t i) { y[i] = x[order[i]]; }); });
    time("stencil", [&] {
        return queue.parallel_for(sycl::range(side, side), [=](sycl::id<2> at) {
            size_t row = at[0], column = at[1], i = row * side + column;
            if (row > 0 && column > 0 && row < side - 1 && column < side - 1)
                y[i] = x[i - 1] + x[i + 1] + x[i - side] + x[i + side];
        });
    });
    time("matrix-product", [&] {
        return queue.parallel_for(sycl::range(small, small), [=](sycl::id<2> at) {
            float sum = 0;
            for (size_t k = 0; k < small; k++) sum += x[at[0] * small + k] * x[k * small + at[1]];
            y[at[0] * small + at[1]] = sum;
        });
    });
    time("histogram", [&] {
        using Counter = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;
        return queue.parallel_for(count / 8, [=](size_t i) { Counter(bins[order[i] % 256])++; });
    });
    time("local-sum", [&] {
        return queue.submit([&](sycl::handler &handler) {
            sycl::local_accessor<float> tile{64, handler};
            handler.parallel_for(sycl::nd_range<1>(count / 4, 64), [=](sycl::nd_item<1> item) {
                size_t own = item.get_local_id(0);
                tile[own] = x[item.get_global_id(0)];
                for (size_t step = 32; step > 0; step /= 2) {
                    sycl::group_barrier(item.get_group());
                    if (own < step) tile[own] += tile[own + step];
                }
                if (own == 0) y[item.get_group(0)] = tile[0];
            });
        });
    });
    for (void *block : std::initializer_list<void *>{x, y, order, bins}) sycl::free(block, queue);
}
