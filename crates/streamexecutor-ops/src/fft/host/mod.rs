//! Transforms on the host's cores. The lanes of a vector hold different lines, so butterflies need
//! no shuffles, and a line's result does not depend on which core has it.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg_attr(target_arch = "aarch64", path = "neon.rs")]
#[cfg_attr(not(target_arch = "aarch64"), path = "portable.rs")]
mod baseline;
mod line;
mod passes;
mod pointwise;
mod sweep;
mod tables;
mod tile;
mod twiddles;
mod vector;

use streamexecutor::{
    Cores, DeviceSlice, DeviceSliceMut, Float, In, InOut, Result, Scalar, Stream,
};

use super::plan::{Direction, Domain, Method, Step, Work};
use super::pointwise::Axis;
use crate::simd::{self, Isa};
use line::Packing;
use sweep::{Memory, Sweep};
use vector::MAX_LANES;

/// Longer lines are split if they can be, since a vector of them is far past a core's cache.
const MAX_WHOLE: usize = 1 << 15;
/// Longer lines never stay whole, which bounds a core's buffer and the tables.
const MAX_UNSPLIT: usize = 1 << 18;
/// From this length on, a few lines are split, to have enough of them for all lanes and cores.
const MIN_SPLIT: usize = 1 << 11;

impl Method for Sweep {
    fn direct(axis: Axis, domain: Domain, direction: Direction) -> Option<Vec<Step<Self>>> {
        let step = |axis: Axis, rest| {
            let sweep = Self { axis, domain, direction, rest };
            let len = axis.lines() * sweep.lines()[1].floats;
            Step { work: Work::Own(sweep), len, in_place: sweep.works_in_place() }
        };
        let len = Packing::of(axis.len, domain).len(axis.len);
        let whole = || Some(vec![step(axis, 1)]);
        if len < MIN_SPLIT || (len <= MAX_WHOLE && axis.lines() >= MAX_LANES) {
            return whole();
        }
        let short = (MAX_LANES..=len.isqrt()).rev().find(|&short| len.is_multiple_of(short));
        match short.filter(|short| len / short <= MAX_UNSPLIT.max(8 * short)) {
            // A line as a matrix: its columns are transformed, and then those of the transpose.
            Some(short) if domain == Domain::Complex => {
                let long = len / short;
                let first = Axis { len: short, inner: long * axis.inner, ..axis };
                let second = Axis { len: long, inner: short * axis.inner, ..axis };
                Some(vec![step(first, long), step(second, 1)])
            }
            // Even with idle lanes, one sweep beats the pointwise steps that would be needed.
            _ if len <= MAX_UNSPLIT && axis.lines() >= MAX_LANES / 2 => whole(),
            _ => None,
        }
    }
}

pub fn queue<T: Float>(
    stream: &Stream,
    work: Work<Sweep>,
    x: Option<DeviceSlice<'_, T>>,
    y: DeviceSliceMut<'_, T>,
) -> Result<()> {
    let isa = Isa::of(stream.device());
    let bytes = match work {
        Work::Own(sweep) => sweep.buffer_bytes(stream.device().info().compute_units),
        Work::Pointwise { .. } => 0,
    };
    let mut buffers = stream.alloc::<u8>(bytes)?;
    // No array is empty, so an empty source can stand for none.
    let nothing = stream.alloc::<T>(0)?;
    let args = (x.map_or_else(|| nothing.slice(..), Ok)?, y, &mut buffers);
    stream.run_on_host::<(In<T>, InOut<T>, InOut<u8>)>(
        "fft",
        args,
        move |cores, (x, y, buffers)| match work {
            Work::Own(sweep) => {
                let x = (!x.is_empty()).then_some(x);
                with_vectors(isa, &sweep, cores, Memory { x, y, buffers });
            }
            Work::Pointwise { map, direction, scale } => {
                pointwise::run(cores, map, direction == Direction::Inverse, scale.cast(), x, y);
            }
        },
    )?;
    Ok(())
}

fn with_vectors<T: Float>(isa: Isa, sweep: &Sweep, cores: &mut Cores, memory: Memory<'_, T>) {
    struct VectorBytes;

    impl simd::Job for VectorBytes {
        type Output = usize;

        fn run<const BYTES: usize>(self) -> usize {
            BYTES
        }
    }

    match simd::run(isa, VectorBytes) {
        // SAFETY: These sizes come with AVX2 and FMA.
        #[cfg(target_arch = "x86_64")]
        32.. => unsafe { avx2::run(sweep, cores, memory) },
        // With `const`, only one of the two is compiled.
        _ => {
            if const { size_of::<T>() == 4 } {
                sweep.run::<baseline::F32x4>(cores, memory.cast());
            } else {
                sweep.run::<baseline::F64x2>(cores, memory.cast());
            }
        }
    }
}
