//! Compaction: the elements whose flags are set, in their order.

use streamexecutor::bytemuck::Pod;
use streamexecutor::{
    Cores, DeviceSlice, DeviceSliceMut, Dims, In, InOut, Result, Scalar, Stream, kernels,
};

use crate::number::{Count, check_holds};
use crate::operand::{check_operands, invalid, is_host};
use crate::scan::running_totals;
use crate::word::with_word_of;

#[kernels(import(crate::number::rules))]
mod device {
    use streamexecutor::thread::*;

    const TURNS: usize = 16;
    /// The elements that a warp takes.
    pub const RUN: usize = TURNS * WARP;

    #[kernel(block = 256, no_host)]
    pub fn count_flags<F: Scalar>(flags: &[F], counts: &mut [u64]) {
        let run = global_idx().x / WARP;
        let own = (run * RUN + lane_idx()..flags.len().min((run + 1) * RUN)).step_by(WARP);
        let count = warp_sum(own.map(|i| (flags[i] != F::ZERO) as u32).sum::<u32>());
        if lane_idx() == 0 && run < counts.len() {
            counts[run] = count as u64;
        }
    }

    /// An element is `width` words. `starts` has the place of each run's first, and then the count.
    #[kernel(block = 256, no_host)]
    pub fn select<W: Scalar, F: Scalar>(
        x: &[W],
        width: usize,
        flags: &[F],
        starts: &[u64],
        out: &mut [W],
        count: &mut [u32],
    ) {
        let (run, runs) = (global_idx().x / WARP, starts.len() - 1);
        let mut next = starts[run.min(runs)] as usize;
        for turn in 0..TURNS {
            let i = run * RUN + turn * WARP + lane_idx();
            let is_kept = i < flags.len() && flags[i] != F::ZERO;
            let kept = warp_ballot(is_kept);
            if is_kept {
                let place = next + (kept & ((1 << lane_idx()) - 1)).count_ones() as usize;
                for word in 0..width {
                    out[place * width + word] = x[i * width + word];
                }
            }
            next += kept.count_ones() as usize;
        }
        if global_idx().x == 0 {
            store_count(count, 1, 0, starts[runs]);
        }
    }
}

pub fn select<T: Pod + Send + Sync, F: Scalar, I: Count>(
    stream: &Stream,
    (x, flags): (DeviceSlice<'_, T>, DeviceSlice<'_, F>),
    (out, count): (DeviceSliceMut<'_, T>, DeviceSliceMut<'_, I>),
) -> Result<()> {
    check_operands!("select", stream, [x, flags] -> [out, count])?;
    let lens = [x.len(), flags.len(), out.len(), count.len()];
    if let [x, flags, out, count] = lens
        && (flags != x || out < x || count != 1)
    {
        return Err(invalid!(
            "select: `x` has {x} elements, so `flags` needs {x}, `out` at least {x} and `count` 1, but they have \
             {flags}, {out} and {count}"
        ));
    }
    check_holds::<I>("select", x.len())?;
    if x.is_empty() {
        return stream.fill(count, I::ZERO).map(drop);
    }
    if is_host(stream) {
        type Params<T, F, I> = (In<T>, In<F>, InOut<T>, InOut<I>);
        let run = stream.run_on_host::<Params<T, F, I>>(
            "select",
            (x, flags, out, count),
            |cores, (x, flags, out, count)| {
                count[0] = on_host(cores, x, flags, out).cast();
            },
        );
        return run.map(drop);
    }
    let mut counts = stream.alloc(x.len().div_ceil(device::RUN))?;
    let dims = Dims::cover(counts.len() * streamexecutor::thread::WARP);
    with_word_of!(T as Word => {
        let select = stream.device().load(device::select::<Word, F>())?;
        stream.launch(&stream.device().load(device::count_flags())?, dims, (flags, &mut counts))?;
        let (starts, width) = (running_totals(stream, &counts)?, size_of::<T>() / size_of::<Word>());
        stream.launch(&select, dims, (x.cast()?, width, flags, &starts, out.cast()?, count.cast()?)).map(drop)
    })
}

/// The elements that a worker takes at once.
const TASK: usize = 32 << 10;

fn on_host<T: Copy + Send + Sync, F: Scalar>(
    cores: &mut Cores<'_>,
    x: &[T],
    flags: &[F],
    mut out: &mut [T],
) -> usize {
    let mut counts = vec![0; x.len().div_ceil(TASK)];
    cores.for_each(flags.chunks(TASK).zip(&mut counts), |(flags, count)| {
        *count = flags.iter().map(|&flag| u32::from(flag != F::ZERO)).sum::<u32>() as usize;
    });
    let places =
        counts.iter().map(|&count| out.split_off_mut(..count).expect("`out` has room for all"));
    cores.for_each(x.chunks(TASK).zip(flags.chunks(TASK)).zip(places), |((x, flags), out)| {
        // Each element is stored, and overwritten if it is not kept, which needs no branch on its flag.
        let mut next = 0;
        for (&element, &flag) in x.iter().zip(flags) {
            let Some(place) = out.get_mut(next) else { break };
            *place = element;
            next += usize::from(flag != F::ZERO);
        }
    });
    counts.iter().sum()
}
