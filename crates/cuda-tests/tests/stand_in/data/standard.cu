// What the standard headers promise. The host's C++ compiler must accept it too, with its own headers.
#include <algorithm>
#include <array>
#include <cassert>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <initializer_list>
#include <limits>
#include <math.h>
#include <new>
#include <numeric>
#include <type_traits>
#include <utility>

#define HOLDS(...) static_assert((__VA_ARGS__), #__VA_ARGS__)
#define SAME(...) HOLDS(std::is_same<__VA_ARGS__>::value)

using namespace std;

HOLDS(sizeof(int8_t) == 1 && sizeof(std::uint16_t) == 2 && sizeof(uint32_t) == 4 && sizeof(int64_t) == 8);
HOLDS(int8_t(-1) < 0 && uintptr_t(-1) == UINTPTR_MAX && size_t(-1) == SIZE_MAX);
SAME(decltype(INT64_MIN), int64_t);
SAME(decltype(UINT64_C(1)), uint64_t);
SAME(decltype(UINT32_MAX), uint32_t);
SAME(decltype(ULONG_MAX), unsigned long);
#if INT64_MAX / INT32_MAX != 4294967298 || UINT64_MAX >> 63 != 1
#error the limits are no use to the preprocessor
#endif

template <class T> using Limits = numeric_limits<T>;
HOLDS(Limits<int8_t>::min() == INT8_MIN && Limits<int8_t>::max() == 127 && Limits<int8_t>::digits == 7);
HOLDS(Limits<uint16_t>::max() == 65535 && Limits<uint16_t>::lowest() == 0 && Limits<uint16_t>::is_modulo);
HOLDS(Limits<const int>::min() == INT_MIN && Limits<int>::digits10 == 9 && Limits<bool>::max());
HOLDS(Limits<int64_t>::lowest() == INT64_MIN && Limits<long>::max() == LONG_MAX && Limits<bool>::digits == 1);
HOLDS(Limits<uint64_t>::max() == ~0ULL && Limits<uint64_t>::digits10 == 19 && !Limits<void*>::is_specialized);
HOLDS(Limits<float>::max() == 0x1.fffffep127f && Limits<float>::min() == 0x1p-126f);
HOLDS(Limits<float>::epsilon() == 0x1p-23f && Limits<float>::denorm_min() == 0x1p-149f);
HOLDS(Limits<double>::lowest() == -0x1.fffffffffffffp1023 && Limits<double>::min() == 0x1p-1022);
HOLDS(Limits<double>::epsilon() == 0x1p-52 && Limits<double>::denorm_min() == 0x1p-1074);
HOLDS(Limits<double>::infinity() > DBL_MAX && -INFINITY < -FLT_MAX && Limits<float>::has_infinity);
HOLDS(Limits<float>::digits == 24 && Limits<double>::max_digits10 == 17 && Limits<double>::min_exponent == -1021);
HOLDS(M_PI == 0x1.921fb54442d18p1 && M_E == 0x1.5bf0a8b145769p1 && M_SQRT2 == 0x1.6a09e667f3bcdp0);
HOLDS(M_LN2 == 0x1.62e42fefa39efp-1 && M_LOG2E == 0x1.71547652b82fep0 && M_LN10 == 0x1.26bb1bbb55516p1);
HOLDS(M_2_SQRTPI == 0x1.20dd750429b6dp0 && M_1_PI == 0x1.45f306dc9c883p-2 && M_LOG10E == 0x1.bcb7b1526e50ep-2);
HOLDS(M_PI_2 * 2 == M_PI && M_PI_4 * 4 == M_PI && M_2_PI == 2 * M_1_PI && M_SQRT1_2 * 2 == M_SQRT2);

SAME(decltype(std::sqrt(2)), double);
SAME(decltype(std::sqrt(2.f)), float);
SAME(decltype(std::pow(2.f, 2.0)), double);
SAME(decltype(std::fmax(1.f, 0)), double);
SAME(decltype(std::fma(1.f, 1.f, 1.f)), float);
SAME(decltype(std::abs(-1.f)), float);
SAME(decltype(std::abs(-1LL)), long long);

struct Base { int a; char b; };
struct Derived : Base {};
enum class Small : uint8_t {};
HOLDS(offsetof(Base, b) == 4 && is_trivially_copyable_v<Base> && is_base_of_v<Base, Derived>);
HOLDS(is_convertible_v<Derived*, Base*> && !is_convertible_v<Base*, Derived*> && is_constructible_v<Base, Base>);
HOLDS(is_integral_v<const bool> && !is_integral_v<Small> && is_floating_point_v<volatile float>);
HOLDS(is_signed_v<float> && is_unsigned_v<bool> && !is_signed_v<Base> && !is_unsigned_v<int*>);
HOLDS(is_pointer_v<int* const> && !is_pointer_v<int[2]> && is_array_v<int[2]> && is_function_v<int()>);
HOLDS(is_const_v<int* const> && !is_const_v<const int*> && is_rvalue_reference_v<int&&> && is_scalar_v<Small>);
HOLDS(extent_v<int[2][3], 1> == 3 && rank_v<int[2][3]> == 2 && alignment_of_v<double> == 8);
HOLDS(conjunction_v<true_type, negation<false_type>> && !disjunction_v<> && is_invocable_v<plus<int>, int, int>);
SAME(underlying_type_t<Small>, unsigned char);
SAME(make_unsigned_t<const long>, const unsigned long);
SAME(make_signed_t<unsigned long long>, long long);
SAME(make_signed_t<Small>, signed char);
SAME(decay_t<const int (&)[3]>, const int*);
SAME(decay_t<const volatile int&&>, int);
SAME(common_type_t<char, long, float>, float);
SAME(conditional_t<false, int, enable_if_t<true>>, void);
SAME(add_lvalue_reference_t<void>, void);
SAME(invoke_result_t<multiplies<>, int, double>, double);
SAME(make_index_sequence<5>, index_sequence<0, 1, 2, 3, 4>);

constexpr array primes{2, 3, 5, 7};
HOLDS(primes.size() == 4 && primes[2] == 5 && primes.back() == 7);
HOLDS(std::min({3, 1, 2}) == 1 && std::max(1.5, 2.5) == 2.5 && std::clamp(9, 0, 4) == 4);
HOLDS(gcd(-12, 18) == 6 && lcm(4, -6) == 12 && lcm(0, 3) == 0 && get<1>(primes) == 3);
HOLDS(to_integer<int>((byte{5} << 1 | byte{1}) & ~byte{2}) == 9 && tuple_size_v<array<int, 3>> == 3);
HOLDS(*max_element(primes.begin(), primes.end()) == 7);
HOLDS(std::max(1, 2, greater<>()) == 1 && make_pair(1, 2) < make_pair(1, 3));

#ifdef __CUDACC__
// Stores one bit for each fact that holds. `v` is 77.
extern "C" __global__ void facts(unsigned* to, unsigned v) {
    unsigned seven = v / 11;
    float x = seven, copied;
    std::memcpy(&copied, &x, sizeof x);
    int a = seven, b = 2;
    std::swap(a, b);
    array<int, 3> three;
    three.fill(seven);
    bool facts[] = {
        std::sqrt(seven * seven) == 7.0,
        std::abs(-x / 2) == 3.5f,
        std::fmin(x, 6.5) == 6.5 && copied == 7,
        std::isnan(x * NAN) && std::isnan(x * Limits<double>::quiet_NaN()) && !std::isnan(seven),
        std::fpclassify(FLT_MIN / x) == FP_SUBNORMAL && isnormal(x) && std::isless(x, 8) && std::isinf(x * HUGE_VALF),
        a == 2 && b == 7 && std::accumulate(three.begin(), three.end(), 0) == 21,
    };
    *to = 0;
    for (bool fact : facts) *to = *to * 2 + fact;
}
#endif
