//! The least or the greatest element and its index. A NaN beats every number, and of equals the
//! first wins, so the order of the comparisons does not matter.

use streamexecutor::{DeviceSlice, DeviceSliceMut, In, InOut, Result, Scalar, Stream, kernels};

use super::rows::{self, LANES, Rows, SEGMENT, Source};
use crate::number::rules::is_nan;
use crate::number::{Count, check_holds};
use crate::operand::{invalid, is_host};
use crate::simd::{self, Isa, Job};

#[kernels(import(crate::number::rules, crate::reduce::rows::teams))]
mod device {
    use streamexecutor::thread::*;

    #[inline(always)]
    pub fn beats<T: Scalar>(a: T, b: T, is_max: bool) -> bool {
        (if is_max { a > b } else { a < b }) | (is_nan(a) & !is_nan(b))
    }

    /// `indices` is empty in the first step. In the last, so is the output that is not wanted.
    #[kernel(block = 256, no_host)]
    pub fn extreme<T: Scalar>(
        x: &[T],
        indices: &[u64],
        rows: Rows,
        is_max: bool,
        out: &mut [T],
        out_indices: &mut [u32],
    ) {
        let share = rows.share();
        let segment = share.row_start + share.start;
        let len = share.end.saturating_sub(share.start);
        let (mut best, mut place) = (if len > 0 { x[segment] } else { T::ZERO }, 0);
        for i in (share.lane..len).step_by(rows.lanes()) {
            if beats(x[segment + i], best, is_max) {
                (best, place) = (x[segment + i], i as u32);
            }
        }
        if !rows.is_short() {
            for step in 1..6 {
                let other = warp_shuffle_down(best, LANES >> step);
                let other_place = warp_shuffle_down(place, LANES >> step);
                if beats(other, best, is_max) || other_place < place && !beats(best, other, is_max)
                {
                    (best, place) = (other, other_place);
                }
            }
        }
        if share.reports && !out.is_empty() {
            out[share.team] = best;
        }
        if share.reports && !out_indices.is_empty() {
            let place = place as usize;
            let index = if indices.is_empty() {
                (share.start + place) as u64
            } else {
                indices[segment + place]
            };
            store_count(out_indices, rows.count * rows.segments(), share.team, index);
        }
    }
}

pub fn extreme<T: Scalar, const IS_MAX: bool>(
    call: &str,
    stream: &Stream,
    x: Source<'_, T>,
    out: DeviceSliceMut<'_, T>,
) -> Result<()> {
    check_not_empty(call, &x)?;
    x.reduce_to((call, stream), out, |x, rows, out| match is_host(stream) {
        true => on_host::<_, _, IS_MAX>((call, stream), x, rows, out, |row, index| row[index]),
        false => on_device(stream, (x, None), rows, IS_MAX, (out, stream.alloc(0)?.slice_mut(..)?)),
    })
}

pub fn extreme_index<T: Scalar, I: Count, const IS_MAX: bool>(
    call: &str,
    stream: &Stream,
    x: Source<'_, T>,
    out: DeviceSliceMut<'_, I>,
) -> Result<()> {
    check_not_empty(call, &x)?;
    check_holds::<I>(call, x.shape.columns.saturating_sub(1))?;
    x.reduce_to((call, stream), out, |x, rows, out| match is_host(stream) {
        true => on_host::<_, _, IS_MAX>((call, stream), x, rows, out, |_, index| index.cast()),
        false => on_device(
            stream,
            (x, None),
            rows,
            IS_MAX,
            (stream.alloc(0)?.slice_mut(..)?, out.cast()?),
        ),
    })
}

fn check_not_empty<T>(call: &str, Source { shape, .. }: &Source<'_, T>) -> Result<()> {
    if shape.columns == 0 && shape.rows > 0 && shape.batches > 0 {
        return Err(invalid!("{call}: a slice or a row of 0 elements has no least or greatest"));
    }
    Ok(())
}

fn on_device<T: Scalar>(
    stream: &Stream,
    (x, indices): (DeviceSlice<'_, T>, Option<DeviceSlice<'_, u64>>),
    rows: Rows,
    is_max: bool,
    out: (DeviceSliceMut<'_, T>, DeviceSliceMut<'_, u32>),
) -> Result<()> {
    let (kernel, none) = (stream.device().load(device::extreme())?, stream.alloc(0)?);
    let indices = indices.unwrap_or(none.slice(..)?);
    if rows.segments() == 1 {
        return stream
            .launch(&kernel, rows.dims(), (x, indices, rows, is_max, out.0, out.1))
            .map(drop);
    }
    let len = rows.count * rows.segments();
    let (mut best, mut places) = (stream.alloc(len)?, stream.alloc::<u64>(len)?);
    stream.launch(
        &kernel,
        rows.dims(),
        (x, indices, rows, is_max, &mut best, places.slice_mut(..)?.cast()?),
    )?;
    on_device(stream, (best.slice(..)?, Some(places.slice(..)?)), rows.next(), is_max, out)
}

/// Vectors find each segment's extreme, and only the winning segment is searched for its index.
fn on_host<T: Scalar, O: Scalar, const IS_MAX: bool>(
    (call, stream): (&str, &Stream),
    x: DeviceSlice<'_, T>,
    rows: Rows,
    out: DeviceSliceMut<'_, O>,
    result: impl Fn(&[T], usize) -> O + Send + Sync + 'static,
) -> Result<()> {
    let isa = Isa::of(stream.device());
    stream.run_on_host::<(In<T>, InOut<O>)>(call, (x, out), move |cores, (x, out)| {
        let segments =
            |part: &[T], best: &mut [T]| simd::run(isa, Segments::<T, IS_MAX>(part, best));
        rows::on_host(cores, (x, rows), out, segments, |row, best| {
            if best.is_empty() {
                return result(row, winner(row, IS_MAX));
            }
            let segment = winner(best, IS_MAX);
            let start = segment * SEGMENT;
            result(row, start + position(&row[start..], best[segment]))
        });
    })?;
    Ok(())
}

#[inline(always)]
fn winner<T: Scalar>(x: &[T], is_max: bool) -> usize {
    let better = |best: (usize, T), next: (usize, T)| {
        if device::beats(next.1, best.1, is_max) { next } else { best }
    };
    x.iter().copied().enumerate().fold((0, x[0]), better).0
}

/// The index of the first element that is `wanted`, or is a NaN. There is one.
fn position<T: Scalar>(x: &[T], wanted: T) -> usize {
    let is_it = |x: &T| (*x == wanted) | is_nan(*x);
    let lacks_it = |chunk: &&[T; LANES]| !chunk.iter().fold(false, |found, x| found | is_it(x));
    let start = LANES * x.as_chunks().0.iter().take_while(lacks_it).count();
    start + x[start..].iter().position(is_it).expect("the extreme is among the elements")
}

struct Segments<'a, T, const IS_MAX: bool>(&'a [T], &'a mut [T]);

impl<T: Scalar, const IS_MAX: bool> Job for Segments<'_, T, IS_MAX> {
    type Output = ();

    #[inline(always)]
    fn run<const BYTES: usize>(self) {
        let better = |best: T, x: T| {
            if (if IS_MAX { x > best } else { x < best }) | is_nan(x) { x } else { best }
        };
        for (segment, result) in self.0.chunks(SEGMENT).zip(self.1) {
            let Some(mut best) = segment.last_chunk::<LANES>().copied() else {
                *result = segment.iter().copied().fold(segment[0], better);
                continue;
            };
            for chunk in segment.as_chunks::<LANES>().0 {
                for lane in 0..LANES {
                    best[lane] = better(best[lane], chunk[lane]);
                }
            }
            for half in [16, 8, 4, 2, 1] {
                for lane in 0..half {
                    best[lane] = better(best[lane], best[lane + half]);
                }
            }
            *result = best[0];
        }
    }
}
