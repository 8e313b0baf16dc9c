/* As much of OpenCL C as the benchmark's kernels need, in CUDA. */
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned uint;
typedef unsigned long ulong;

#define ALONG(vector, axis) ((size_t)((axis) == 0 ? vector.x : (axis) == 1 ? vector.y : vector.z))
#define get_local_id(axis) ALONG(threadIdx, axis)
#define get_local_size(axis) ALONG(blockDim, axis)
#define get_group_id(axis) ALONG(blockIdx, axis)
#define get_num_groups(axis) ALONG(gridDim, axis)
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_global_size(axis) (get_num_groups(axis) * get_local_size(axis))
#define barrier(fence) __syncthreads()
#define atomic_add atomicAdd
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_cmpxchg atomicCAS
#define atomic_inc(counter) atomicAdd(counter, 1)
#define clamp(x, low, high) min(max(x, low), high)
#define mad(a, b, c) ((a) * (b) + (c))
#define rotate(x, bits) __funnelshift_l(x, x, bits)
