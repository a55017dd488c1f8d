//! Copies a block into the layout that the tiles read, and widens halves on the way.

use streamexecutor::Scalar;
use streamexecutor::bytemuck::Pod;

use super::block::Block;
use super::vector::{MOST_LANES, Routine, Vector};
use crate::cache::prefetch;
use crate::element::Element;

/// How many lines of the source ahead to prefetch. They are too short for the processor to notice.
const AHEAD: usize = 8;

/// A block cut into panels of `width` columns, each stored row by row.
#[derive(Clone, Copy)]
pub struct Panels {
    /// A whole number of vectors.
    pub width: usize,
    pub row_stride: usize,
    pub panel_stride: usize,
}

/// Fills the last vector of each row with zeros, so that no stale subnormal slows the tiles.
pub struct Pack<'a, E: Element> {
    pub data: &'a [E],
    pub block: Block,
    pub to: &'a mut [E::Sum],
    pub panels: Panels,
}

impl<E: Element> Routine<E::Sum> for Pack<'_, E> {
    #[inline(always)]
    unsafe fn run<V: Vector<Sum = E::Sum>>(self) {
        let Self { data, block, to, panels } = self;
        let Block { rows, columns, row_stride, column_stride, .. } = block;
        let Panels { width, panel_stride, .. } = panels;
        let last = (columns - 1) / width * panel_stride + (rows - 1) * panels.row_stride;
        assert!(width % V::LANES == 0 && last + width <= to.len());
        let (from, to) = (block.first(data), to.as_mut_ptr());
        // SAFETY: both sides were checked above, and the caller vouches for `V`.
        unsafe {
            if columns % V::LANES != 0 {
                let column = columns - columns % V::LANES;
                let to = to.add(column / width * panel_stride + column % width);
                for row in 0..rows {
                    V::splat(V::Sum::ZERO).store(to.add(row * panels.row_stride));
                }
            }
            match column_stride {
                1 => by_rows::<V, E>(from, [rows, columns], row_stride, to, panels),
                _ => by_columns::<V, E>(from, [rows, columns], column_stride, to, panels),
            }
        }
    }
}

/// # Safety
///
/// As [`Pack`] checks, for a source whose rows are `stride` apart.
#[inline(always)]
unsafe fn by_rows<V: Vector, E: Element<Sum = V::Sum>>(
    from: *const E,
    [rows, columns]: [usize; 2],
    stride: usize,
    to: *mut V::Sum,
    panels: Panels,
) {
    let whole = columns - columns % V::LANES;
    for row in 0..rows {
        // SAFETY: the caller's contract. `place` is where `column` goes.
        unsafe {
            let (from, mut panel) = (from.add(row * stride), to.add(row * panels.row_stride));
            let (mut column, mut place) = (0, 0);
            while column < whole {
                prefetch::<true>(from.wrapping_add(AHEAD * stride + column).cast());
                V::load(from.add(column)).store(panel.add(place));
                (column, place) = (column + V::LANES, place + V::LANES);
                if place == panels.width {
                    (panel, place) = (panel.wrapping_add(panels.panel_stride), 0);
                }
            }
            // The constant bound keeps the compiler from vectorising so short a loop.
            for lane in 0..V::LANES - 1 {
                if whole + lane >= columns {
                    break;
                }
                *panel.add(place + lane) = (*from.add(whole + lane)).to_sum();
            }
        }
    }
}

/// # Safety
///
/// As [`Pack`] checks, for a source whose columns are `stride` apart.
#[inline(always)]
unsafe fn by_columns<V: Vector, E: Element<Sum = V::Sum>>(
    from: *const E,
    [rows, columns]: [usize; 2],
    stride: usize,
    mut panel: *mut V::Sum,
    panels: Panels,
) {
    let (step, mut column, mut place) = (V::LANES.max(4), 0, 0);
    while column < columns {
        let (count, mut row) = ((columns - column).min(panels.width - place).min(4), 0);
        // SAFETY: the caller's contract. `place` is where `column` goes.
        unsafe {
            let (from, to) = (from.add(column * stride), panel.add(place));
            while count == 4 && row + step <= rows {
                let mut lines = [[V::Sum::ZERO; MOST_LANES]; 4];
                for (i, line) in lines.iter_mut().enumerate() {
                    let from = from.add(i * stride + row);
                    prefetch::<true>(from.wrapping_add(AHEAD * stride).cast());
                    for vector in 0..step / V::LANES {
                        let lane = vector * V::LANES;
                        V::load(from.add(lane)).store(line.as_mut_ptr().add(lane));
                    }
                }
                for quad in 0..step / 4 {
                    let to = to.add((row + 4 * quad) * panels.row_stride);
                    let from = lines.as_ptr().cast::<V::Sum>().add(4 * quad);
                    transpose_quad(from, MOST_LANES, to, panels.row_stride);
                }
                row += step;
            }
            for row in row..rows {
                for i in 0..count.min(4) {
                    *to.add(row * panels.row_stride + i) = (*from.add(i * stride + row)).to_sum();
                }
            }
        }
        (column, place) = (column + count, place + count);
        if place == panels.width {
            (panel, place) = (panel.wrapping_add(panels.panel_stride), 0);
        }
    }
}

/// Copies four rows of four elements to four columns.
///
/// # Safety
///
/// Each pointer has four such rows, its stride apart.
#[inline(always)]
pub unsafe fn transpose_quad<T: Pod>(
    from: *const T,
    from_stride: usize,
    to: *mut T,
    to_stride: usize,
) {
    // SAFETY: the caller's contract. Every x86-64 processor has SSE, whose shuffles keep all bits.
    unsafe {
        let read = |row: usize| from.add(row * from_stride).cast::<[T; 4]>().read();
        let write = |row: usize, value| to.add(row * to_stride).cast::<[T; 4]>().write(value);
        let [a, b, c, d] = [read(0), read(1), read(2), read(3)];
        #[cfg(target_arch = "x86_64")]
        if const { size_of::<T>() == 4 } {
            use std::mem::transmute_copy as cast;
            let (mut a, mut b, mut c, mut d) = (cast(&a), cast(&b), cast(&c), cast(&d));
            std::arch::x86_64::_MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
            write(0, cast(&a));
            write(1, cast(&b));
            write(2, cast(&c));
            return write(3, cast(&d));
        }
        for i in 0..4 {
            write(i, [a[i], b[i], c[i], d[i]]);
        }
    }
}
