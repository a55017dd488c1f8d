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
#if __cplusplus >= 201703L
enum class byte : unsigned char {};
template <class _Tp> __SE_FUNCTION constexpr _Tp to_integer(byte __b) noexcept { return _Tp(__b); }
#define __SE_OF_BYTES(sign, right) \
    __SE_FUNCTION constexpr byte operator sign(byte __a, right __b) noexcept { \
        return byte((unsigned char)(unsigned(__a) sign unsigned(__b))); \
    } \
    __SE_FUNCTION constexpr byte& operator sign##=(byte& __a, right __b) noexcept { return __a = __a sign __b; }
__SE_OF_BYTES(|, byte) __SE_OF_BYTES(&, byte) __SE_OF_BYTES(^, byte)
__SE_OF_BYTES(<<, unsigned) __SE_OF_BYTES(>>, unsigned)
__SE_FUNCTION constexpr byte operator~(byte __a) noexcept { return __a ^ byte(255); }
#endif
}
