//! What the public interface cannot choose: the width of a vector, and the number of workers.

use super::block::Scale;
use super::multiply::{Operand, Problem};
use super::unit::Unit;
use super::vector::{Routine, Sum};
use crate::matrix::Shape;
use crate::product::slices::Slices;

/// Portable vectors. Sixteen lanes of `f32` take the constants of AVX-512.
#[derive(Clone, Copy)]
struct Lanes<const N: usize>;

impl<const N: usize> Unit for Lanes<N> {
    fn run<S: Sum>(self, routine: impl Routine<S>) {
        // SAFETY: arrays need no particular instructions.
        unsafe { routine.run::<[S; N]>() }
    }
}

/// The two factors, and their product. `turned` says which factors are stored by columns.
fn product(
    unit: impl Unit,
    workers: usize,
    [m, n, k]: [usize; 3],
    turned: [bool; 2],
    value: fn(&mut fastrand::Rng) -> f32,
) -> [(Vec<f32>, Shape); 3] {
    let mut rng = fastrand::Rng::with_seed(1);
    let [a, b, mut c] = [(m, k, turned[0]), (k, n, turned[1]), (m, n, false)].map(|it| {
        let shape = match it {
            (rows, columns, true) => Shape::packed(1, columns, rows).transposed(),
            (rows, columns, false) => Shape::packed(1, rows, columns),
        };
        (Vec::from_iter((0..it.0 * it.1).map(|_| value(&mut rng))), shape)
    });
    let problem = Problem {
        a: Operand { data: &(&a.0[..], unit), shape: a.1 },
        b: Operand { data: &(&b.0[..], unit), shape: b.1 },
        c: c.1,
        scale: Scale { alpha: 1.0, beta: 0.0 },
        slices: Slices::new(k, 1, 1),
    };
    problem.run(unit, &mut c.0, workers, |tasks, task| {
        assert_eq!(tasks > 1, workers > 1, "the product is too small to share");
        (0..tasks).rev().for_each(task);
    });
    [a, b, c]
}

#[test]
fn every_width_of_vector_multiplies_integers_exactly() {
    fn check(unit: impl Unit, sizes @ [m, n, k]: [usize; 3], turned: [bool; 2]) {
        let [a, b, c] = product(unit, 1, sizes, turned, |rng| rng.i8(..).into());
        let at = |(data, shape): &(Vec<f32>, Shape), row: usize, column: usize| {
            data[row * shape.row_stride + column * shape.column_stride]
        };
        for (row, column) in (0..m * n).map(|i| (i / n, i % n)) {
            let sum: f32 = (0..k).map(|i| at(&a, row, i) * at(&b, i, column)).sum();
            assert_eq!(at(&c, row, column), sum, "({row}, {column}) of {sizes:?}, {turned:?}");
        }
    }
    for sizes in [[13, 149, 19], [16, 121, 35], [23, 7, 5], [1, 37, 71]] {
        for turned in [[false, false], [true, true]] {
            check(Lanes::<16>, sizes, turned);
            check(Lanes::<4>, sizes, turned);
        }
    }
}

#[test]
fn the_number_of_workers_changes_no_bit() {
    for (sizes, turned) in [([29, 37, 270], false), ([1, 203, 131], false), ([1, 203, 131], true)] {
        let with = |workers| product(Lanes::<4>, workers, sizes, [turned; 2], fastrand::Rng::f32);
        assert!(with(1) == with(7), "{sizes:?}");
    }
}
