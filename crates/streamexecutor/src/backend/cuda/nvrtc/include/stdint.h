// <stdint.h> and <cstdint>.
#pragma once
#include <limits.h>
#include <stddef.h>

// With nvcc on Linux the 64-bit types are `long`, which overloads and mangled names depend on.
// libcu++ declares them as `long long` under NVRTC.
#if defined(__LP64__) && !defined(__SE_LIBCUDACXX)
#define __SE_INT64 long
#define __SE_SUFFIX64(number) number##L
#else
#define __SE_INT64 long long
#define __SE_SUFFIX64(number) number##LL
#endif

#define __SE_PAIR(name, type) \
    typedef signed type name; \
    typedef unsigned type u##name; \
    namespace std { using ::name; using ::u##name; }
#define __SE_WIDTH(bits, type) \
    __SE_PAIR(int##bits##_t, type) \
    __SE_PAIR(int_least##bits##_t, type) \
    __SE_PAIR(int_fast##bits##_t, type)
__SE_WIDTH(8, char)
__SE_WIDTH(16, short)
__SE_WIDTH(32, int)
__SE_WIDTH(64, __SE_INT64)
__SE_PAIR(intptr_t, __SE_INT64)
__SE_PAIR(intmax_t, __SE_INT64)

#ifndef INT8_MAX
#define INT8_C(number) number
#define INT16_C(number) number
#define INT32_C(number) number
#define INT64_C(number) __SE_SUFFIX64(number)
#define INTMAX_C(number) INT64_C(number)
#define UINT8_C(number) number
#define UINT16_C(number) number
#define UINT32_C(number) number##U
#define UINT64_C(number) __SE_SUFFIX64(number##U)
#define UINTMAX_C(number) UINT64_C(number)

#define INT8_MIN SCHAR_MIN
#define INT8_MAX SCHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX INT64_C(9223372036854775807)
#define UINT64_MAX UINT64_C(18446744073709551615)
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#endif
#ifndef SIZE_MAX
#define SIZE_MAX UINT64_MAX
#endif
