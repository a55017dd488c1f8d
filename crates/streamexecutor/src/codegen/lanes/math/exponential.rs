//! Exponentials and the hyperbolic functions.

use std::f64::consts::{LN_2, LOG2_E};

use super::super::{Simd, V};
use super::real::Real;

/// `e^r - 1` for `|r| <= ln(2) / 2`.
#[inline(always)]
pub fn near_zero<F: Real, S: Simd>(r: V<F, S>) -> V<F, S> {
    (r * r).fma(curvature(r), r)
}

/// `(e^r - 1 - r) / r^2` for the same.
#[inline(always)]
pub fn curvature<F: Real, S: Simd>(r: V<F, S>) -> V<F, S> {
    const SINGLE: &[f64] = &[0.49999997, 0.16666542, 0.041667204, 0.008366692, 0.0013882497];
    const DOUBLE: &[f64] = &[
        0.5000000000000006,
        0.16666666666666588,
        0.0416666666665749,
        0.008333333333390733,
        0.0013888888932226283,
        0.0001984126971709151,
        2.480150442763331e-5,
        2.755740846184738e-6,
        2.7626391715502453e-7,
        2.5053783101462455e-8,
    ];
    r.polynomial(if F::SINGLE { SINGLE } else { DOUBLE })
}

/// `ln(2)` in two parts. The first is short enough for its product with an exponent to be exact.
pub const fn ln_2<F: Real>() -> [f64; 2] {
    if F::SINGLE {
        [0.69314575, 1.4286068e-6]
    } else {
        [0.6931471805601177, -1.7239444525614835e-13]
    }
}

/// `(q, n)` such that `e^x = (1 + q) * 2^n`.
#[inline(always)]
fn reduce<F: Real, S: Simd>(x: V<F, S>) -> (V<F, S>, V<F, S>) {
    let [high, low] = ln_2::<F>();
    let n = x.nearest_to_product(LOG2_E);
    (near_zero(n.fma(-low, n.fma(-high, x))), n)
}

/// Past this, `e^x` overflows and `e^-x` is zero.
pub const fn range<F: Real>() -> f64 {
    if F::SINGLE { 104.0 } else { 746.0 }
}

/// Past this, `e^-x` is lost beside 1.
const NEGLIGIBLE: f64 = 40.0;

#[inline(always)]
pub fn exp<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let (q, n) = reduce(x.at_least(-range::<F>()).at_most(range::<F>()));
    (q + 1.0).scale(n)
}

#[inline(always)]
pub fn exp2<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let x = x.at_least(-LOG2_E * range::<F>()).at_most(LOG2_E * range::<F>());
    let n = x.nearest_to_product(1.0);
    (near_zero((x - n) * LN_2) + 1.0).scale(n)
}

/// `(e^x - 1) * 2^shift`, which may be finite where `e^x` is not.
#[inline(always)]
fn scaled_exp_m1<F: Real, S: Simd>(x: V<F, S>, shift: f64) -> V<F, S> {
    let (q, n) = reduce(x.at_least(-NEGLIGIBLE).at_most(range::<F>()));
    let one = (-n.at_most(64.0)).power_of_two();
    (q - (one - 1.0)).scale(n + shift)
}

#[inline(always)]
pub fn exp_m1<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    scaled_exp_m1(x, 0.0).or(x.sign_bit())
}

#[inline(always)]
pub fn sinh<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let half = scaled_exp_m1(x.abs(), -1.0);
    let finite = half.at_most(1e30);
    (finite / (finite + 0.5)).fma(0.5, half).or(x.sign_bit())
}

#[inline(always)]
pub fn cosh<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let (q, n) = reduce(x.abs().at_most(range::<F>()));
    let half = (q + 1.0).scale(n - 1.0);
    half + x.like(0.25) / half
}

#[inline(always)]
pub fn tanh<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let (q, n) = reduce((x + x).abs().at_most(NEGLIGIBLE));
    let power = n.power_of_two();
    let exp_m1 = q.fma(power, power - 1.0);
    (exp_m1 / (exp_m1 + 2.0)).or(x.sign_bit())
}
