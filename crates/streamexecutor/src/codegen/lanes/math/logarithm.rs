//! Logarithms.

use std::f64::consts::{LN_2, LOG2_E, LOG10_2, LOG10_E};

use super::super::{Simd, V};
use super::real::Real;

/// `ln(m)` for `m` in `0.75..1.5`.
#[inline(always)]
fn near_one<F: Real, S: Simd>(m: V<F, S>) -> V<F, S> {
    const SINGLE: &[f64] = &[
        -0.5000006,
        0.3333355,
        -0.24993442,
        0.19977078,
        -0.1682281,
        0.14983915,
        -0.12067376,
        0.054132607,
    ];
    const DOUBLE: &[f64] = &[
        0.6666666666667271,
        0.3999999999616176,
        0.285714293952755,
        0.22222138502677927,
        0.18186356025678507,
        0.1525018941238328,
        0.1536818484722687,
    ];
    let f = m - 1.0;
    if F::SINGLE {
        (f * f).fma(f.polynomial(SINGLE), f)
    } else {
        // The logarithm is 2 atanh(s), and 2s = f - sf keeps the division out of the leading term.
        let s = f / (m + 1.0);
        let z = s * s;
        s.fma(z.fma(z.polynomial(DOUBLE), -f), f)
    }
}

#[inline(always)]
pub fn ln<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let (m, e) = x.split();
    e.fma(LN_2, near_one(m))
}

#[inline(always)]
pub fn log2<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let (m, e) = x.split();
    near_one(m).fma(LOG2_E, e)
}

#[inline(always)]
pub fn log10<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let (m, e) = x.split();
    e.fma(LOG10_2, near_one(m) * LOG10_E)
}

#[inline(always)]
pub fn ln_1p<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let sum = x + 1.0;
    // What the sum rounded away, times the logarithm's slope. It is NaN at both poles.
    let correction = (x - (sum - 1.0)) / sum;
    (ln(sum) + correction.unless(correction.is_number().not(), 0.0)).or(x.sign_bit())
}
