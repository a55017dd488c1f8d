// Lets one twin build as OpenCL C and as CUDA C. The harness puts it before each.
// Neither may fuse a product with a sum unless the twin says `fma`: CUDA is given --fmad=false.
// The twin of a `fast_math` kernel gets --use_fast_math or -cl-fast-relaxed-math instead.
//
// KERNEL starts a kernel whose block is chosen at launch, and KERNEL_OF(x, y) one that fixes it.
// A kernel that calls block_sum or block_max starts with COLLECTIVES(threads), a power of two.

#ifdef __OPENCL_VERSION__

#ifndef __FAST_RELAXED_MATH__
#pragma OPENCL FP_CONTRACT OFF
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define schar char

#define KERNEL kernel void
#define KERNEL_OF(x, y) kernel __attribute__((reqd_work_group_size(x, y, 1))) void
#define HELPER static inline
#define IN(T) global const T* restrict
#define OUT(T) global T* restrict
#define SHARED local
#define IN_SHARED(T) local T*
#define TABLE constant

#define thread_x ((int)get_local_id(0))
#define thread_y ((int)get_local_id(1))
#define block_x ((int)get_group_id(0))
#define block_y ((int)get_group_id(1))
#define global_x ((int)get_global_id(0))
#define global_y ((int)get_global_id(1))
#define global_z ((int)get_global_id(2))
#define block_dim_x ((int)get_local_size(0))
#define grid_dim_x ((int)get_num_groups(0))
#define sync_threads() barrier(CLK_LOCAL_MEM_FENCE)

#else

typedef signed char schar;
typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long long ulong;

#define KERNEL extern "C" __global__ void
#define KERNEL_OF(x, y) extern "C" __global__ void __launch_bounds__((x) * (y))
#define HELPER static __device__ inline
#define IN(T) const T* __restrict__
#define OUT(T) T* __restrict__
#define SHARED __shared__
#define IN_SHARED(T) T*
#define TABLE static __device__ const

#define thread_x ((int)threadIdx.x)
#define thread_y ((int)threadIdx.y)
#define block_x ((int)blockIdx.x)
#define block_y ((int)blockIdx.y)
#define global_x ((int)(blockIdx.x * blockDim.x + threadIdx.x))
#define global_y ((int)(blockIdx.y * blockDim.y + threadIdx.y))
#define global_z ((int)(blockIdx.z * blockDim.z + threadIdx.z))
#define block_dim_x ((int)blockDim.x)
#define grid_dim_x ((int)gridDim.x)
#define sync_threads() __syncthreads()

#define atomic_add atomicAdd
#define atomic_min atomicMin

template <class T> HELPER T clamp(T x, T low, T high) { return min(max(x, low), high); }
HELPER uint rotate(uint x, uint n) { return x << n | x >> (32 - n); }
HELPER ulong rotate(ulong x, ulong n) { return x << n | x >> (64 - n); }

#endif

#ifdef __opencl_c_work_group_collective_functions

#define COLLECTIVES(threads)
#define block_sum work_group_reduce_add
#define block_max work_group_reduce_max

#elif !defined(__OPENCL_VERSION__)
#define COLLECTIVES(threads) SHARED float warps[(threads) / 32]
#define block_sum(value) reduce_warps(warps, value, false)
#define block_max(value) reduce_warps(warps, value, true)

HELPER float reduce_lanes(float value, int lanes, bool is_max) {
    for (int gap = lanes / 2; gap > 0; gap /= 2) {
        float other = __shfl_xor_sync(~0u, value, gap);
        value = is_max ? fmax(value, other) : value + other;
    }
    return value;
}

template <int N> HELPER float reduce_warps(float (&warps)[N], float value, bool is_max) {
    value = reduce_lanes(value, 32, is_max);
    if (thread_x % 32 == 0) warps[thread_x / 32] = value;
    sync_threads();
    value = reduce_lanes(warps[thread_x % N], N, is_max);
    sync_threads();
    return value;
}
#else

#define COLLECTIVES(threads) SHARED float tree[threads]
#define block_sum(value) reduce_tree(tree, sizeof(tree) / sizeof(float), value, false)
#define block_max(value) reduce_tree(tree, sizeof(tree) / sizeof(float), value, true)

HELPER float reduce_tree(IN_SHARED(float) tree, int threads, float value, bool is_max) {
    int t = thread_x;
    tree[t] = value;
    sync_threads();
    for (int gap = threads / 2; gap > 0; gap /= 2) {
        if (t < gap) tree[t] = is_max ? fmax(tree[t], tree[t + gap]) : tree[t] + tree[t + gap];
        sync_threads();
    }
    float result = tree[0];
    sync_threads();
    return result;
}

#endif
