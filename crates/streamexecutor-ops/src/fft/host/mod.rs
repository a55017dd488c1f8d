//! Transforms on the host's cores. The lanes of a vector hold different lines, so butterflies need
//! no shuffles, and a line's result does not depend on which core has it.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod line;
mod passes;
mod sweep;
mod tables;
mod tile;
mod vector;

use streamexecutor::bytemuck::{cast_slice, cast_slice_mut};
use streamexecutor::{
    Cores, DeviceSlice, DeviceSliceMut, Float, In, InOut, Result, Scalar, Stream,
};

use super::plan::{Direction, Domain, Method, Step, Work};
use super::pointwise::{Axis, Map};
use crate::simd::{self, Isa};
use line::Packing;
use sweep::Sweep;
use tables::Roots;
use vector::{MAX_LANES, Portable};

/// The longest lines that are transformed whole. It bounds a core's buffer.
const MAX_WHOLE: usize = 1 << 15;
/// From this length on, a few lines are split, to have enough of them for all lanes and cores.
const MIN_SPLIT: usize = 1 << 11;
const FEW_LINES: usize = 2 * MAX_LANES;
/// The elements of a pointwise step that a core takes at once.
const SHARE: usize = 1 << 12;

impl Method for Sweep {
    fn direct(axis: Axis, domain: Domain, direction: Direction) -> Option<Vec<Step<Self>>> {
        let step = |axis: Axis, rest| {
            let sweep = Self { axis, domain, direction, rest };
            let len = axis.lines() * sweep.lines()[1].floats;
            Step { work: Work::Own(sweep), len, in_place: sweep.works_in_place() }
        };
        let len = Packing::of(axis.len, domain).len(axis.len);
        let is_whole = len <= MAX_WHOLE && (len < MIN_SPLIT || axis.lines() >= FEW_LINES);
        if is_whole {
            return Some(vec![step(axis, 1)]);
        }
        if domain == Domain::Real {
            return None;
        }
        // A line as a matrix: its columns are transformed, and then those of the transpose.
        let short = (MAX_LANES..=len.isqrt()).rev().find(|&short| len.is_multiple_of(short))?;
        let long = len / short;
        (long <= MAX_WHOLE.max(8 * short)).then(|| {
            let first = Axis { len: short, inner: long * axis.inner, ..axis };
            let second = Axis { len: long, inner: short * axis.inner, ..axis };
            vec![step(first, long), step(second, 1)]
        })
    }
}

pub fn queue<T: Float>(
    stream: &Stream,
    work: Work<Sweep>,
    x: Option<DeviceSlice<'_, T>>,
    y: DeviceSliceMut<'_, T>,
) -> Result<()> {
    let isa = Isa::of(stream.device());
    let run = move |cores: &mut Cores, x: Option<&[T]>, y: &mut [T]| match work {
        Work::Own(sweep) => with_vectors(isa, &sweep, cores, x, y),
        Work::Pointwise { map, direction, scale } => {
            let x = x.expect("no pointwise step works in place");
            pointwise(cores, map, direction == Direction::Inverse, scale.cast(), x, y);
        }
    };
    match x {
        Some(x) => stream.run_on_host::<(In<T>, InOut<T>)>("fft", (x, y), move |cores, (x, y)| {
            run(cores, Some(x), y);
        }),
        None => {
            stream.run_on_host::<(InOut<T>,)>("fft", (y,), move |cores, (y,)| run(cores, None, y))
        }
    }
    .map(drop)
}

fn with_vectors<T: Float>(
    isa: Isa,
    sweep: &Sweep,
    cores: &mut Cores,
    x: Option<&[T]>,
    y: &mut [T],
) {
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
        32.. => unsafe { avx2::run(sweep, cores, x, y) },
        _ if const { size_of::<T>() == 4 } => {
            sweep.run::<Portable<f32, 4>>(cores, x.map(cast_slice), cast_slice_mut(y));
        }
        _ => sweep.run::<Portable<f64, 2>>(cores, x.map(cast_slice), cast_slice_mut(y)),
    }
}

fn pointwise<T: Float>(cores: &mut Cores, map: Map, inverse: bool, scale: T, x: &[T], y: &mut [T]) {
    let (roots, Axis { len, inner, .. }) = (Roots::of(map.parts()), map.to);
    cores.for_each(y.chunks_mut(SHARE * map.floats()).enumerate(), |(share, y)| {
        let at = share * SHARE;
        let [mut o, mut j, mut i] = [at / inner / len, at / inner % len, at % inner];
        for y in y.chunks_exact_mut(map.floats()) {
            let z = map.element(x, [o, j, i], inverse, |k| roots.get(k)).scale(scale);
            y[0] = z.re;
            if let Some(im) = y.get_mut(1) {
                *im = z.im;
            }
            i += 1;
            if i == inner {
                (j, i) = (j + 1, 0);
            }
            if j == len {
                (o, j) = (o + 1, 0);
            }
        }
    });
}
