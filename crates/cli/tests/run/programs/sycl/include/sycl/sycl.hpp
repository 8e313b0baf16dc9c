// As much of SYCL as the tests need, laid out as in DPC++: inline wrappers around a library.
#include <cstddef>

namespace sycl {
inline namespace _V1 {
template <int> struct id {};

namespace detail {
void list_devices();
void open();
void *allocate(size_t bytes);
void release(void *block);
void launch(const char *name, void *block);
} // namespace detail

struct queue {
    queue() { detail::open(); }
    void parallel_for(const char *name, void *block) { detail::launch(name, block); }
};

template <class T> T *malloc_device(size_t count, queue &) { return (T *)detail::allocate(count * sizeof(T)); }
inline void free(void *block, queue &) { detail::release(block); }
} // namespace _V1
} // namespace sycl
