//! Powers and roots.

use std::f64::consts::{LN_2, LOG2_E};

use super::super::{Simd, V, system};
use super::exponential::{curvature, exp2, ln_2, near_zero, range};
use super::logarithm::log2;
use super::real::Real;

#[inline(always)]
pub fn cbrt<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let size = x.abs();
    let guess = exp2(log2(size) * (1.0 / 3.0));
    let newton = (size / (guess * guess) - guess).fma(1.0 / 3.0, guess);
    newton.unless(newton.is_number().not(), size).or(x.sign_bit())
}

#[inline(always)]
pub fn hypot<F: Real, S: Simd>(x: V<F, S>, y: V<F, S>) -> V<F, S> {
    let (mut a, mut b) = (x.cast::<f64>(), y.cast::<f64>());
    let mut shift = V::zero(a);
    if !F::SINGLE {
        // The squares must neither overflow nor vanish.
        let size = a.abs() + b.abs();
        shift = shift.unless(size.gt(a.like(1e150)), 600.0).unless(size.lt(a.like(1e-140)), -600.0);
        (a, b) = (a * (-shift).power_of_two(), b * (-shift).power_of_two());
    }
    let infinite = x.abs().equals(f64::INFINITY).or(y.abs().equals(f64::INFINITY));
    (a.fma(a, b * b).sqrt() * shift.power_of_two()).cast::<F>().unless(infinite, f64::INFINITY)
}

#[inline(always)]
pub fn powf<F: Real, S: Simd>(x: V<F, S>, y: V<F, S>) -> V<F, S> {
    let size = x.abs();
    let power: V<F, S> = if F::SINGLE {
        single_power(size.cast(), y.cast()).cast()
    } else if S::FMA {
        double_power(size.cast(), y.cast()).cast()
    } else {
        return x.cast::<f64>().zip(y.cast(), system::pow).cast();
    };
    let power = power.unless(y.equals(0.0).or(size.equals(1.0)), 1.0);
    if !x.is_sign_negative().any() {
        return power;
    }
    let (whole, half) = (y.trunc().eq(y), y * 0.5);
    let odd = whole.and(half.trunc().ne(half));
    let undefined = x.lt(V::zero(x)).and(size.lt(x.like(f64::INFINITY))).and_not(whole);
    power.unless(odd, power.or(x.sign_bit())).unless(undefined, f64::NAN)
}

#[inline(always)]
fn single_power<S: Simd>(size: V<f32, S>, y: V<f32, S>) -> V<f32, S> {
    /// `log2((1 + s) / (1 - s)) / s`, in `s^2`.
    const LOG2: &[f64] = &[
        2.8853900818360882,
        0.961796621720304,
        0.5770923467290031,
        0.41120628471518356,
        0.3483928635973453,
    ];
    let (m, e) = size.split();
    // The exponent needs the digits of its whole part on top of those of an `f32`.
    let m = m.cast::<f64>();
    let s = (m - 1.0) / (m + 1.0);
    let exponent = s.fma((s * s).polynomial(LOG2), e.cast::<f64>()) * y.cast::<f64>();
    let exponent = exponent.at_least(-160.0).at_most(160.0);
    let n = exponent.nearest_to_product(1.0);
    (near_zero(((exponent - n) * LN_2).cast::<f32>()) + 1.0).scale(n.cast())
}

/// Carries beside each number, as its `_rest`, what rounding took from it. That needs fused multiplies.
#[inline(always)]
fn double_power<S: Simd>(size: V<f64, S>, y: V<f64, S>) -> V<f64, S> {
    let ([high, low], limit) = (ln_2::<f64>(), range::<f64>());
    let (m, e) = size.split();
    let (log_m, log_m_rest) = long_ln(m);
    let (rough, rough_rest) = exact_sum(e * high, log_m);
    let (log, log_rest) = exact_sum(rough, e.fma(low, rough_rest + log_m_rest));
    // Far out, and at the poles, the rests are not numbers and do not matter.
    let is_far = (y * rough).abs().gt(y.like(limit + 1.0));
    let exponent = (y * log).unless(is_far, (y * rough).at_least(-limit).at_most(limit));
    let exponent_rest = y.fma(log_rest, y.fma(log, -exponent)).unless(is_far, 0.0);
    let n = exponent.nearest_to_product(LOG2_E);
    let (r, r_rest) = exact_sum(n.fma(-high, exponent), n.fma(-low, exponent_rest));
    let (line, line_rest) = exact_sum(y.like(1.0), r);
    (line + (r * r).fma(curvature(r), r_rest.fma(line, line_rest))).scale(n)
}

/// `ln(m)` for `m` in `0.75..1.5`, as two parts that are right to some 64 bits together.
#[inline(always)]
fn long_ln<S: Simd>(m: V<f64, S>) -> (V<f64, S>, V<f64, S>) {
    /// What follows `2s + 2s^3 / 3` in `2 atanh(s)`, over `s^5`, in `s^2`.
    const TAIL: &[f64] = &[
        0.39999999999999997,
        0.28571428571435636,
        0.22222222218517385,
        0.18181818920691084,
        0.15384543159505473,
        0.13337155343891088,
        0.11653325572378419,
        0.1219181334216037,
    ];
    const TWO_THIRDS: [f64; 2] = [2.0 / 3.0, 3.700743415417188e-17];
    let (f, (sum, sum_rest)) = (m - 1.0, exact_sum(m.like(1.0), m));
    let inverse = m.like(1.0) / sum;
    let s = f * inverse;
    let s_rest = (-s).fma(sum_rest, (-s).fma(sum, f)) * inverse;
    let (square, square_rest) = exact_product(s, s);
    let (cube, cube_rest) = exact_product(square, s);
    let cube_rest = (square * 3.0).fma(s_rest, square_rest.fma(s, cube_rest));
    let (term, term_rest) = exact_product(cube, m.like(TWO_THIRDS[0]));
    let tail = square.fma(square.polynomial(TAIL), TWO_THIRDS[1]);
    let (log, log_rest) = exact_sum(s + s, term);
    let rests = cube_rest.fma(TWO_THIRDS[0], s_rest.fma(2.0, term_rest + log_rest));
    (log, cube.fma(tail, rests))
}

/// The sum, and what it rounded away. `large` is zero, or has the greater exponent or an equal one.
#[inline(always)]
fn exact_sum<S: Simd>(large: V<f64, S>, small: V<f64, S>) -> (V<f64, S>, V<f64, S>) {
    let sum = large + small;
    (sum, (large - sum) + small)
}

#[inline(always)]
fn exact_product<S: Simd>(a: V<f64, S>, b: V<f64, S>) -> (V<f64, S>, V<f64, S>) {
    let product = a * b;
    (product, a.fma(b, -product))
}
