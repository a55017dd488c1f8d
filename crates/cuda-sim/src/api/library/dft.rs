//! The discrete Fourier transform, from its definition.

use std::f64::consts::TAU;

/// The real and the imaginary part.
pub type Complex = [f64; 2];

/// Transforms a row-major array along every axis, without scaling. `sign` is that of the exponent.
pub fn transform(mut values: Vec<Complex>, extents: &[usize], sign: f64) -> Vec<Complex> {
    let mut stride = values.len();
    for &n in extents {
        stride /= n;
        let roots: Vec<_> = (0..n).map(|j| (sign * TAU * j as f64 / n as f64).sin_cos()).collect();
        let bin = |index: usize| {
            let k = index / stride % n;
            (0..n).fold([0.0; 2], |[re, im], j| {
                let ([x, y], (sin, cos)) =
                    (values[index - k * stride + j * stride], roots[j * k % n]);
                [re + x * cos - y * sin, im + x * sin + y * cos]
            })
        };
        values = (0..values.len()).map(bin).collect();
    }
    values
}

/// The whole spectrum of real data, from the bins whose last index is at most half its extent.
/// `None` if those contradict each other by more than `tolerance` times the largest.
pub fn complete(half: &[Complex], extents: &[usize], tolerance: f64) -> Option<Vec<Complex>> {
    let (len, n) = (extents.iter().product::<usize>(), extents[extents.len() - 1]);
    let stored =
        |index: usize| (index % n <= n / 2).then(|| half[index / n * (n / 2 + 1) + index % n]);
    let opposite = |index: usize| {
        let step = |(sum, stride): (usize, usize), &n: &usize| {
            (sum + (n - index / stride % n) % n * stride, stride * n)
        };
        extents.iter().rev().fold((0, 1), step).0
    };
    let limit = tolerance * half.iter().flatten().fold(0.0, |most, x| x.abs().max(most));
    let bin = |index| match (stored(index), stored(opposite(index)).map(|[re, im]| [re, -im])) {
        (Some(x), Some(y)) if (x[0] - y[0]).hypot(x[1] - y[1]) > limit => None,
        (own, mirrored) => own.or(mirrored),
    };
    (0..len).map(bin).collect()
}
