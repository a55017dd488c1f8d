//! The bounds that `docs/kernel-language.md` gives for `fast_math`.

use std::f64::consts::PI;

use streamexecutor::{Device, Dims, kernels};

use super::map;
use crate::case::Check;
use crate::support::numbers;

part! {
    group: "language",
    cases: [fast_math_keeps_its_bounds, fast_math_keeps_casts_and_integers_exact],
    kernels: [fast::functions(), fast::casts::<i32>()],
}

#[kernels]
mod fast {
    use streamexecutor::thread::*;

    /// `wide` is positive and of any size, `middle` within 80 of zero, and `angle` within pi.
    #[kernel(fast_math)]
    pub fn functions(out: &mut [[f32; 16]], inputs: &[[f32; 3]]) {
        let i = global_idx().x;
        if i < out.len() {
            let [wide, middle, angle] = inputs[i];
            out[i] = [
                angle / wide,
                wide / 3.0,
                wide.sqrt(),
                1.0 / wide.sqrt(),
                angle / (wide * wide.sqrt()),
                middle.exp(),
                middle.exp2(),
                wide.ln(),
                wide.log2(),
                wide.log10(),
                angle.sin(),
                angle.cos(),
                (angle * 0.25).tan(),
                (middle * 0.125).tanh(),
                middle.abs().powf(angle),
                middle.powf(angle.trunc()),
            ];
        }
    }

    #[kernel(fast_math, block = 4)]
    pub fn casts<T: Scalar>(out: &mut [T], x: &[f32]) {
        let (i, three) = (thread_idx().x, T::ONE + T::ONE + T::ONE);
        out[i] = (x[i] * 2.0).cast::<T>() / three * three + T::ONE;
    }
}

fn fast_math_keeps_its_bounds(device: &Device) -> Check {
    let spread = |bits: u32, reach: f64| f64::from(bits as i32) / 2f64.powi(31) * reach;
    let input = |bits: &[u32]| {
        let reach = if bits[0].is_multiple_of(4) { 1.0 } else { 60.0 };
        [spread(bits[0], reach).exp2(), spread(bits[1], 80.0), spread(bits[2], PI)]
            .map(|x| x as f32)
    };
    let inputs = Vec::from_iter(numbers(3 * 3000, 1).chunks(3).map(input));
    let outputs = map(device, fast::functions(), Dims::cover(inputs.len()), &inputs)?;
    let (ulp, none) = (f64::from(f32::EPSILON), 0.0);
    for (input, output) in inputs.iter().zip(outputs) {
        let [wide, middle, angle] = input.map(f64::from);
        let power =
            |exponent: f64| (8.0 + 4.0 * exponent.abs() * (1.0 + middle.abs().log2().abs())) * ulp;
        let growing = (4.0 + 2.0 * middle.abs()) * ulp;
        let (logarithm, wave) = (2f64.powi(-20), 2f64.powi(-11));
        // Each exact result, with its relative and its absolute bound.
        let bounds = [
            (angle / wide, 4.0 * ulp, none),
            (wide / 3.0, 4.0 * ulp, none),
            (wide.sqrt(), 4.0 * ulp, none),
            (1.0 / wide.sqrt(), 4.0 * ulp, none),
            (angle / (wide * wide.sqrt()), 12.0 * ulp, none),
            (middle.exp(), growing, none),
            (middle.exp2(), growing, none),
            (wide.ln(), 4.0 * ulp, logarithm),
            (wide.log2(), 4.0 * ulp, logarithm),
            (wide.log10(), 4.0 * ulp, logarithm),
            (angle.sin(), none, wave),
            (angle.cos(), none, wave),
            ((angle * 0.25).tan(), none, 4.0 * wave),
            ((middle * 0.125).tanh(), none, logarithm),
            (middle.abs().powf(angle), power(angle), none),
            (middle.powf(angle.trunc()), power(angle), none),
        ];
        for (number, (got, (exact, relative, absolute))) in
            output.into_iter().zip(bounds).enumerate()
        {
            let error = (f64::from(got) - exact).abs();
            assert!(
                error <= relative * exact.abs() + absolute,
                "result {number} for {input:?} is {got}, not {exact}"
            );
        }
    }
    Ok(())
}

fn fast_math_keeps_casts_and_integers_exact(device: &Device) -> Check {
    let x = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 5.5];
    let expected = x.map(|x| (x * 2.0) as i32 / 3 * 3 + 1);
    assert_eq!(map(device, fast::casts::<i32>(), Dims::grid(1), &x)?, expected);
    Ok(())
}
