//! Sums. Each addition's rounding error is found exactly and added up on the side, so the result is as
//! if the floats had twice their digits.

use streamexecutor::{DeviceSlice, DeviceSliceMut, In, InOut, Result, Scalar, Stream, kernels};

use super::rows::{self, LANES, Rows, SEGMENT, Source};
use crate::cache::{LINE, prefetch};
use crate::number;
use crate::number::rules::is_float;
use crate::operand::is_host;
use crate::simd::{self, Isa, Job};

#[kernels(import(crate::number::rules, crate::reduce::rows::teams))]
mod device {
    use streamexecutor::thread::*;

    /// Adds two sums, each with the error that it has so far.
    #[inline(always)]
    pub fn plus<T: Scalar>([a, a_error]: [T; 2], [b, b_error]: [T; 2]) -> [T; 2] {
        let sum = a + b;
        let from_b = sum - a;
        [sum, a_error + (((a - (sum - from_b)) + (b - from_b)) + b_error)]
    }

    /// An error that is not finite comes of a sum that was not, or nearly so.
    #[inline(always)]
    pub fn rounded<T: Scalar>([sum, error]: [T; 2]) -> T {
        with_plain_nan(if is_nan(error * T::ZERO) { sum } else { sum + error })
    }

    /// `errors` is empty in the first step, and `out_errors` in the last.
    #[kernel(block = 256, no_host)]
    pub fn sum<T: Scalar>(x: &[T], errors: &[T], rows: Rows, out: &mut [T], out_errors: &mut [T]) {
        let (share, mut own) = (rows.share(), [T::ZERO; 2]);
        for column in (share.start + share.lane..share.end).step_by(rows.lanes()) {
            let i = share.row_start + column;
            own = plus(own, [x[i], if errors.is_empty() { T::ZERO } else { errors[i] }]);
        }
        if !rows.is_short() {
            for step in 1..6 {
                own = plus(own, warp_shuffle_down(own, LANES >> step));
            }
        }
        if share.reports && out_errors.is_empty() {
            out[share.team] = rounded(own);
        } else if share.reports {
            [out[share.team], out_errors[share.team]] = own;
        }
    }
}

pub fn sum<T: Scalar>(
    call: &str,
    stream: &Stream,
    x: Source<'_, T>,
    out: DeviceSliceMut<'_, T>,
) -> Result<()> {
    x.reduce_to((call, stream), out, |x, rows, out| {
        if !is_host(stream) {
            return on_device(stream, [x, x.slice(..0)?], rows, out);
        }
        let isa = Isa::of(stream.device());
        stream.run_on_host::<(In<T>, InOut<T>)>(call, (x, out), move |cores, (x, out)| {
            let segments = |part: &[T], sums: &mut [_]| simd::run(isa, Segments(part, sums));
            rows::on_host(cores, (x, rows), out, segments, finish);
        })?;
        Ok(())
    })
}

fn on_device<T: Scalar>(
    stream: &Stream,
    [x, errors]: [DeviceSlice<'_, T>; 2],
    rows: Rows,
    out: DeviceSliceMut<'_, T>,
) -> Result<()> {
    let kernel = stream.device().load(device::sum())?;
    if rows.segments() == 1 {
        return stream
            .launch(&kernel, rows.dims(), (x, errors, rows, out, &mut stream.alloc(0)?))
            .map(drop);
    }
    let len = rows.count * rows.segments();
    let mut partial = stream.alloc(2 * len)?;
    let (mut sums, mut sums_errors) = partial.split_at_mut(len)?;
    stream.launch(&kernel, rows.dims(), (x, errors, rows, &mut sums, &mut sums_errors))?;
    on_device(stream, [sums.slice(..)?, sums_errors.slice(..)?], rows.next(), out)
}

#[inline(always)]
fn plus<T: Scalar>(a: [T; 2], b: [T; 2]) -> [T; 2] {
    if is_float::<T>() { device::plus(a, b) } else { [number::add(a[0], b[0]), T::ZERO] }
}

/// A number with no error. Adding -0 changes nothing, so the compiler leaves that out.
#[inline(always)]
fn exact<T: Scalar>(x: T) -> [T; 2] {
    [x, (-0.0_f32).cast()]
}

/// What a team of one makes of a row. An array would be kept in one register, at six times the cost.
#[inline(always)]
fn lone_sum<T: Scalar, X: Copy>(row: &[X], term: impl Fn(X) -> [T; 2]) -> [T; 2] {
    let (mut sum, mut error) = (T::ZERO, T::ZERO);
    for &x in row {
        [sum, error] = plus([sum, error], term(x));
    }
    [sum, error]
}

/// What a team of 32 makes of a segment.
#[inline(always)]
fn team_sum<T: Scalar, X: Copy>(segment: &[X], zero: X, term: impl Fn(X) -> [T; 2]) -> [T; 2] {
    let (mut sums, mut errors) = ([T::ZERO; LANES], [T::ZERO; LANES]);
    let mut take = |chunk: [X; LANES]| {
        for lane in 0..LANES {
            [sums[lane], errors[lane]] = plus([sums[lane], errors[lane]], term(chunk[lane]));
        }
    };
    let (whole, rest) = segment.as_chunks::<LANES>();
    for chunk in whole {
        let ahead = chunk.as_ptr().cast::<u8>().wrapping_add(2048);
        (0..size_of_val(chunk))
            .step_by(LINE)
            .for_each(|at| prefetch::<true>(ahead.wrapping_add(at)));
        take(*chunk);
    }
    if !rest.is_empty() {
        let mut last = [zero; LANES];
        last[..rest.len()].copy_from_slice(rest);
        take(last);
    }
    for half in [16, 8, 4, 2, 1] {
        for lane in 0..half {
            [sums[lane], errors[lane]] =
                plus([sums[lane], errors[lane]], [sums[lane + half], errors[lane + half]]);
        }
    }
    [sums[0], errors[0]]
}

struct Segments<'a, T>(&'a [T], &'a mut [[T; 2]]);

impl<T: Scalar> Job for Segments<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<const BYTES: usize>(self) {
        for (segment, sum) in self.0.chunks(SEGMENT).zip(self.1) {
            *sum = team_sum(segment, T::ZERO, exact);
        }
    }
}

#[inline(always)]
fn finish<T: Scalar>(row: &[T], mut sums: &mut [[T; 2]]) -> T {
    if sums.is_empty() {
        return device::rounded(lone_sum(row, exact));
    }
    while let len @ 2.. = sums.len() {
        let rows = Rows { count: 1, len, stride: len };
        for index in 0..rows.segments() {
            let segment = &sums[index * SEGMENT..len.min((index + 1) * SEGMENT)];
            sums[index] = match rows.is_short() {
                true => lone_sum(segment, |sum| sum),
                false => team_sum(segment, [T::ZERO; 2], |sum| sum),
            };
        }
        sums = &mut sums[..rows.segments()];
    }
    device::rounded(sums[0])
}
