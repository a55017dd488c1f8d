//! A vector times a matrix. Memory sets its speed, so the matrix is read once, where it lies.

use streamexecutor::Scalar;

use super::block::Block;
use super::vector::{MOST_LANES, Routine, Vector};
use crate::element::Element;

/// The lines of the matrix that are read side by side.
const STREAMS: usize = 4;

/// `sums = x * block`.
pub struct Line<'a, E: Element> {
    pub x: &'a [E::Sum],
    pub data: &'a [E],
    pub block: Block,
    pub sums: &'a mut [E::Sum],
}

impl<E: Element> Routine<E::Sum> for Line<'_, E> {
    #[inline(always)]
    unsafe fn run<V: Vector<Sum = E::Sum>>(self) {
        let Self { x, data, block, sums } = self;
        assert!(x.len() == block.rows && sums.len() == block.columns);
        let first = block.first(data);
        // SAFETY: the block was checked, and the caller vouches for `V`.
        unsafe {
            if block.row_stride == 1 && (block.rows > 1 || block.column_stride != 1) {
                dot_columns::<V, E>(x, first, block.column_stride, sums);
            } else {
                add_rows::<V, E>(x, first, block.row_stride, sums);
            }
        }
    }
}

/// # Safety
///
/// There is a column as long as `x` for each sum, and the processor has the instructions of `V`.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "iterators here are slow to compile")]
unsafe fn dot_columns<V: Vector, E: Element<Sum = V::Sum>>(
    x: &[V::Sum],
    first: *const E,
    stride: usize,
    sums: &mut [V::Sum],
) {
    // Each stream has a range of columns of its own, so that it is long and unbroken.
    let (share, last) = (sums.len().div_ceil(STREAMS), sums.len() - 1);
    for turn in 0..share {
        // SAFETY: the caller's contract.
        unsafe {
            let mut columns = [first; STREAMS];
            for s in 0..STREAMS {
                columns[s] = first.add(last.min(s * share + turn) * stride);
            }
            let (mut dots, mut i) = ([[V::splat(V::Sum::ZERO); 2]; STREAMS], 0);
            while i + 2 * V::LANES <= x.len() {
                for half in 0..2 {
                    let factor = V::load(x.as_ptr().add(i));
                    for s in 0..STREAMS {
                        dots[s][half] = V::load(columns[s].add(i)).mul_add(factor, dots[s][half]);
                    }
                    i += V::LANES;
                }
            }
            let mut totals = [V::Sum::ZERO; STREAMS];
            if i > 0 {
                for s in 0..STREAMS {
                    totals[s] = total(dots[s][0].add(dots[s][1]));
                }
            }
            for i in i..x.len() {
                for s in 0..STREAMS {
                    totals[s] = V::mul_add_one((*columns[s].add(i)).to_sum(), x[i], totals[s]);
                }
            }
            for s in 0..STREAMS {
                sums[last.min(s * share + turn)] = totals[s];
            }
        }
    }
}

/// # Safety
///
/// The processor has the instructions of `V`.
#[inline(always)]
unsafe fn total<V: Vector>(vector: V) -> V::Sum {
    let mut lanes = [V::Sum::ZERO; MOST_LANES];
    // SAFETY: the caller's contract, and the array is long enough.
    unsafe { vector.store(lanes.as_mut_ptr()) };
    for half in [8, 4, 2, 1] {
        if half < V::LANES {
            for i in 0..half {
                lanes[i] += lanes[i + half];
            }
        }
    }
    lanes[0]
}

/// # Safety
///
/// There is a row as long as `sums` for each of `x`, and the processor has the instructions of `V`.
#[inline(always)]
unsafe fn add_rows<V: Vector, E: Element<Sum = V::Sum>>(
    x: &[V::Sum],
    first: *const E,
    stride: usize,
    sums: &mut [V::Sum],
) {
    sums.fill(V::Sum::ZERO);
    let share = x.len() / STREAMS;
    // SAFETY: the caller's contract.
    unsafe {
        for row in 0..share {
            add::<V, E, STREAMS>(x, first, stride, [row, share], sums);
        }
        for row in share * STREAMS..x.len() {
            add::<V, E, 1>(x, first, stride, [row, 0], sums);
        }
    }
}

/// Adds `N` rows, `apart` from each other.
///
/// # Safety
///
/// As for [`add_rows`].
#[inline(always)]
unsafe fn add<V: Vector, E: Element<Sum = V::Sum>, const N: usize>(
    x: &[V::Sum],
    first: *const E,
    stride: usize,
    [row, apart]: [usize; 2],
    sums: &mut [V::Sum],
) {
    let (mut rows, mut factors, mut i) = ([first; N], [V::Sum::ZERO; N], 0);
    // SAFETY: the caller's contract, with each row checked against `x`.
    unsafe {
        for s in 0..N {
            factors[s] = x[row + s * apart];
            rows[s] = first.add((row + s * apart) * stride);
        }
        while i + V::LANES <= sums.len() {
            let mut sum = V::load(sums.as_ptr().add(i));
            for s in 0..N {
                sum = V::load(rows[s].add(i)).mul_add(V::splat(factors[s]), sum);
            }
            sum.store(sums.as_mut_ptr().add(i));
            i += V::LANES;
        }
        for (lane, sum) in sums[i..].iter_mut().enumerate().take(V::LANES - 1) {
            for s in 0..N {
                *sum = V::mul_add_one((*rows[s].add(i + lane)).to_sum(), factors[s], *sum);
            }
        }
    }
}
