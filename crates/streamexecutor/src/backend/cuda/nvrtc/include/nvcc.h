// What a file can rely on under nvcc without including it. NVRTC is told to take every function for
// a device function, and drops those that no kernel calls.
#pragma once
#include <limits.h>
#include <limits>
#include <math.h>
#include <stdlib.h>
#include <utility>

// From glibc's <sys/types.h>.
#ifdef __LP64__
#include <stdint.h>
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef long ssize_t;
#endif

// GCC's.
#define __builtin_huge_valf() __INFINITY__
#define __builtin_huge_val() ((double)__INFINITY__)
#define __builtin_inff() __INFINITY__
#define __builtin_inf() ((double)__INFINITY__)

#undef __host__
#define __host__

// With these, a function that only launches kernels compiles, and instantiates their templates.
#if __has_include(<cuda_device_runtime_api.h>) && __has_include(<crt/host_defines.h>)
#define __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#include <cuda_device_runtime_api.h>
#undef __CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__
#elif !defined(__CUDA_DEVICE_RUNTIME_API_H__)
#define __CUDA_DEVICE_RUNTIME_API_H__
extern "C" {
__device__ void* cudaGetParameterBufferV2(void*, dim3, dim3, unsigned int);
__device__ cudaError_t cudaLaunchDeviceV2(void*, cudaStream_t);
__device__ cudaError_t cudaGetLastError();
__device__ cudaError_t cudaPeekAtLastError();
}
#endif

// A whole program is refused, since what its `main` sets up for the kernels would not be there.
namespace main {}
