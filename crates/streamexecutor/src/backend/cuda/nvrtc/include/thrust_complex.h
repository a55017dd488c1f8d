// <thrust/complex.h>, as the standard's. Thrust's own needs the host's streams.
#pragma once
#include <streamexecutor/complex>

namespace thrust {
using std::abs; using std::acos; using std::acosh; using std::arg; using std::asin; using std::asinh;
using std::atan; using std::atanh; using std::complex; using std::conj; using std::cos; using std::cosh;
using std::exp; using std::log; using std::log10; using std::norm; using std::polar; using std::pow;
using std::proj; using std::sin; using std::sinh; using std::sqrt; using std::tan; using std::tanh;
}

// Thrust also computes with a real number of another type, in the type that the two have in common.
#define __SE_MIXED(sign, left, right, x, y) \
    template <class _Tp, class _Up, class = typename __se_real<_Up>::__type, \
              class = typename ::std::enable_if<!::std::is_same<_Tp, _Up>::value>::type, \
              class _Real = decltype(_Tp() + _Up())> \
    __SE_FUNCTION complex<_Real> operator sign(left, right) { return x sign y; }
#define __SE_BOTH_SIDES(sign) \
    __SE_MIXED(sign, const complex<_Tp>& __z, _Up __x, complex<_Real>(__z), _Real(__x)) \
    __SE_MIXED(sign, _Up __x, const complex<_Tp>& __z, _Real(__x), complex<_Real>(__z))
namespace cuda { namespace std {
__SE_BOTH_SIDES(+) __SE_BOTH_SIDES(-) __SE_BOTH_SIDES(*) __SE_BOTH_SIDES(/)
}}
