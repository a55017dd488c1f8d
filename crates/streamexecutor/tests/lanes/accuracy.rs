//! The error bounds of the transcendental functions.
//!
//! `f32` is measured against std's `f64`, and `f64` against std, which has an error of its own.
//! The `libm` crate stands in for std where that has no stable function.
//! `STREAMEXECUTOR_SAMPLES` sets the number of random arguments of each kind, for a longer run.

#![allow(unstable_name_collisions, reason = "`erf` and `erfc` are those of `Float`")]

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use streamexecutor::Float;
use streamexecutor::codegen::lanes::{Simd, V, scalar};

use crate::{Random, Sample, Supported, lanes_of, on_each_isa};

/// The error in units of the last place. Infinite for a wrong special value or sign.
fn ulps<F: Sample>(got: F, exact: f64) -> f64 {
    let (got, rounded) = (scalar::cast::<F, f64>(got), scalar::cast::<F, f64>(scalar::cast(exact)));
    if !got.is_finite() || !rounded.is_finite() || exact == 0.0 {
        return if got.same(rounded) { 0.0 } else { f64::INFINITY };
    }
    let (epsilon, least) = match size_of::<F>() {
        4 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        _ => (f64::EPSILON, f64::MIN_POSITIVE),
    };
    let binade = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits()).max(least);
    if got.signum() == exact.signum() {
        (got - exact).abs() / (binade * epsilon)
    } else {
        f64::INFINITY
    }
}

/// Pairs of edge values, then random arguments from the ranges where the functions are hard.
fn arguments<F: Sample>() -> (Vec<F>, Vec<F>) {
    let samples = std::env::var("STREAMEXECUTOR_SAMPLES").map_or(400, |text| text.parse().unwrap());
    let mut specials = F::edges();
    // This drops the signalling NaNs too, on which maths libraries disagree.
    specials.retain(|&x| matches!(scalar::cast::<F, f64>(x).abs(), ..2.6 | 1e15..));
    specials.extend([3.0, -3.0, 2.0, -2.0, f64::NAN].map(scalar::cast::<f64, F>));
    let mut xs: Vec<F> = specials.iter().flat_map(|&x| vec![x; specials.len()]).collect();
    let mut ys = specials.repeat(specials.len());
    let mut random = Random(11);
    for _ in 0..samples {
        let (unit, any) = (random.signed_unit(), scalar::cast(random.bits::<F>()));
        let near_axis = (unit * 7e5 * random.signed_unit().powi(4)).round() * FRAC_PI_2;
        let scaled =
            [0.01, 1.0, 4.0, 20.0, 110.0, 750.0, 2e6].map(|range| range * random.signed_unit());
        for x in scaled.into_iter().chain([any, 1.0 + unit / 64.0, near_axis, 88.0 + 2.0 * unit]) {
            // The second and third kinds give `powf` results all over its ranges.
            let y = [
                random.signed_unit() * 4.0,
                random.signed_unit() * 150.0 / x.abs().log2(),
                random.signed_unit() * 1100.0 / x.abs().log2(),
                x * random.signed_unit() * 3.0,
                (unit * 9.0).round(),
            ];
            xs.push(scalar::cast(x));
            ys.push(scalar::cast(y[random.next() as usize % y.len()]));
        }
    }
    (xs, ys)
}

type Function<F, S> = fn(V<F, S>, V<F, S>) -> V<F, S>;

/// The greatest error, and the arguments that give it.
fn worst<F: Sample, S: Simd>(
    isa: Supported<S>,
    (xs, ys): &(Vec<F>, Vec<F>),
    function: Function<F, S>,
    reference: fn(f64, f64) -> f64,
) -> (f64, F, F) {
    let mut worst = (0.0, xs[0], ys[0]);
    for (xs, ys) in xs.chunks(S::LANES).zip(ys.chunks(S::LANES)) {
        let results = lanes_of(function(isa.vector(xs), isa.vector(ys)));
        for ((&x, &y), got) in xs.iter().zip(ys).zip(results) {
            let error = ulps(got, reference(scalar::cast(x), scalar::cast(y)));
            if error > worst.0 {
                worst = (error, x, y);
            }
        }
    }
    worst
}

/// Checks functions against their bounds, and prints what it measured.
macro_rules! bounds {
    ($ty:ident: $($name:ident($($y:ident)?) $bound:literal,)*) => {{
        fn run<S: Simd>(
            isa: Supported<S>,
            arguments: &(Vec<$ty>, Vec<$ty>),
            failures: &mut Vec<String>,
        ) {$(
            let (error, x, y) = worst(
                isa,
                arguments,
                |x, _y| x.$name($({ let $y = _y; $y })?),
                |x, _y| x.$name($({ let $y = _y; $y })?),
            );
            let (name, lanes) = (concat!(stringify!($ty), "::", stringify!($name)), S::LANES);
            let report = format!("{name} in {lanes} lanes: {error:.2} ulp at {x:e}, {y:e}");
            println!("{report}");
            if error > $bound {
                failures.push(report);
            }
        )*}
        let (arguments, mut failures) = (arguments(), Vec::new());
        on_each_isa!(run(&arguments, &mut failures));
        assert!(failures.is_empty(), "{failures:#?}");
    }};
}

#[test]
fn f32_functions_keep_their_bounds() {
    bounds! { f32:
        exp() 2.0, exp2() 2.0, exp_m1() 3.0, sinh() 3.0, cosh() 3.0, tanh() 3.0,
        ln() 2.0, log2() 3.0, log10() 3.0, ln_1p() 2.0, cbrt() 2.0, powf(y) 2.0,
        sin() 2.0, cos() 2.0, tan() 4.0,
        asin() 3.0, acos() 2.0, atan() 3.0, atan2(y) 3.0, hypot(y) 1.0,
        erf() 2.0, erfc() 4.0,
    }
}

#[test]
fn f64_functions_keep_their_bounds() {
    bounds! { f64:
        exp() 2.0, exp2() 2.0, exp_m1() 3.0, sinh() 4.0, cosh() 3.0, tanh() 4.0,
        ln() 2.0, log2() 3.0, log10() 3.0, ln_1p() 2.0, cbrt() 2.0, powf(y) 4.0,
        sin() 2.0, cos() 2.0, tan() 4.0,
        asin() 3.0, acos() 2.0, atan() 3.0, atan2(y) 3.0, hypot(y) 2.0,
        erf() 2.0, erfc() 5.0,
    }
}

#[test]
fn round_arguments_give_round_results() {
    fn run<S: Simd>(isa: Supported<S>) {
        let [zero, one, three, eight] = [0.0_f32, 1.0, 3.0, 8.0].map(|x| isa.vector(&[x]));
        let results =
            [zero.exp(), zero.cos(), zero.cosh(), one.ln(), one.acos(), three.exp2(), eight.log2()];
        assert_eq!(results.map(V::first), [1.0, 1.0, 1.0, 0.0, 0.0, 8.0, 3.0]);
        assert_eq!(
            [eight.powf(three), eight.cbrt(), eight.mul(eight).tanh()].map(V::first),
            [512.0, 2.0, 1.0]
        );
        let results = [zero.erf(), eight.erf(), zero.erfc(), eight.neg().erfc()];
        assert_eq!(results.map(V::first), [0.0, 1.0, 1.0, 2.0]);
    }
    on_each_isa!(run());
}

#[test]
fn whole_doubles_have_exact_powers_and_roots() {
    fn run<S: Simd>(isa: Supported<S>) {
        let of = |x: f64| isa.vector(&[x]);
        for base in 1..3000_u64 {
            let powers = (0..54).map_while(|n| Some((n, base.checked_pow(n)?)));
            for (n, power) in powers.filter(|(_, power)| *power <= 1 << 53) {
                let (base, power) = (base as f64, power as f64);
                assert_eq!(of(base).powf(of(n.into())).first(), power, "{base}^{n}");
                match n {
                    2 => assert_eq!(of(power).powf(of(0.5)).first(), base),
                    3 => assert_eq!(of(power).cbrt().first(), base),
                    _ => {}
                }
            }
        }
        let angles = [of(1.0).atan(), of(1.0).asin(), of(-1.0).acos(), of(3.0).hypot(of(4.0))];
        assert_eq!(angles.map(V::first), [FRAC_PI_4, FRAC_PI_2, PI, 5.0]);
    }
    on_each_isa!(run());
}

/// The remainder's quick way needs every lane's quotient to be small, which random bits never are.
#[test]
fn remainders_near_a_multiple_are_exact() {
    fn run<S: Simd>(isa: Supported<S>) {
        check::<f32, S>(isa, 25);
        check::<f64, S>(isa, 54);
    }
    fn check<F: Sample, S: Simd>(isa: Supported<S>, bits: u64) {
        let mut random = Random(5);
        for _ in 0..20_000 {
            let unit: F = random.bits();
            let count = (random.signed_unit() * (1_u64 << (random.next() % bits)) as f64).round();
            let nudge = [0.0, 1e-16, 1e-7, 0.5][random.next() as usize % 4] * random.signed_unit();
            let x: F = scalar::cast(scalar::cast::<F, f64>(unit) * count * (1.0 + nudge));
            let got = isa.vector(&vec![x; S::LANES]).rem(isa.vector(&vec![unit; S::LANES])).first();
            assert!(got.same(scalar::rem(x, unit)), "{x:?} % {unit:?} gave {got:?}");
        }
    }
    on_each_isa!(run());
}
