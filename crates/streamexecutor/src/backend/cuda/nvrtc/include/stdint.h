// <stdint.h> and <cstdint>.
#pragma once
#include <streamexecutor/limits.h>
#include <streamexecutor/stddef.h>

// With nvcc on Linux the 64-bit types are `long`, which overloads and mangled names depend on. Under
// NVRTC, libcu++ declares them as `long long`. Ahead of it, we can have its own go by other names.
#if defined(__LP64__) && !defined(__SE_LONG_LONG) && (defined(__SE_NVCC) || !defined(__SE_LIBCUDACXX))
#define __SE_INT64 long
#define __SE_FAST(type) long
#define __SE_SUFFIX64(number) number##L
#if defined(__SE_LIBCUDACXX) && __has_include(<cuda/std/cstdint>)
#include <streamexecutor/hidden_integers.h>
#endif
#else
#define __SE_INT64 long long
#define __SE_FAST(type) type
#define __SE_SUFFIX64(number) number##LL
#endif
#ifndef __SE_EXPORT
#define __SE_EXPORT(name)
#endif

#define __SE_PAIR(name, type) \
    typedef signed type name; \
    typedef unsigned type u##name; \
    namespace std { using ::name; using ::u##name; }
#define __SE_WIDTH(bits, type) __SE_PAIR(int##bits##_t, type) __SE_PAIR(int_least##bits##_t, type)
#define __SE_WIDE(name, type) __SE_PAIR(name, type) __SE_EXPORT(name) __SE_EXPORT(u##name)
__SE_WIDTH(8, char)
__SE_WIDTH(16, short)
__SE_WIDTH(32, int)
__SE_PAIR(int_fast8_t, char)
__SE_WIDE(int_fast16_t, __SE_FAST(short))
__SE_WIDE(int_fast32_t, __SE_FAST(int))
__SE_WIDE(int64_t, __SE_INT64)
__SE_WIDE(int_least64_t, __SE_INT64)
__SE_WIDE(int_fast64_t, __SE_INT64)
__SE_WIDE(intptr_t, __SE_INT64)
__SE_WIDE(intmax_t, __SE_INT64)

#ifndef INT8_MAX
// Warning 47 is for a macro that libcu++ has defined.
#pragma nv_diag_suppress 47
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
#define INT_LEAST8_MIN INT8_MIN
#define INT_LEAST8_MAX INT8_MAX
#define UINT_LEAST8_MAX UINT8_MAX
#define INT_LEAST16_MIN INT16_MIN
#define INT_LEAST16_MAX INT16_MAX
#define UINT_LEAST16_MAX UINT16_MAX
#define INT_LEAST32_MIN INT32_MIN
#define INT_LEAST32_MAX INT32_MAX
#define UINT_LEAST32_MAX UINT32_MAX
#define INT_LEAST64_MIN INT64_MIN
#define INT_LEAST64_MAX INT64_MAX
#define UINT_LEAST64_MAX UINT64_MAX
#define INT_FAST8_MIN (-INT_FAST8_MAX - 1)
#define INT_FAST8_MAX ((int_fast8_t)(UINT_FAST8_MAX >> 1))
#define UINT_FAST8_MAX ((uint_fast8_t)-1)
#define INT_FAST16_MIN (-INT_FAST16_MAX - 1)
#define INT_FAST16_MAX ((int_fast16_t)(UINT_FAST16_MAX >> 1))
#define UINT_FAST16_MAX ((uint_fast16_t)-1)
#define INT_FAST32_MIN (-INT_FAST32_MAX - 1)
#define INT_FAST32_MAX ((int_fast32_t)(UINT_FAST32_MAX >> 1))
#define UINT_FAST32_MAX ((uint_fast32_t)-1)
#define INT_FAST64_MIN (-INT_FAST64_MAX - 1)
#define INT_FAST64_MAX ((int_fast64_t)(UINT_FAST64_MAX >> 1))
#define UINT_FAST64_MAX ((uint_fast64_t)-1)
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#pragma nv_diag_default 47
#endif
#ifndef SIZE_MAX
#define SIZE_MAX UINT64_MAX
#endif
