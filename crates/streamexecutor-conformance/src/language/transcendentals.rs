//! Functions that platforms may round differently, within stated bounds.

use streamexecutor::{Device, Dims, Float, Scalar, kernels};

use super::floats::edges;
use super::{map, needs_f64, pairs};
use crate::case::Check;

part! {
    group: "language",
    cases: [f32_functions_are_within_their_bounds, f64_functions_are_within_their_bounds],
    kernels: [functions::all::<f32>(), functions::all::<f64>()],
}

/// The most error of each result on any platform, in units in the last place.
const BOUNDS: [(&str, f64); 24] = [
    ("exp", 3.0),
    ("exp2", 3.0),
    ("exp_m1", 3.0),
    ("ln", 3.0),
    ("log2", 3.0),
    ("log10", 3.0),
    ("ln_1p", 2.0),
    ("sin", 4.0),
    ("cos", 4.0),
    ("tan", 5.0),
    ("asin", 4.0),
    ("acos", 4.0),
    ("atan", 5.0),
    ("sinh", 4.0),
    ("cosh", 4.0),
    ("tanh", 5.0),
    ("cbrt", 2.0),
    ("erf", 16.0),
    ("erfc", 16.0),
    ("powf", 16.0),
    ("atan2", 6.0),
    ("hypot", 4.0),
    ("powi", 16.0),
    ("sin_cos", 4.0),
];

#[kernels]
pub(super) mod functions {
    use streamexecutor::thread::*;

    pub fn results<T: Float>(x: T, y: T) -> [T; 24] {
        [
            x.exp(),
            x.exp2(),
            x.exp_m1(),
            x.ln(),
            x.log2(),
            x.log10(),
            x.ln_1p(),
            x.sin(),
            x.cos(),
            x.tan(),
            x.asin(),
            x.acos(),
            x.atan(),
            x.sinh(),
            x.cosh(),
            x.tanh(),
            x.cbrt(),
            x.erf(),
            x.erfc(),
            x.powf(y),
            x.atan2(y),
            x.hypot(y),
            x.powi(3),
            y.sin_cos().1,
        ]
    }

    #[kernel]
    pub fn all<T: Float>(out: &mut [[T; 24]], pairs: &[[T; 2]]) {
        let i = global_idx().x;
        if i < pairs.len() {
            out[i] = results(pairs[i][0], pairs[i][1]);
        }
    }
}

/// The distance from `exact` in units in the last place of `T`.
fn ulps<T: Float>(got: T, exact: f64) -> f64 {
    let rounded = exact.cast::<T>();
    if got == rounded || got.is_nan() && rounded.is_nan() {
        return 0.0;
    }
    let power_of_two = f64::from_bits(exact.to_bits() & f64::INFINITY.to_bits());
    let unit = f64::max(power_of_two, T::MIN_POSITIVE.cast()) * T::EPSILON.cast::<f64>();
    // A result within its bound can round past the greatest finite number, to the next value.
    let (got, max) = (got.cast::<f64>(), T::MAX.cast::<f64>());
    (got.clamp(-max, max) - exact).abs() / unit + f64::from(got.is_infinite())
}

/// The results by ordinary Rust, but for those of which MinGW's C library loses digits.
pub(super) fn reference<T: Float>(x: T, y: T) -> [T; 24] {
    let (results, x, y) = (functions::results(x, y), x.cast(), y.cast());
    std::array::from_fn(|i| match BOUNDS[i].0 {
        "sin" => libm::sin(x).cast(),
        "cos" => libm::cos(x).cast(),
        "tan" => libm::tan(x).cast(),
        "sin_cos" => libm::cos(y).cast(),
        "powf" => libm::pow(x, y).cast(),
        _ => results[i],
    })
}

/// `slack` allows for the error of the reference.
fn within_bounds<T: Float>(device: &Device, slack: f64) -> Check {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = |scale: f64| ((2.0 * rng.f64() - 1.0) * scale).cast::<T>();
    let mut inputs = pairs(&edges::<T>());
    for scale in [1e-6, 1e-2, 1.0, 2.0, 10.0, 100.0, 800.0, 1e5, 1e12] {
        inputs.extend((0..100).map(|_| [random(scale), random(8.0)]));
    }
    let outputs = map(device, functions::all::<T>(), Dims::cover(inputs.len()), &inputs)?;

    let least = T::MIN_POSITIVE.cast::<f64>();
    let flushed = |x: f64| !device.info().exact_math && x != 0.0 && x.abs() < least;
    let mut failures = Vec::new();
    for (i, (name, bound)) in BOUNDS.into_iter().enumerate() {
        let wrong = inputs.iter().zip(&outputs).find_map(|(&[x, y], got)| {
            let exact = reference(x.cast::<f64>(), y.cast())[i];
            let (got, error) = (got[i], ulps(got[i], exact));
            let right =
                error <= bound + slack || [x.cast(), y.cast(), exact].into_iter().any(flushed);
            (!right)
                .then(|| format!("{name} of {x:?}, {y:?} is {got:?}, {error} ulp from {exact:?}"))
        });
        failures.extend(wrong);
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(())
}

fn f32_functions_are_within_their_bounds(device: &Device) -> Check {
    within_bounds::<f32>(device, 0.0)
}

fn f64_functions_are_within_their_bounds(device: &Device) -> Check {
    needs_f64(device)?;
    within_bounds::<f64>(device, 2.0)
}
