//! The error function and its complement.

use std::f64::consts::LOG2_E;

use super::super::{Simd, V};
use super::exponential::{exp, ln_2, near_zero};
use super::real::Real;

#[inline(always)]
pub fn erf<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    // From the limit on, the result rounds to 1.
    let size = x.abs().at_most(if F::SINGLE { 4.0 } else { 6.0 });
    let near = size.fma(slope_excess(size * size), size);
    let far = x.like(1.0) - exp(ln_erfc(size - 1.0));
    far.unless(size.lt(x.like(1.0)), near).or(x.sign_bit())
}

/// `erf(x) / x - 1` for `|x| <= 1`, given `x^2`.
#[inline(always)]
fn slope_excess<F: Real, S: Simd>(square: V<F, S>) -> V<F, S> {
    const SINGLE: &[f64] = &[
        0.12837917,
        -0.37612626,
        0.112835854,
        -0.026853811,
        0.0051883277,
        -0.0008010194,
        7.8538644e-5,
    ];
    const DOUBLE: &[f64] = &[
        0.12837916709551256,
        -0.3761263890318352,
        0.11283791670944184,
        -0.026866170643111427,
        0.005223977606118504,
        -0.0008548325929321861,
        0.00012055293577157444,
        -1.492471230652664e-5,
        1.6447131617232896e-6,
        -1.6206314032613041e-7,
        1.3710981296872088e-8,
        -7.779469768502414e-10,
    ];
    square.polynomial(if F::SINGLE { SINGLE } else { DOUBLE })
}

/// `ln(erfc(1 + past_one))`. The fit is weighted by `erfc`, so it serves only for `1 - erfc`.
#[inline(always)]
fn ln_erfc<F: Real, S: Simd>(past_one: V<F, S>) -> V<F, S> {
    const SINGLE: &[f64] =
        &[-1.8496056, -2.6389585, -0.843227, -0.041025843, 0.009025937, -0.0011503947];
    const DOUBLE: &[f64] = &[
        -1.8496055099332485,
        -2.638967514234725,
        -0.8431072563621751,
        -0.04156109796695765,
        0.010033824553354973,
        -0.0019778972377053933,
        0.00023730018800991682,
        2.6341310034347645e-5,
        -2.7286447076003465e-5,
        9.793604449236853e-6,
        -2.2562884911260713e-6,
        2.973594966208462e-7,
        7.815048485192089e-9,
        -1.3829682111323279e-8,
        3.1982006516327865e-9,
        -3.6256611917337226e-10,
        1.740030258175054e-11,
    ];
    past_one.polynomial(if F::SINGLE { SINGLE } else { DOUBLE })
}

#[inline(always)]
pub fn erfc<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    // From the limit on, the result rounds to 0.
    let size = x.abs().at_most(if F::SINGLE { 10.2 } else { 27.3 });
    let (p, (q, n)) = (tail_excess(size), gaussian(size));
    // Multiplying out `(1 + p)(1 + q)` saves rounding each factor.
    let tail = ((p.fma(q, q) + p + 1.0) / size.fma(2.0, 1.0)).scale(n);
    tail.unless(x.lt(V::zero(x)), x.like(2.0) - tail)
}

/// `p` such that `erfc(x) = (1 + p) e^(-x^2) / (1 + 2x)`, for `x >= 0`. It stays in `0.0..0.3`.
#[inline(always)]
fn tail_excess<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    /// `p / t`, in `t - 1/2`.
    const SINGLE: &[f64] = &[
        0.5539568,
        -1.4789696,
        1.6296874,
        -0.6344872,
        -0.46555257,
        0.41523662,
        0.2742203,
        -0.21205547,
        -0.20480834,
    ];
    const DOUBLE: &[f64] = &[
        0.465990237251105,
        -1.4904649418644615,
        3.103967100549885,
        -5.118381333024021,
        7.003512552885528,
        -8.008123665970084,
        7.525960508012974,
        -5.537037032389424,
        2.7808342281725498,
        -0.4089314146547541,
        -0.7340570008089511,
        0.6519632219182574,
        -0.07002883977963673,
        -0.25976134574600257,
        0.15170931895695094,
        0.07129251492742146,
        -0.10310267851877733,
        -0.012674230671214745,
        0.05832047436310232,
        0.0042712605296513955,
        -0.024910073373496835,
        -0.007644004347092569,
    ];
    let (midpoint, coefficients) = if F::SINGLE { (2.0, SINGLE) } else { (4.0, DOUBLE) };
    let t = x / (x + midpoint);
    t * (t - 0.5).polynomial(coefficients)
}

/// `(q, n)` such that `e^(-x^2) = (1 + q) * 2^n`.
///
/// The exponential would magnify the rounding of `x^2`. So the square is that of a short part of
/// `x`, which is exact, and a small rest.
#[inline(always)]
fn gaussian<F: Real, S: Simd>(x: V<F, S>) -> (V<F, S>, V<F, S>) {
    let [high, low] = ln_2::<F>();
    let short = x.nearest_to_product(256.0) * (1.0 / 256.0);
    let n = (x * x).nearest_to_product(-LOG2_E);
    let rest = n.fma(-low, (short - x) * (short + x));
    (near_zero(n.fma(-high, -(short * short)) + rest), n)
}
