//! The circular functions and their inverses.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::super::{M, Simd, V, scalar, system};
use super::real::Real;

/// An angle's magnitude, as a whole number of right angles and a rest of at most half of one.
struct Reduced<F: Real, S: Simd> {
    /// The number of right angles, in the lowest bits.
    quadrant: V<F::Bits, S>,
    /// Of the rest.
    sin: V<F, S>,
    /// Of the rest.
    cos: V<F, S>,
}

impl<F: Real, S: Simd> Reduced<F, S> {
    /// The largest angle that [`Self::new`] is accurate for.
    const LIMIT: f64 = if F::SINGLE { 262_144.0 } else { 1_048_576.0 };

    #[inline(always)]
    fn new(x: V<F, S>) -> Self {
        /// A right angle in parts. This one relies on fused multiplication.
        const RIGHT_SINGLE: &[f64] = &[FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
        /// These have 33 bits, so their products with a 20-bit number are exact.
        const RIGHT_DOUBLE: &[f64] = &[
            1.5707963267341256,
            6.077100506303966e-11,
            2.0222662487111665e-21,
            8.4784276603689e-32,
        ];
        const SIN_SINGLE: &[f64] = &[-0.16666654, 0.008332071, -0.00019503069];
        const SIN_DOUBLE: &[f64] = &[
            -0.1666666666666663,
            0.008333333333322104,
            -0.00019841269829578228,
            2.7557313617308724e-6,
            -2.5050747102257115e-8,
            1.589619065524892e-10,
        ];
        const COS_SINGLE: &[f64] = &[1.0, -0.5, 0.041666616, -0.001388651, 2.43677e-5];
        const COS_DOUBLE: &[f64] = &[
            1.0,
            -0.5,
            0.04166666666666647,
            -0.0013888888888861967,
            2.4801587284077416e-5,
            -2.7557313112791336e-7,
            2.0875581550720796e-9,
            -1.135325250706395e-11,
        ];
        let size = x.abs();
        let rounded = size.fma(FRAC_2_PI, F::ROUNDER);
        let n = rounded - F::ROUNDER;
        let rest = if const { F::SINGLE && !S::FMA } {
            subtract_multiple(size.cast::<f64>(), n.cast(), &RIGHT_DOUBLE[..3]).cast()
        } else {
            subtract_multiple(size, n, if F::SINGLE { RIGHT_SINGLE } else { RIGHT_DOUBLE })
        };
        let z = rest * rest;
        Self {
            quadrant: rounded.to_bits(),
            sin: (rest * z)
                .fma(z.polynomial(if F::SINGLE { SIN_SINGLE } else { SIN_DOUBLE }), rest),
            cos: z.polynomial(if F::SINGLE { COS_SINGLE } else { COS_DOUBLE }),
        }
    }

    #[inline(always)]
    fn is_odd(&self) -> M<S> {
        self.quadrant.and(self.quadrant.like(1)).ne(V::zero(self.sin))
    }

    /// The sine of the whole angle.
    #[inline(always)]
    fn sine(&self) -> V<F, S> {
        let second_half = self.quadrant.shl(self.quadrant.like(-2)).retype::<F>().sign_bit();
        self.sin.unless(self.is_odd(), self.cos).xor(second_half)
    }

    /// Mends the lanes of `result` whose angle was too large.
    #[inline(always)]
    fn or_exact(x: V<F, S>, result: V<F, S>, exact: fn(f64) -> f64) -> V<F, S> {
        let large = x.abs().gt(x.like(Self::LIMIT));
        if large.any() {
            std::hint::cold_path();
            return result
                .unless(large, x.map(|angle| scalar::cast::<_, F>(exact(scalar::cast(angle)))));
        }
        result
    }
}

/// `x - n * sum(parts)`, largest part first.
#[inline(always)]
fn subtract_multiple<F: Real, S: Simd>(mut x: V<F, S>, n: V<F, S>, parts: &[f64]) -> V<F, S> {
    for part in parts {
        x = n.fma(-part, x);
    }
    x
}

#[inline(always)]
pub fn sin<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    Reduced::or_exact(x, Reduced::new(x).sine().xor(x.sign_bit()), system::sin)
}

#[inline(always)]
pub fn cos<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let mut angle = Reduced::new(x);
    angle.quadrant = angle.quadrant.add(angle.quadrant.like(1));
    Reduced::or_exact(x, angle.sine(), system::cos)
}

#[inline(always)]
pub fn tan<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let angle = Reduced::new(x);
    let odd = angle.is_odd();
    let ratio = angle.sin.unless(odd, -angle.cos) / angle.cos.unless(odd, angle.sin);
    Reduced::or_exact(x, ratio.xor(x.sign_bit()), system::tan)
}

/// `asin(|x|)` up to a half. In the lanes above that, which the mask names, `acos(|x|)`.
#[inline(always)]
fn inverse_sine_or_cosine<F: Real, S: Simd>(x: V<F, S>) -> (V<F, S>, M<S>) {
    const SINGLE: &[f64] = &[0.16666754, 0.074952416, 0.04547711, 0.024147557, 0.04221863];
    const DOUBLE: &[f64] = &[
        0.16666666666666669,
        0.07499999999998433,
        0.04464285714635543,
        0.030381944138531247,
        0.02237217294214989,
        0.017352392720869973,
        0.013971212973552933,
        0.011479177415184906,
        0.01032281435018578,
        0.005457506718640358,
        0.01740087944269402,
        -0.014851887071247204,
        0.028757851367421566,
    ];
    let size = x.abs();
    let steep = size.gt(x.like(0.5));
    let z = (size * size).unless(steep, size.fma(-0.5, 0.5));
    let sine = size.unless(steep, z.sqrt() * 2.0);
    ((sine * z).fma(z.polynomial(if F::SINGLE { SINGLE } else { DOUBLE }), sine), steep)
}

#[inline(always)]
pub fn asin<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let (angle, steep) = inverse_sine_or_cosine(x);
    angle.unless(steep, -angle + FRAC_PI_2).or(x.sign_bit())
}

#[inline(always)]
pub fn acos<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    let (angle, steep) = inverse_sine_or_cosine(x);
    let angle = angle.xor(x.sign_bit());
    (-angle + FRAC_PI_2).unless(steep, angle.unless(x.is_sign_negative(), angle + PI))
}

#[inline(always)]
pub fn atan<F: Real, S: Simd>(x: V<F, S>) -> V<F, S> {
    atan2(x, x.like(1.0))
}

#[inline(always)]
pub fn atan2<F: Real, S: Simd>(y: V<F, S>, x: V<F, S>) -> V<F, S> {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise.gt(run);
    let angle = shallow_angle(rise.unless(steep, run), run.unless(steep, rise));
    let angle = angle.unless(steep, -angle + FRAC_PI_2);
    angle.unless(x.is_sign_negative(), -angle + PI).or(y.sign_bit())
}

/// `atan(rise / run)` for `0 <= rise <= run`. Two infinities lie on the diagonal, and two zeros on the axis.
#[inline(always)]
fn shallow_angle<F: Real, S: Simd>(rise: V<F, S>, run: V<F, S>) -> V<F, S> {
    const SINGLE: &[f64] = &[
        -0.33333153,
        0.19993773,
        -0.14211057,
        0.1066601,
        -0.07552226,
        0.043212004,
        -0.016368022,
        0.0029207168,
    ];
    /// Up to an eighth of a half turn.
    const DOUBLE: &[f64] = &[
        -0.3333333333333333,
        0.19999999999995513,
        -0.1428571428466518,
        0.11111111015146714,
        -0.0909090457366906,
        0.07692183087342026,
        -0.06664509989818045,
        0.058581362519061465,
        -0.05085383488842831,
        0.03922974453661223,
        -0.019174543572021332,
    ];
    let (are_equal, diagonal) = (rise.eq(run), run.like(1.0).unless(run.equals(0.0), 0.0));
    if F::SINGLE {
        let slope = (rise / run).unless(are_equal, diagonal);
        let z = slope * slope;
        return (slope * z).fma(z.polynomial(SINGLE), slope);
    }
    // Their sum must not overflow, nor the comparison be made among subnormals.
    let scale = run.like((1_u64 << 60) as f64).unless(run.gt(run.like(1e200)), 0.5);
    let (rise, run) =
        ((rise * scale).unless(are_equal, diagonal), (run * scale).unless(are_equal, 1.0));
    // Nearer to the diagonal than to the axis, the angle is measured from there.
    let turned = rise.gt(run * (SQRT_2 - 1.0));
    let slope = rise.unless(turned, rise - run) / run.unless(turned, rise + run);
    let z = slope * slope;
    let angle = (slope * z).fma(z.polynomial(DOUBLE), slope);
    angle.unless(turned, angle + FRAC_PI_4)
}
