//! Float operations on constants, which a driver works out with its compiler instead of its device.

use streamexecutor::{Device, Dims, Float, Scalar, kernels};

use super::{check_map, needs_f64};
use crate::case::Check;

part! {
    group: "language",
    cases: [
        f32_functions_of_huge_constants,
        f64_functions_of_huge_constants,
        arithmetic_with_zero_keeps_signs_and_infinities,
    ],
    kernels: [folding::huge::<f32>(), folding::huge::<f64>(), folding::zeros()],
}

#[kernels(import(crate::language::transcendentals::functions))]
mod folding {
    use streamexecutor::thread::*;

    use crate::language::transcendentals::functions;

    pub fn results<T: Float>(x: T) -> [T; 31] {
        let three = 3f32.cast::<T>();
        let (first, mut all) = (functions::results(x, three), [x; 31]);
        for (i, result) in first.into_iter().enumerate() {
            all[i] = result;
        }
        all[24] = x.floor();
        all[25] = x.ceil();
        all[26] = x.trunc();
        all[27] = x.round();
        all[28] = x.round_ties_even();
        all[29] = x % three;
        all[30] = three.powf(x);
        all
    }

    /// None of these fits an `i32`, to which a library may convert its argument.
    pub fn constants<T: Float>() -> [T; 5] {
        [T::MAX * 0.25f32.cast::<T>(), (-3e9f32).cast::<T>(), T::INFINITY, T::NEG_INFINITY, T::NAN]
    }

    #[allow(clippy::eq_op, reason = "it is the subject")]
    pub fn with_zero(x: f32) -> [u32; 8] {
        let results = [
            x + 0.0,
            0.0 - x,
            x * 0.0,
            x - x,
            0.0 / x,
            x / 0.0,
            x.mul_add(0.0, 0.0),
            x.mul_add(1.0, 0.0),
        ];
        let mut bits = [0; 8];
        for (i, result) in results.into_iter().enumerate() {
            bits[i] = if result.is_nan() { u32::MAX } else { result.to_bits() };
        }
        bits
    }

    #[kernel]
    pub fn zeros(out: &mut [[u32; 8]], x: &[f32]) {
        let i = global_idx().x;
        if i < x.len() {
            out[i] = with_zero(x[i]);
        }
    }

    #[kernel(block = 1)]
    pub fn huge<T: Float>(out: &mut [[T; 31]]) {
        let [a, b, c, d, e] = constants::<T>();
        out[0] = results(a);
        out[1] = results(b);
        out[2] = results(c);
        out[3] = results(d);
        out[4] = results(e);
    }
}

fn huge_constants<T: Float>(device: &Device) -> Check {
    // A compiler may leave out the store of a result that it takes to be undefined.
    let mut out = device.upload(&[[123f32.cast::<T>(); 31]; 5])?;
    let kernel = device.load(folding::huge::<T>())?;
    device.create_stream()?.launch(&kernel, Dims::grid(1), (&mut out,))?;
    let mut wrong = Vec::new();
    for (x, results) in folding::constants::<T>().into_iter().zip(out.to_vec()?) {
        let mut expected = folding::results(x);
        expected[..24].copy_from_slice(&super::transcendentals::reference(x, 3f32.cast()));
        for (i, (got, expected)) in results.into_iter().zip(expected).enumerate() {
            let tolerance = expected.abs() * (T::EPSILON * 32f32.cast());
            let is_near = expected.is_finite() && (got - expected).abs() <= tolerance;
            if !(got == expected || got.is_nan() && expected.is_nan() || is_near) {
                wrong.push(format!("result {i} for {x:?} is {got:?} instead of {expected:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    Ok(())
}

fn f32_functions_of_huge_constants(device: &Device) -> Check {
    huge_constants::<f32>(device)
}

fn f64_functions_of_huge_constants(device: &Device) -> Check {
    needs_f64(device)?;
    huge_constants::<f64>(device)
}

fn arithmetic_with_zero_keeps_signs_and_infinities(device: &Device) -> Check {
    let inputs = [0.0, -0.0, 1.0, -2.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    check_map(device, folding::zeros(), &inputs, folding::with_zero)
}
