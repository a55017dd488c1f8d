//! Running sums of numbers.

use streamexecutor::thread::WARP;
use streamexecutor::{DeviceMemory, DeviceSlice, DeviceSliceMut, Result, Scalar, Stream, kernels};

use super::device::Tiles;
use super::host::{self, Combine};
use super::tree::block::THREADS;
use super::{Kind, check_lengths};
use crate::number::{self, rules};
use crate::operand::{check_operands, is_host};

#[kernels(import(crate::number::rules, crate::scan::tree::block))]
mod device {
    use streamexecutor::thread::*;

    /// A gap after every 32 keeps the threads of a warp on different banks.
    fn spaced(i: usize) -> usize {
        i + i / WARP
    }

    /// The tile passes through shared memory, so that neighbouring threads touch neighbouring elements.
    /// A thread has `EACH` elements, and `ROOM` is that for the tile with its gaps.
    #[kernel(block = THREADS, no_host)]
    pub fn scan<T: Scalar, const EACH: usize, const ROOM: usize>(
        x: &[T],
        prefixes: &[T],
        zero: T,
        kind: usize,
        out: &mut [T],
    ) {
        let mut tile = shared::<[T; ROOM]>();
        let (thread, start) = (thread_idx().x, block_idx().x * EACH * THREADS);
        for turn in 0..EACH {
            let i = turn * THREADS + thread;
            tile[spaced(i)] = if start + i < x.len() { x[start + i] } else { zero };
        }
        sync_threads();
        let own: [T; EACH] = std::array::from_fn(|i| tile[spaced(thread * EACH + i)]);
        let add = |a: T, b: T| a + b;
        let tree =
            Tree::new(own, EACH * THREADS, &add, |total, mask| warp_shuffle_xor(total, mask));
        if kind == TOTALS {
            if thread == 0 {
                out[block_idx().x] = tree.total();
            }
            return;
        }
        let prefix = if prefixes.is_empty() { zero } else { prefixes[block_idx().x] };
        for (i, sum) in tree.prefixes(prefix, &add).into_iter().enumerate() {
            tile[spaced(thread * EACH + i)] = with_plain_nan(sum);
        }
        sync_threads();
        for turn in 0..EACH {
            let i = turn * THREADS + thread;
            if start + i >= kind && start + i - kind < out.len() {
                out[start + i - kind] = tile[spaced(i)];
            }
        }
    }
}

struct Add;

impl<T: Scalar> Combine<T> for Add {
    const IDENTITY: T = T::ZERO;

    #[inline(always)]
    fn combine(a: T, b: T) -> T {
        number::add(a, b)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn spread_first<const BYTES: usize, const IS_INCLUSIVE: bool>(
        x: Option<&[T]>,
        above: &[T],
        out: &mut [T],
    ) -> usize {
        if const { BYTES < 32 || size_of::<T>() < 4 } {
            return 0;
        }
        // SAFETY: only a job that runs with AVX2 has such vectors.
        unsafe { super::vectors::spread::<T, IS_INCLUSIVE>(x, above, out) }
    }

    #[inline(always)]
    fn finish(sums: &mut [T], total: T, before: T) {
        // A finite total has only finite parts, and adding those makes no NaN.
        if rules::is_nan(total * T::ZERO) || rules::is_nan(before) {
            sums.iter_mut().for_each(|sum| *sum = rules::with_plain_nan(*sum));
        }
    }
}

fn tiles<T: Scalar>(stream: &Stream) -> Result<Tiles<T>> {
    const ROOM: usize = THREADS + THREADS / WARP;
    // A thread has 32 bytes at most, since Rusticl counts shared memory twice.
    let (kernel, each) = if const { size_of::<T>() > 4 } {
        (device::scan::<T, 4, { 4 * ROOM }>(), 4)
    } else {
        (device::scan::<T, 8, { 8 * ROOM }>(), 8)
    };
    Ok(Tiles { kernel: stream.device().load(kernel)?, len: each * THREADS, identity: T::ZERO })
}

pub fn sums<T: Scalar>(
    call: &str,
    stream: &Stream,
    kind: Kind,
    x: DeviceSlice<'_, T>,
    out: DeviceSliceMut<'_, T>,
) -> Result<()> {
    check_operands!(call, stream, [x] -> [out])?;
    check_lengths(call, x.len(), out.len())?;
    match is_host(stream) {
        _ if x.is_empty() => Ok(()),
        true => host::scan::<T, Add>(call, stream, kind, x, out),
        false => tiles(stream)?.scan(stream, kind, x, out),
    }
}

/// The sum in front of each count, and then that of all. It is for a device that runs kernels.
#[inline]
pub fn running_totals(stream: &Stream, counts: &DeviceMemory<u64>) -> Result<DeviceMemory<u64>> {
    let mut totals = stream.alloc(counts.len() + 1)?;
    tiles(stream)?.scan(stream, Kind::Exclusive, counts.slice(..)?, totals.slice_mut(..)?)?;
    Ok(totals)
}
