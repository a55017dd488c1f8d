//! How rows are cut up, which fixes the order of a sum on every device.
//!
//! A row is cut into segments. A team of 32 lanes takes one: lane `l` goes through elements `l`,
//! `l + 32` and so on, and the lanes are then combined by halving. The segments' results are a shorter
//! row, which is treated in the same way. A very short row has a team of one.

use streamexecutor::bytemuck::Pod;
use streamexecutor::{Cores, DeviceSlice, DeviceSliceMut, Dims, Result, Stream, kernels};

use crate::matrix::{Shape, View, ViewMut};
use crate::operand::{check_operands, invalid};
use crate::product;
pub use teams::{LANES, Rows, SEGMENT};

#[kernels]
pub mod teams {
    use streamexecutor::thread::*;

    pub const LANES: usize = 32;
    pub const SEGMENT: usize = 64 * LANES;
    /// A row no longer than this would leave too many lanes idle.
    const SHORT: usize = 16;

    pub struct Rows {
        pub count: usize,
        pub len: usize,
        pub stride: usize,
    }

    impl Rows {
        #[inline]
        pub fn is_short(self) -> bool {
            self.len <= SHORT
        }

        /// Those of each row. An empty row has one.
        #[inline]
        pub fn segments(self) -> usize {
            self.len.div_ceil(SEGMENT).max(1)
        }

        #[inline]
        pub fn lanes(self) -> usize {
            if self.is_short() { 1 } else { LANES }
        }

        /// This thread's part of the work.
        pub fn share(self) -> Share {
            let (thread, segments) = (global_idx().x, self.segments());
            let (team, lane) =
                if self.is_short() { (thread, 0) } else { (thread / LANES, thread % LANES) };
            let (row, start) = (team / segments, team % segments * SEGMENT);
            let end = if row < self.count { self.len.min(start + SEGMENT) } else { 0 };
            Share {
                team,
                lane,
                row_start: row * self.stride,
                start,
                end,
                reports: lane == 0 && row < self.count,
            }
        }
    }

    pub struct Share {
        /// Which is also the place of its result.
        pub team: usize,
        pub lane: usize,
        pub row_start: usize,
        /// Where the segment starts and ends in its row.
        pub start: usize,
        pub end: usize,
        /// Whether this thread stores the team's result.
        pub reports: bool,
    }
}

impl Rows {
    /// The rows of the segments' results.
    #[inline]
    pub(super) fn next(self) -> Self {
        Self { len: self.segments(), stride: self.segments(), ..self }
    }

    #[inline]
    pub(super) fn dims(self) -> Dims {
        Dims::cover(self.count * self.segments() * self.lanes())
    }
}

/// The rows that a call reduces.
pub struct Source<'a, T> {
    pub data: DeviceSlice<'a, T>,
    pub shape: Shape,
    /// Makes runs of rows that are not. It is a field so that a program with only slices lacks its code.
    copy: Option<Copier<T>>,
}

type Copier<T> = fn(&Stream, View<'_, T>, ViewMut<'_, T>) -> Result<()>;

impl<'a, T: Pod> Source<'a, T> {
    pub fn slice(data: DeviceSlice<'a, T>) -> Self {
        Self { data, shape: Shape::packed(1, 1, data.len()), copy: None }
    }

    pub fn matrices(View { data, shape }: View<'a, T>) -> Self {
        Self { data, shape, copy: Some(product::copy) }
    }

    /// Checks the output, and calls `reduce` with evenly spaced rows, unless there are none.
    pub(super) fn reduce_to<O: Pod>(
        self,
        (call, stream): (&str, &Stream),
        out: DeviceSliceMut<'_, O>,
        reduce: impl FnOnce(DeviceSlice<'_, T>, Rows, DeviceSliceMut<'_, O>) -> Result<()>,
    ) -> Result<()> {
        let Self { data: x, shape, copy } = self;
        check_operands!(call, stream, [x] -> [out])?;
        let (count, len) = (shape.batches.saturating_mul(shape.rows), shape.columns);
        if out.len() != count {
            let given = out.len();
            return Err(match copy {
                None => invalid!("{call}: the result is 1 element, but `out` has {given}"),
                Some(_) => invalid!(
                    "{call}: there are {count} rows in {shape}, but `out` has {given} elements"
                ),
            });
        }
        let stride = if shape.rows == 1 { shape.batch_stride } else { shape.row_stride };
        let are_even =
            shape.batches == 1 || shape.rows.checked_mul(stride) == Some(shape.batch_stride);
        match copy {
            _ if count == 0 => Ok(()),
            Some(copy) if len > 0 && !(are_even && (shape.column_stride == 1 || len == 1)) => {
                let (mut runs, packed) =
                    (stream.alloc(count * len)?, Shape::packed(shape.batches, shape.rows, len));
                copy(
                    stream,
                    View { data: x, shape },
                    ViewMut { data: runs.slice_mut(..)?, shape: packed },
                )?;
                reduce(runs.slice(..)?, Rows { count, len, stride: len }, out)
            }
            _ => reduce(x, Rows { count, len, stride }, out),
        }
    }
}

/// About how many elements a worker takes at once.
const TASK: usize = 16 * SEGMENT;

/// Reduces each row on the host. `segments` gives the results of a part of a row, and `finish` that of
/// a row, from the row and those. A short row has none.
pub(super) fn on_host<T: Sync, P: Copy + Default + Send, O: Send>(
    cores: &mut Cores<'_>,
    (x, rows): (&[T], Rows),
    out: &mut [O],
    segments: impl Fn(&[T], &mut [P]) + Sync,
    finish: impl Fn(&[T], &mut [P]) -> O + Sync,
) {
    let row =
        |index: usize| if rows.len == 0 { &[] } else { &x[index * rows.stride..][..rows.len] };
    let results = || vec![P::default(); if rows.is_short() { 0 } else { rows.segments() }];
    if rows.len > TASK && rows.count < 8 * cores.count() {
        let mut results = results();
        for (index, out) in out.iter_mut().enumerate() {
            let parts = row(index).chunks(TASK).zip(results.chunks_mut(TASK / SEGMENT));
            cores.for_each(parts, |(part, results)| segments(part, results));
            *out = finish(row(index), &mut results);
        }
        return;
    }
    let each = TASK.div_ceil(rows.len.max(1));
    cores.for_each(out.chunks_mut(each).enumerate(), |(task, out)| {
        let mut results = results();
        for (index, out) in (task * each..).zip(out) {
            if !rows.is_short() {
                segments(row(index), &mut results);
            }
            *out = finish(row(index), &mut results);
        }
    });
}
