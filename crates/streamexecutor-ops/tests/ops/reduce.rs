//! Sums and extremes.

use streamexecutor_ops::{Matrix, Ops};

use crate::harness::{LENGTHS, bits, everywhere, floats, host, integers, run};

fn exact_sum(x: &[f32]) -> f32 {
    x.iter().fold(0.0, |sum, &x| sum + f64::from(x)) as f32
}

fn sum(x: &[f32]) -> f32 {
    everywhere((x, 1), |stream, x, out| stream.sum(x, out))[0]
}

/// As NumPy's.
fn argmax(x: &[f32]) -> usize {
    let greatest = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    x.iter().position(|x| x.is_nan()).or(x.iter().position(|&x| x == greatest)).unwrap()
}

#[test]
fn a_sum_of_floats_is_rounded_once() {
    for len in LENGTHS.into_iter().chain([0, 17 * 2048 + 1]) {
        assert_eq!(sum(&floats(len)), exact_sum(&floats(len)), "{len} elements");
    }
    // This has three levels, and is shared between the workers.
    let many = vec![0.1; 2048 * 2048 + 5];
    assert_eq!(run(&host(), (&many, 1), |stream, x, out| stream.sum(x, out)), [exact_sum(&many)]);
}

#[test]
fn a_sum_that_cancels_has_the_same_bits_everywhere() {
    // What is left is too small even for twice the digits, so it shows the order.
    for len in [8, 500, 3000, 20_000] {
        let large = floats(len).into_iter().map(|x| x.powi(7));
        let x = Vec::from_iter(large.clone().chain(large.rev().map(|x| -x)));
        let magnitude: f32 = x.iter().map(|x| x.abs()).sum();
        assert!(sum(&x).abs() <= magnitude * 1e-12);
    }
}

#[test]
fn a_sum_takes_in_infinities_and_nans() {
    for len in [3, 3000] {
        let with = |first, last| sum(&[&[first], &floats(len)[..], &[last]].concat());
        assert_eq!(with(1.0, f32::INFINITY), f32::INFINITY);
        assert_eq!(with(-f32::MAX, -f32::MAX), f32::NEG_INFINITY);
        assert!(with(f32::NEG_INFINITY, f32::INFINITY).is_nan() && with(-f32::NAN, 1.0).is_nan());
    }
}

#[test]
fn a_sum_of_integers_wraps() {
    let x = Vec::from_iter(integers(5003).into_iter().map(|x| x as i16));
    let expected = x.iter().copied().fold(0, i16::wrapping_add);
    assert_eq!(everywhere((&x, 1), |stream, x, out| stream.sum(x, out)), [expected]);
}

#[test]
fn the_first_extreme_or_the_first_nan_wins() {
    let mut cases = Vec::from_iter(
        LENGTHS.map(|len| Vec::from_iter(floats(len).iter().map(|x| x.round().clamp(-9.0, 9.0)))),
    );
    cases.extend([
        vec![f32::NEG_INFINITY; 70],
        vec![-0.0, 0.0],
        [vec![1.0; 4099], vec![2.0]].concat(),
    ]);
    cases.push([vec![f32::INFINITY; 2100], vec![-f32::NAN], vec![f32::NAN; 2100]].concat());
    for x in cases {
        let (greatest, least) = (argmax(&x), argmax(&Vec::from_iter(x.iter().map(|x| -x))));
        assert_eq!(
            everywhere::<_, u32>((&x, 1), |stream, x, out| stream.argmax(x, out)),
            [greatest as u32]
        );
        assert_eq!(
            everywhere::<_, usize>((&x, 1), |stream, x, out| stream.argmin(x, out)),
            [least]
        );
        assert_eq!(
            bits(&everywhere((&x, 1), |stream, x, out| stream.max(x, out))),
            bits(&[x[greatest]])
        );
        assert_eq!(
            bits(&everywhere((&x, 1), |stream, x, out| stream.min(x, out))),
            bits(&[x[least]])
        );
    }
}

#[test]
fn each_row_is_reduced_as_a_slice_is() {
    for (rows, len) in [(300, 3), (11, 70), (3, 4100), (1, 5), (0, 4)] {
        let (x, stride) = (floats(rows * (len + 2)), len + 2);
        let each = || x.chunks(stride).map(|row| &row[..len]);
        let sums = everywhere((&x, rows), |stream, x, out| {
            stream.sum_rows(Matrix::with_row_stride(x, rows, len, stride)?, out)
        });
        assert_eq!(sums, Vec::from_iter(each().map(exact_sum)));
        let found = everywhere::<_, i64>((&x, rows), |stream, x, out| {
            stream.argmax_rows(Matrix::with_row_stride(x, rows, len, stride)?, out)
        });
        assert_eq!(found, Vec::from_iter(each().map(|row| argmax(row) as i64)));
    }
    assert_eq!(
        everywhere::<f32, _>((&[], 3), |stream, x, out| stream
            .sum_rows(Matrix::new(x, 3, 0)?, out)),
        [0.0; 3]
    );
}

#[test]
fn columns_and_interleaved_batches_are_rows_too() {
    let x = (&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 0.0_f32][..], 4);
    assert_eq!(
        everywhere(x, |stream, x, out| stream.min_rows(Matrix::new(x, 2, 4)?.transposed(), out)),
        [1.0, 2.0, 3.0, 0.0]
    );
    assert_eq!(
        everywhere(x, |stream, x, out| stream
            .max_rows(Matrix::with_strides(x, [2, 2, 2], [2, 4])?, out)),
        [2.0, 6.0, 4.0, 7.0]
    );
    assert_eq!(
        everywhere::<_, u32>(x, |stream, x, out| stream
            .argmin_rows(Matrix::batched(x, 2, 2, 2)?, out)),
        [0, 0, 0, 1]
    );
}
