//! Rectangles of a matrix in host memory.

use std::marker::PhantomData;
use std::ops::Range;

use streamexecutor::Float;
use streamexecutor::bytemuck::Pod;

use crate::matrix::Shape;

/// Where a rectangle is in a slice. One of the strides is 1.
#[derive(Clone, Copy)]
pub struct Block {
    pub start: usize,
    pub rows: usize,
    pub columns: usize,
    pub row_stride: usize,
    pub column_stride: usize,
}

impl Block {
    #[inline]
    pub fn of(shape: &Shape, batch: usize) -> Self {
        let Shape { rows, columns, row_stride, column_stride, .. } = *shape;
        Self { start: batch * shape.batch_stride, rows, columns, row_stride, column_stride }
    }

    #[inline]
    pub fn part(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        assert!(rows.end <= self.rows && columns.end <= self.columns);
        let start = self.index(rows.start, columns.start);
        Self { start, rows: rows.len(), columns: columns.len(), ..self }
    }

    #[inline(always)]
    pub fn index(&self, row: usize, column: usize) -> usize {
        self.start + row * self.row_stride + column * self.column_stride
    }

    /// Its first element, after a check that all of it is in `data` and that it is not empty.
    #[inline]
    pub fn first<T>(&self, data: *const [T]) -> *const T {
        assert!(self.rows > 0 && self.columns > 0);
        assert!(self.row_stride == 1 || self.column_stride == 1);
        assert!(self.index(self.rows - 1, self.columns - 1) < data.len());
        data.cast::<T>().wrapping_add(self.start)
    }
}

/// The pieces of `0..len`, each of `step` but for the last.
#[inline]
pub fn pieces(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end = len.min(start + step);
        (start < len).then_some(start..end)
    })
}

/// A slice whose blocks several workers write. Their rows interleave, so it cannot be split.
pub struct Shared<'a, T>(*mut [T], PhantomData<&'a mut [T]>);

// SAFETY: its elements are plain bytes, and the callers of `claim` keep to different ones.
unsafe impl<T: Pod> Sync for Shared<'_, T> {}

impl<'a, T> Shared<'a, T> {
    pub fn new(data: &'a mut [T]) -> Self {
        Self(data, PhantomData)
    }

    /// # Safety
    ///
    /// Nothing else touches the block's elements while the result lives.
    pub unsafe fn claim(&self, block: Block) -> Target<'_, T> {
        Target { data: self.0, block, borrow: PhantomData }
    }
}

/// A block that one worker may write.
pub struct Target<'a, T> {
    data: *mut [T],
    block: Block,
    borrow: PhantomData<&'a mut [T]>,
}

impl<T> Target<'_, T> {
    #[inline]
    pub fn part(&mut self, rows: Range<usize>, columns: Range<usize>) -> Target<'_, T> {
        Target { data: self.data, block: self.block.part(rows, columns), borrow: PhantomData }
    }

    #[inline(always)]
    pub fn block(&self) -> Block {
        self.block
    }

    /// Its first element, from which the block's strides lead to all the others.
    #[inline]
    pub fn first(&mut self) -> *mut T {
        self.block.first(self.data).cast_mut()
    }

    /// One of its rows, which must be contiguous.
    #[inline]
    pub fn row(&mut self, row: usize) -> &mut [T] {
        let block = self.block.part(row..row + 1, 0..self.block.columns);
        assert!(block.column_stride == 1 || block.columns == 1);
        // SAFETY: the row is within the slice, and is this target's alone.
        unsafe { std::slice::from_raw_parts_mut(block.first(self.data).cast_mut(), block.columns) }
    }
}

/// How sums enter the destination: `c = alpha * sum + beta * c`.
#[derive(Clone, Copy)]
pub struct Scale<S> {
    pub alpha: S,
    pub beta: S,
}

impl<S: Float> Scale<S> {
    /// For the sums over a range of the depth. Those after the first add to the earlier ones.
    #[inline]
    pub fn at(self, depth: &Range<usize>) -> Self {
        Self { beta: if depth.start == 0 { self.beta } else { S::ONE }, ..self }
    }

    #[inline(always)]
    pub fn merge(self, sum: S, c: &mut S) {
        *c = match self.beta == S::ZERO {
            true => self.alpha * sum,
            false => self.alpha * sum + self.beta * *c,
        };
    }
}
