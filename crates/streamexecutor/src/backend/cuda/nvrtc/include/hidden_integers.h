// Includes libcu++'s integers with other names for the wide ones, so that it uses ours.
#define int64_t __nvrtc_int64_t
#define uint64_t __nvrtc_uint64_t
#define int_least64_t __nvrtc_int_least64_t
#define uint_least64_t __nvrtc_uint_least64_t
#define int_fast16_t __nvrtc_int_fast16_t
#define uint_fast16_t __nvrtc_uint_fast16_t
#define int_fast32_t __nvrtc_int_fast32_t
#define uint_fast32_t __nvrtc_uint_fast32_t
#define int_fast64_t __nvrtc_int_fast64_t
#define uint_fast64_t __nvrtc_uint_fast64_t
#define intptr_t __nvrtc_intptr_t
#define uintptr_t __nvrtc_uintptr_t
#define intmax_t __nvrtc_intmax_t
#define uintmax_t __nvrtc_uintmax_t
// Warning 47 is for the macros of <limits.h>, which it defines again.
#pragma nv_diag_suppress 47
#include <cuda/std/cstdint>
#pragma nv_diag_default 47
#undef int64_t
#undef uint64_t
#undef int_least64_t
#undef uint_least64_t
#undef int_fast16_t
#undef uint_fast16_t
#undef int_fast32_t
#undef uint_fast32_t
#undef int_fast64_t
#undef uint_fast64_t
#undef intptr_t
#undef uintptr_t
#undef intmax_t
#undef uintmax_t

// Its limits have the wrong types too. Those of <stdint.h> replace them.
#undef INT8_MAX
#ifdef _LIBCUDACXX_BEGIN_NAMESPACE_STD
#define __SE_EXPORT(name) _LIBCUDACXX_BEGIN_NAMESPACE_STD using ::name; _LIBCUDACXX_END_NAMESPACE_STD
#else
#define __SE_EXPORT(name) _CCCL_BEGIN_NAMESPACE_CUDA_STD using ::name; _CCCL_END_NAMESPACE_CUDA_STD
#endif
