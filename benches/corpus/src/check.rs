//! Compares the results of two sides.

use streamexecutor::bytemuck::pod_read_unaligned;

use crate::Result;
use crate::side::Side;
use crate::workload::{Number, Workload};

/// How far floats may differ. Integers may not.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// In epsilons of the type, times the larger of the value and the array's median magnitude.
    pub epsilons: f64,
    /// The share of values that may differ by more.
    pub outliers: f64,
}

impl Tolerance {
    /// About 1.2e-4 for `f32`, and 2.3e-13 for `f64`.
    pub const USUAL: Self = Self { epsilons: 1024.0, outliers: 0.0 };
}

/// Fails if the results of two sides differ by more than the tolerance or, with none, by a bit.
pub fn agree(
    workload: &Workload,
    ours: &dyn Side,
    theirs: &dyn Side,
    tolerance: Option<Tolerance>,
) -> Result {
    for (position, argument) in workload.arguments.iter().enumerate() {
        let Some(number) = argument.result() else { continue };
        let (a, b) = (ours.read(position)?, theirs.read(position)?);
        if let Some(i) = first_difference(number, &a, &b, tolerance) {
            let (a, b) = (show(number, &a, i), show(number, &b, i));
            let (ours, theirs) = (ours.label(), theirs.label());
            let place = format!("argument {position}, number {i}");
            return Err(format!("{place}: {ours} gave {a}, and {theirs} gave {b}").into());
        }
    }
    Ok(())
}

/// Fails if a result is one that a broken kernel could match by chance: unchanged, or constant.
pub fn is_telling(workload: &Workload, side: &dyn Side) -> Result {
    for (position, argument) in workload.arguments.iter().enumerate() {
        let Some(number) = argument.result() else { continue };
        let bytes = side.read(position)?;
        let first = &bytes[..width(number)];
        if bytes == argument.bytes || bytes.chunks(first.len()).all(|other| other == first) {
            let side = side.label();
            return Err(format!("{side} left argument {position} unchanged or constant").into());
        }
    }
    Ok(())
}

fn first_difference(
    number: Number,
    a: &[u8],
    b: &[u8],
    tolerance: Option<Tolerance>,
) -> Option<usize> {
    let mut pairs = a.chunks(width(number)).zip(b.chunks(width(number)));
    let (epsilon, tolerance) = match (number, tolerance) {
        (Number::F32, Some(tolerance)) => (f32::EPSILON.into(), tolerance),
        (Number::F64, Some(tolerance)) => (f64::EPSILON, tolerance),
        _ => return pairs.position(|(a, b)| a != b),
    };
    let count = pairs.len();
    let sample = a.chunks(width(number)).step_by((count / 1000) | 1);
    let mut magnitudes: Vec<f64> = sample.map(|bytes| float(bytes).abs()).collect();
    magnitudes.sort_by(f64::total_cmp);
    let typical = magnitudes[magnitudes.len() / 2];
    let close = |a: f64, b: f64| {
        (a - b).abs() <= tolerance.epsilons * epsilon * a.abs().min(b.abs()).max(typical)
    };
    let mut far = pairs.enumerate().filter(|(_, (a, b))| !close(float(a), float(b)));
    let first = far.next()?.0;
    (far.count() >= (tolerance.outliers * count as f64) as usize).then_some(first)
}

fn width(number: Number) -> usize {
    match number {
        Number::Integer { bytes } => bytes,
        Number::F32 => 4,
        Number::F64 => 8,
    }
}

fn float(bytes: &[u8]) -> f64 {
    if bytes.len() == 4 {
        pod_read_unaligned::<f32>(bytes).into()
    } else {
        pod_read_unaligned(bytes)
    }
}

fn show(number: Number, array: &[u8], index: usize) -> String {
    let bytes = &array[index * width(number)..][..width(number)];
    match number {
        Number::Integer { .. } => {
            format!("{:#x}", bytes.iter().rfold(0, |high, &low| high << 8 | u64::from(low)))
        }
        Number::F32 | Number::F64 => format!("{:e}", float(bytes)),
    }
}

#[cfg(test)]
mod tests {
    use streamexecutor::bytemuck::cast_slice;

    use super::*;

    fn differ(a: &[f32], b: &[f32], tolerance: Option<Tolerance>) -> Option<usize> {
        first_difference(Number::F32, cast_slice(a), cast_slice(b), tolerance)
    }

    #[test]
    fn floats_may_differ_by_rounding_only() {
        let usual = Some(Tolerance::USUAL);
        assert_eq!(differ(&[1.0, 2.0, 0.0], &[1.0, 2.00001, 1e-6], usual), None);
        assert_eq!(differ(&[1.0, 2.0, 0.0], &[1.0, 2.00001, 1e-6], None), Some(1));
        assert_eq!(differ(&[1.0, 2.0, 0.0], &[1.0, 2.0, 1e-3], usual), Some(2));
    }

    #[test]
    fn what_is_not_finite_never_agrees() {
        for bad in [f32::NAN, f32::INFINITY] {
            assert_eq!(differ(&[1.0, 1.0, bad], &[1.0, 1.0, bad], Some(Tolerance::USUAL)), Some(2));
        }
    }

    #[test]
    fn outliers_are_counted() {
        let one_in_four = Some(Tolerance { outliers: 0.25, ..Tolerance::USUAL });
        assert_eq!(differ(&[1.0; 4], &[1.0, 5.0, 1.0, 1.0], one_in_four), None);
        assert_eq!(differ(&[1.0; 4], &[1.0, 5.0, 1.0, 5.0], one_in_four), Some(1));
    }

    #[test]
    fn integers_must_be_equal() {
        let (number, usual) = (Number::Integer { bytes: 2 }, Some(Tolerance::USUAL));
        assert_eq!(first_difference(number, &[0, 9, 0, 9], &[0, 9, 1, 9], usual), Some(1));
    }
}
