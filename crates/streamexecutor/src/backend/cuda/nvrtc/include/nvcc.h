// What a file can rely on under nvcc without including it. NVRTC is told to take every function for
// a device function, and drops those that no kernel calls.
#pragma once
#define __SE_NVCC
#include <streamexecutor/limits.h>
#include <streamexecutor/limits>
#include <streamexecutor/math.h>
#include <streamexecutor/stdlib.h>
#include <streamexecutor/utility>

// From glibc's <sys/types.h>.
#ifdef __LP64__
#ifdef __SE_HAS_UINT64
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long int64_t;
#else
#include <streamexecutor/stdint.h>
#endif
typedef unsigned char u_char, u_int8_t;
typedef unsigned short ushort, u_short, u_int16_t;
typedef unsigned int uint, u_int, u_int32_t;
typedef unsigned long ulong, u_long, u_int64_t;
typedef long off_t, ssize_t;
#define __nvcc_linux 1
#endif

// A user's files have these names in place of `__NVCC__`, `__GNUC__`, `pow` and so on.
#define __nvcc_NVCC 1
#define __nvcc_GNUC 12
#define __nvcc_GNUC_MINOR 0
#define __nvcc_GNUC_PATCHLEVEL 0
template <class _Tp, class _Up>
__SE_FUNCTION auto __nvcc_pow(_Tp __x, _Up __y) -> decltype(pow(__x, __y)) { return pow(__x, __y); }
template <class _Tp, class = typename std::enable_if<std::is_floating_point<_Tp>::value>::type>
__SE_FUNCTION double __nvcc_pow(_Tp __x, int __y) { return pow(double(__x), double(__y)); }
namespace std { using ::__nvcc_pow; }

// GCC's.
#define __ORDER_LITTLE_ENDIAN__ 1234
#define __ORDER_BIG_ENDIAN__ 4321
#define __BYTE_ORDER__ __ORDER_LITTLE_ENDIAN__
#define __INT_MAX__ 2147483647
#define __builtin_nanf(payload) __NAN__
#define __builtin_nan(payload) ((double)__NAN__)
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
