//! Filling memory with random numbers. Each block of the generator makes 16 bytes of them.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod generator;
mod shapes;

use std::marker::PhantomData;

use streamexecutor::bytemuck::{cast_slice, cast_slice_mut};
use streamexecutor::{
    DeviceSliceMut, Dims, Float, InOut, KernelDef, Result, Scalar, Stream, kernels,
};

use crate::cache::{LINE, prefetch};
use crate::operand::{check_operands, is_host};
use crate::simd::{self, Isa, Job};
pub use generator::philox;
use philox::Philox;
use shapes::floats::{box_muller, unit_from_word, unit_from_words};

#[kernels(import(crate::random::generator::philox, crate::random::shapes::floats))]
mod device {
    use streamexecutor::thread::*;

    /// Stores word `i` of the `each` that this thread makes. The first `skip` of the launch have no place.
    fn put<T>(out: &mut [T], [skip, each, i]: [usize; 3], word: T) {
        let place = (global_idx().x * each + i).wrapping_sub(skip);
        if place < out.len() {
            out[place] = word;
        }
    }

    /// The offset counts blocks.
    #[kernel(block = 256, no_host)]
    pub fn random_floats<T: Float, const IS_NORMAL: bool>(
        start: Philox,
        skip: usize,
        out: &mut [T],
    ) {
        let [a, b, c, d] = start.block(start.offset + global_idx().x as u64);
        let each = 16 / size_of::<T>();
        for pair in 0..each / 2 {
            let units = match size_of::<T>() {
                4 => [
                    unit_from_word(if pair == 0 { a } else { c }),
                    unit_from_word(if pair == 0 { b } else { d }),
                ],
                _ => [unit_from_words([a, b]), unit_from_words([c, d])],
            };
            let [first, second] = if IS_NORMAL { box_muller(units) } else { units };
            put(out, [skip, each, 2 * pair], first);
            put(out, [skip, each, 2 * pair + 1], second);
        }
    }

    /// `W` is `u32` or `u8`.
    #[kernel(block = 256, no_host)]
    pub fn random_bits<W: Scalar>(start: Philox, skip: usize, out: &mut [W]) {
        let (words, each) =
            (start.block(start.offset + global_idx().x as u64), 16 / size_of::<W>());
        for i in 0..each {
            let byte = i * size_of::<W>();
            put(out, [skip, each, i], (words[byte / 4] >> (byte % 4 * 8)).cast());
        }
    }
}

pub fn floats<T: Float, const IS_NORMAL: bool>(
    call: &str,
    stream: &Stream,
    out: DeviceSliceMut<'_, T>,
    start: Philox,
) -> Result<()> {
    fill::<_, Floats<IS_NORMAL>>(
        (call, stream),
        device::random_floats::<T, IS_NORMAL>(),
        (start, size_of::<T>()),
        out,
    )
}

pub fn bits<T: Scalar>(stream: &Stream, out: DeviceSliceMut<'_, T>, start: Philox) -> Result<()> {
    let (call, start) = (("fill_bits", stream), (start, size_of::<T>()));
    if const { size_of::<T>() >= 4 } {
        fill::<_, Bits>(call, device::random_bits::<u32>(), start, out.cast()?)
    } else {
        fill::<_, Bits>(call, device::random_bits::<u8>(), start, out.cast()?)
    }
}

/// `out` is numbers of `size` bytes, as words.
fn fill<W: Scalar, S: Shape<W>>(
    (call, stream): (&str, &Stream),
    kernel: KernelDef<(Philox, usize, InOut<W>)>,
    (start, size): (Philox, usize),
    out: DeviceSliceMut<'_, W>,
) -> Result<()> {
    check_operands!(call, stream, [] -> [out])?;
    let (numbers, each) = (16 / size as u64, 16 / size_of::<W>());
    let skip = (start.offset % numbers) as usize * size / size_of::<W>();
    let start = start.with_offset(start.offset / numbers);
    if !is_host(stream) {
        let dims = Dims::cover((skip + out.len()).div_ceil(each));
        return stream.launch(&stream.device().load(kernel)?, dims, (start, skip, out)).map(drop);
    }
    let isa = Isa::of(stream.device());
    let run = stream.run_on_host::<(InOut<W>,)>(call, (out,), move |cores, (out,)| {
        cores.for_each(out.chunks_mut(TASK * each).enumerate(), |(task, out)| {
            let start = start.with_offset(start.offset + (task * TASK) as u64);
            simd::run(isa, Fill { start, skip, out, shape: PhantomData::<S> });
        });
    });
    run.map(drop)
}

/// The blocks that a worker takes at once, and those that it has in the L1 cache at once.
const TASK: usize = 2048;
const BATCH: usize = 128;

/// How the host turns words into numbers of as many bytes.
trait Shape<W> {
    fn make(words: &[u32], numbers: &mut [W]);
}

struct Bits;

impl<W: Scalar> Shape<W> for Bits {
    #[inline(always)]
    fn make(words: &[u32], numbers: &mut [W]) {
        numbers.copy_from_slice(cast_slice(words));
    }
}

struct Floats<const IS_NORMAL: bool>;

impl<T: Float, const IS_NORMAL: bool> Shape<T> for Floats<IS_NORMAL> {
    #[inline(always)]
    fn make(words: &[u32], numbers: &mut [T]) {
        if const { size_of::<T>() == 4 } {
            for (number, &word) in numbers.iter_mut().zip(words) {
                *number = unit_from_word(word);
            }
        } else {
            for (number, words) in numbers.iter_mut().zip(words.as_chunks::<2>().0) {
                *number = unit_from_words([words[0], words[1]]);
            }
        }
        if IS_NORMAL {
            for [u, v] in numbers.as_chunks_mut().0 {
                [*u, *v] = box_muller([*u, *v]);
            }
        }
    }
}

/// As a launch of the kernel.
struct Fill<'a, W, S> {
    start: Philox,
    skip: usize,
    out: &'a mut [W],
    shape: PhantomData<S>,
}

impl<W: Scalar, S: Shape<W>> Job for Fill<'_, W, S> {
    type Output = ();

    #[inline(always)]
    fn run<const BYTES: usize>(self) {
        let Self { mut start, mut skip, mut out, .. } = self;
        let (mut blocks, mut room) = ([[0_u32; 4]; BATCH], [0_u64; 2 * BATCH]);
        let (numbers, each) = (cast_slice_mut::<_, W>(&mut room), 16 / size_of::<W>());
        while !out.is_empty() {
            let count = (skip + out.len()).div_ceil(each).min(BATCH);
            // The output's lines arrive while its numbers are made.
            (0..16 * count)
                .step_by(LINE)
                .for_each(|at| prefetch::<true>(out.as_ptr().cast::<u8>().wrapping_add(at)));
            make_blocks::<BYTES>(start, &mut blocks, count);
            S::make(blocks[..count].as_flattened(), &mut numbers[..count * each]);
            let made;
            (made, out) = out.split_at_mut(out.len().min(count * each - skip));
            made.copy_from_slice(&numbers[skip..][..made.len()]);
            (start.offset, skip) = (start.offset + count as u64, 0);
        }
    }
}

/// Makes `count` blocks or a few more, in a job with vectors of `BYTES`.
#[inline(always)]
fn make_blocks<const BYTES: usize>(start: Philox, blocks: &mut [[u32; 4]; BATCH], count: usize) {
    #[cfg(target_arch = "x86_64")]
    if const { BYTES >= 32 } {
        // SAFETY: only a job that runs with AVX2 has such vectors.
        return unsafe {
            avx2::blocks(start, &mut blocks.as_chunks_mut().0[..count.div_ceil(avx2::GROUP)])
        };
    }
    for (index, block) in blocks[..count].iter_mut().enumerate() {
        *block = start.block(start.offset + index as u64);
    }
}
