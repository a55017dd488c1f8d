//! Counting numbers in bins of equal width.

use std::ops::Bound;

use streamexecutor::{
    Cores, DeviceSlice, DeviceSliceMut, Dims, In, InOut, Result, Scalar, SharedMemory, Stream,
    kernels,
};

use crate::number::rules::{is_float, is_nan};
use crate::number::{self, Count, check_holds};
use crate::operand::{check_operands, invalid, is_host};
use device::Bins;

#[kernels(import(crate::number::rules))]
mod device {
    use streamexecutor::{SharedMemory, thread::*};

    pub struct Bins {
        pub count: u64,
        /// For integers: one less than the number of values in the range.
        pub reach: u64,
        /// The bins for each of those values are `whole + rest / (reach + 1)`.
        pub whole: u64,
        pub rest: u64,
        /// That fraction times 2^64, rounded down.
        pub fraction: u64,
    }

    /// The bin of `x`, or the number of bins if it is in none. The range is from `low` to `last`, which
    /// are both in it. For floats, a bin is `step` wide, and there are `scale` in a unit.
    #[inline(always)]
    pub fn bin_of<T: Scalar>(x: T, [low, last, step, scale]: [T; 4], bins: Bins) -> usize {
        if !(x >= low && x <= last) {
            return bins.count as usize;
        }
        if is_float::<T>() {
            // Rounding can carry the estimate over an edge.
            let edge = |bin: u32| bin.cast::<T>() * step + low;
            let final_bin = bins.count as u32 - 1;
            let bin = ((x - low) * scale).cast::<u32>().min(final_bin);
            return (bin - (x < edge(bin)) as u32 + (bin < final_bin && x >= edge(bin + 1)) as u32)
                as usize;
        }
        let offset = x.cast::<u64>().wrapping_sub(low.cast());
        let mut bin = offset * bins.whole;
        if bins.rest != 0 {
            let above = ((offset as u128 * bins.fraction as u128) >> 64) as u64 + 1;
            let is_reached = offset as u128 * bins.rest as u128
                >= above as u128 * bins.reach as u128 + above as u128;
            bin += above - !is_reached as u64;
        }
        bin as usize
    }

    /// A count of two words gets its carry by hand, since not every device has 64-bit atomics.
    fn add_to(counts: &mut [u32], bins: usize, bin: usize, more: u32) {
        if counts.len() == bins {
            atomic_add(&mut counts[bin], more);
        } else if atomic_add(&mut counts[2 * bin], more) > u32::MAX - more {
            atomic_add(&mut counts[2 * bin + 1], 1);
        }
    }

    /// A block takes `share` elements. It counts in `own` first, unless that is empty.
    #[kernel(block = 256, no_host)]
    pub fn histogram<T: Scalar>(
        x: &[T],
        range: [T; 4],
        bins: Bins,
        share: usize,
        mut own: SharedMemory<u32>,
        counts: &mut [u32],
    ) {
        let (thread, start, count) = (thread_idx().x, block_idx().x * share, bins.count as usize);
        for bin in (thread..own.len()).step_by(256) {
            own[bin] = 0;
        }
        sync_threads();
        for i in (start + thread..x.len().min(start + share)).step_by(256) {
            let bin = bin_of(x[i], range, bins);
            if bin < own.len() {
                atomic_add(&mut own[bin], 1);
            } else if bin < count {
                add_to(counts, count, bin, 1);
            }
        }
        sync_threads();
        for bin in (thread..own.len()).step_by(256) {
            if own[bin] != 0 {
                add_to(counts, count, bin, own[bin]);
            }
        }
    }
}

/// The most bins that a block counts in shared memory.
const SHARED_BINS: usize = 4096;

pub fn histogram<T: Scalar, I: Count>(
    stream: &Stream,
    x: DeviceSlice<'_, T>,
    range: (Bound<T>, Bound<T>),
    mut counts: DeviceSliceMut<'_, I>,
) -> Result<()> {
    check_operands!("histogram", stream, [x] -> [counts])?;
    check_holds::<I>("histogram", x.len())?;
    let (range, bins) = plan(range, counts.len())?;
    if is_host(stream) {
        let run = stream.run_on_host::<(In<T>, InOut<I>)>(
            "histogram",
            (x, counts),
            move |cores, (x, counts)| {
                if bins.whole == 1 && bins.rest == 0 {
                    // Each value has a bin. One below the range wraps round to above it.
                    let offset = move |x: T| x.cast::<u64>().wrapping_sub(range[0].cast());
                    return on_host(cores, x, move |x| offset(x).min(bins.count) as usize, counts);
                }
                on_host(cores, x, move |x| device::bin_of(x, range, bins), counts);
            },
        );
        return run.map(drop);
    }
    let kernel = stream.device().load(device::histogram())?;
    let own = if counts.len() <= SHARED_BINS { counts.len() } else { 0 };
    let share = x
        .len()
        .div_ceil(8 * stream.device().info().compute_units)
        .clamp(SHARED_BINS, 1 << 20)
        .next_multiple_of(256);
    stream.fill(&mut counts, I::ZERO)?;
    let args = (x, range, bins, share, SharedMemory::new(own), counts.cast()?);
    stream.launch(&kernel, Dims::grid(x.len().div_ceil(share)), args).map(drop)
}

/// The arguments of `bin_of`.
fn plan<T: Scalar>((start, end): (Bound<T>, Bound<T>), count: usize) -> Result<([T; 4], Bins)> {
    if !(1..=u32::MAX as usize).contains(&count) {
        return Err(invalid!(
            "histogram: `counts` has an element for each bin, of which there are 1 to 2^32 - 1, not {count}"
        ));
    }
    let low = match start {
        Bound::Included(low) => low,
        Bound::Unbounded if !is_float::<T>() => T::MIN,
        _ => {
            return Err(invalid!(
                "histogram: the range must include its start, as `0.0..1.0` does"
            ));
        }
    };
    let (high, last) = match end {
        Bound::Included(high) => (high, high),
        Bound::Excluded(high) if low < high => (high, before(high)),
        Bound::Excluded(high) => {
            return Err(invalid!("histogram: the range {low:?}..{high:?} is empty"));
        }
        Bound::Unbounded if !is_float::<T>() => (T::MAX, T::MAX),
        Bound::Unbounded => return Err(invalid!("histogram: a range of floats needs an end")),
    };
    let mut bins = Bins { count: count as u64, reach: 0, whole: 0, rest: 0, fraction: 0 };
    if is_float::<T>() {
        let step = (high - low) / count.cast();
        let scale = count.cast::<T>() / (high - low);
        if is_nan((step + scale) * T::ZERO) || !(low + step > low && high - step < high) {
            return Err(invalid!(
                "histogram: the range from {low:?} to {high:?} cannot be cut into {count} bins of a finite width above 0"
            ));
        }
        return Ok(([low, last, step, scale], bins));
    }
    if last < low {
        return Err(invalid!("histogram: the range {low:?}..={last:?} is empty"));
    }
    bins.reach = last.cast::<u64>().wrapping_sub(low.cast());
    let values = u128::from(bins.reach) + 1;
    (bins.whole, bins.rest) = ((count as u128 / values) as u64, (count as u128 % values) as u64);
    bins.fraction = ((u128::from(bins.rest) << 64) / values) as u64;
    Ok(([low, last, T::ZERO, T::ZERO], bins))
}

/// The greatest value that is less than `x`.
fn before<T: Scalar>(x: T) -> T {
    match (is_float::<T>(), size_of::<T>()) {
        (false, _) => number::add(x, u64::MAX.cast()),
        (true, 4) => x.cast::<f32>().next_down().cast(),
        (true, _) => x.cast::<f64>().next_down().cast(),
    }
}

fn on_host<T: Scalar, I: Count>(
    cores: &mut Cores<'_>,
    x: &[T],
    bin_of: impl Fn(T) -> usize + Copy + Sync,
    counts: &mut [I],
) {
    // A part has counts of its own, so it must have enough elements to pay for them.
    let parts = (x.len() / (counts.len() + 4096)).clamp(1, 4 * cores.count());
    let len = x.len().div_ceil(parts).max(1);
    let mut own = vec![Vec::new(); x.len().div_ceil(len)];
    cores.for_each(x.chunks(len).zip(&mut own), |(x, own)| {
        let mut found = vec![I::ZERO; counts.len() + 1];
        x.iter().copied().map(bin_of).for_each(|bin| found[bin] += I::ONE);
        *own = found;
    });
    counts.fill(I::ZERO);
    for own in own {
        counts.iter_mut().zip(own).for_each(|(count, more)| *count += more);
    }
}
