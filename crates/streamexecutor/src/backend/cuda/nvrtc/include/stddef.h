// <stddef.h> and <cstddef>. Every other header here starts from this one.
#pragma once

#define __SE_FUNCTION __host__ __device__ inline
#if __cplusplus >= 201402L
#define __SE_CONSTEXPR14 __SE_FUNCTION constexpr
#else
#define __SE_CONSTEXPR14 __SE_FUNCTION
#endif

#ifndef offsetof
#define offsetof(type, member) ((size_t)__INTADDR__(&((type*)0)->member))
#endif

namespace std {
using ::ptrdiff_t;
using ::size_t;
typedef decltype(nullptr) nullptr_t;
struct alignas(16) max_align_t {};
enum class byte : unsigned char {};
}
