// <math.h> and <cmath>. NVRTC declares the functions for `float` and `double`. This adds the
// constants, the names in `std`, and the overloads for integers and for mixed arguments.
#pragma once
#include <streamexecutor/reals.h>
#include <streamexecutor/stddef.h>

#ifndef INFINITY
#define INFINITY (__INFINITY__)
#endif
#ifndef NAN
#define NAN (__NAN__)
#endif
#ifndef HUGE_VAL
#define HUGE_VAL ((double)__INFINITY__)
#define HUGE_VALF (__INFINITY__)
#endif
#ifndef FP_NAN
#define FP_NAN 0
#define FP_INFINITE 1
#define FP_ZERO 2
#define FP_SUBNORMAL 3
#define FP_NORMAL 4
#endif
#define MAXFLOAT __FLT_MAX__
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.434294481903251827651
#define M_LN2 0.693147180559945309417
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_PI_4 0.785398163397448309616
#define M_1_PI 0.318309886183790671538
#define M_2_PI 0.636619772367581343076
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.707106781186547524401
#define M_Ef ((float)M_E)
#define M_LOG2Ef ((float)M_LOG2E)
#define M_LOG10Ef ((float)M_LOG10E)
#define M_LN2f ((float)M_LN2)
#define M_LN10f ((float)M_LN10)
#define M_PIf ((float)M_PI)
#define M_PI_2f ((float)M_PI_2)
#define M_PI_4f ((float)M_PI_4)
#define M_1_PIf ((float)M_1_PI)
#define M_2_PIf ((float)M_2_PI)
#define M_2_SQRTPIf ((float)M_2_SQRTPI)
#define M_SQRT2f ((float)M_SQRT2)
#define M_SQRT1_2f ((float)M_SQRT1_2)

// What an argument is computed as. Only built-in numbers have it.
template <class _Tp> struct __se_real {};
template <> struct __se_real<float> { typedef float __type; };
template <> struct __se_real<double> { typedef double __type; };
#define __SE_INTEGER(type) \
    template <> struct __se_real<type> { typedef double __type; typedef double __widened; };
#define __SE_INTEGERS(type) __SE_INTEGER(signed type) __SE_INTEGER(unsigned type)
__SE_INTEGER(bool) __SE_INTEGER(char) __SE_INTEGERS(char) __SE_INTEGERS(short)
__SE_INTEGERS(int) __SE_INTEGERS(long) __SE_INTEGERS(long long)
#define __SE_REAL(type) typename __se_real<type>::__type()

#define __SE_NAMED(name) namespace std { using ::name; using ::name##f; }
#define __SE_OF_INTEGER(name, result) \
    template <class _Tp, class _Real = typename __se_real<_Tp>::__widened> \
    __SE_FUNCTION result name(_Tp __x) { return name(_Real(__x)); }
#define __SE_UNARY(name) __SE_OF_INTEGER(name, double) __SE_NAMED(name)
#define __SE_BINARY(name) \
    template <class _Tp, class _Up, class _Real = decltype(__SE_REAL(_Tp) + __SE_REAL(_Up))> \
    __SE_FUNCTION _Real name(_Tp __x, _Up __y) { return name(_Real(__x), _Real(__y)); } \
    __SE_NAMED(name)
#define __SE_TEST(name) __SE_OF_INTEGER(name, bool) namespace std { using ::name; }

__SE_UNARY(acos) __SE_UNARY(acosh) __SE_UNARY(asin) __SE_UNARY(asinh) __SE_UNARY(atan)
__SE_UNARY(atanh) __SE_UNARY(cbrt) __SE_UNARY(ceil) __SE_UNARY(cos) __SE_UNARY(cosh)
__SE_UNARY(erf) __SE_UNARY(erfc) __SE_UNARY(exp) __SE_UNARY(exp2) __SE_UNARY(expm1)
__SE_UNARY(fabs) __SE_UNARY(floor) __SE_UNARY(lgamma) __SE_UNARY(log) __SE_UNARY(log10)
__SE_UNARY(log1p) __SE_UNARY(log2) __SE_UNARY(logb) __SE_UNARY(nearbyint) __SE_UNARY(rint)
__SE_UNARY(round) __SE_UNARY(sin) __SE_UNARY(sinh) __SE_UNARY(sqrt) __SE_UNARY(tan)
__SE_UNARY(tanh) __SE_UNARY(tgamma) __SE_UNARY(trunc)
__SE_BINARY(atan2) __SE_BINARY(copysign) __SE_BINARY(fdim) __SE_BINARY(fmax) __SE_BINARY(fmin)
__SE_BINARY(fmod) __SE_BINARY(hypot) __SE_BINARY(nextafter) __SE_BINARY(pow) __SE_BINARY(remainder)
__SE_TEST(isfinite) __SE_TEST(isinf) __SE_TEST(isnan) __SE_TEST(signbit)

template <class _Tp, class _Up, class _Vp,
          class _Real = decltype(__SE_REAL(_Tp) + __SE_REAL(_Up) + __SE_REAL(_Vp))>
__SE_FUNCTION _Real fma(_Tp __x, _Up __y, _Vp __z) { return fma(_Real(__x), _Real(__y), _Real(__z)); }

__SE_OF_INTEGER(lround, long) __SE_OF_INTEGER(llround, long long) __SE_OF_INTEGER(lrint, long)
#define __SE_SCALING(name) \
    template <class _Tp, class _Real = typename __se_real<_Tp>::__widened> \
    __SE_FUNCTION double name(_Tp __x, int __exponent) { return name(_Real(__x), __exponent); }
__SE_SCALING(ldexp) __SE_SCALING(scalbn)

template <class _Tp, class _Real = typename __se_real<_Tp>::__type>
__SE_FUNCTION int fpclassify(_Tp __x) {
    _Real __size = fabs(_Real(__x)), __least = sizeof(_Real) == 4 ? __FLT_MIN__ : __DBL_MIN__;
    return isnan(__size) ? FP_NAN : isinf(__size) ? FP_INFINITE : __size == 0 ? FP_ZERO
        : __size < __least ? FP_SUBNORMAL : FP_NORMAL;
}
template <class _Tp, class = typename __se_real<_Tp>::__type>
__SE_FUNCTION bool isnormal(_Tp __x) { return fpclassify(__x) == FP_NORMAL; }
#define __SE_QUIET(name, ...) \
    template <class _Tp, class _Up, class = decltype(__SE_REAL(_Tp) + __SE_REAL(_Up))> \
    __SE_FUNCTION bool name(_Tp __x, _Up __y) { return __VA_ARGS__; } \
    namespace std { using ::name; }
__SE_QUIET(isgreater, __x > __y) __SE_QUIET(isgreaterequal, __x >= __y)
__SE_QUIET(isless, __x < __y) __SE_QUIET(islessequal, __x <= __y)
__SE_QUIET(isunordered, __x != __x || __y != __y)

__SE_NAMED(fma) __SE_NAMED(frexp) __SE_NAMED(ilogb) __SE_NAMED(ldexp) __SE_NAMED(llrint)
__SE_NAMED(llround) __SE_NAMED(lrint) __SE_NAMED(lround) __SE_NAMED(modf) __SE_NAMED(nan)
__SE_NAMED(remquo) __SE_NAMED(scalbln) __SE_NAMED(scalbn)

typedef float float_t;
typedef double double_t;
namespace std {
using ::abs;
using ::double_t;
using ::float_t;
using ::fpclassify;
using ::isnormal;

#if __cplusplus >= 202002L
template <class _Tp, class = typename __se_real<_Tp>::__type>
__SE_FUNCTION constexpr _Tp lerp(_Tp __a, _Tp __b, _Tp __t) {
    bool __straddle = (__a <= 0 && __b >= 0) || (__a >= 0 && __b <= 0);
    return __straddle ? __t * __b + (1 - __t) * __a : __t == 1 ? __b : __a + __t * (__b - __a);
}
#endif
}
