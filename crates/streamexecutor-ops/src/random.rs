//! Random numbers, and filling memory with them.

use streamexecutor::{
    DeviceSliceMut, Dims, Float, InOut, KernelDef, Result, Scalar, Stream, kernels,
};

use crate::operand::check_operands;
use philox::Philox;

/// Philox4x32-10, for ordinary Rust and for kernels: `#[kernels(import(streamexecutor_ops::philox))]`.
///
/// It is the generator of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
/// It is not for cryptography.
///
/// ```
/// use streamexecutor::{Device, Dims, Result, kernels};
///
/// #[kernels(import(streamexecutor_ops::philox))]
/// mod darts {
///     use streamexecutor::thread::*;
///
///     #[kernel]
///     pub fn throw(seed: u64, hits: &mut [u32]) {
///         let mut random = Philox::new(seed).with_stream(global_idx().x as u64).generator();
///         let (x, y) = (random.uniform::<f32>(), random.uniform::<f32>());
///         atomic_add(&mut hits[0], (x * x + y * y < 1.0) as u32);
///     }
/// }
///
/// fn main() -> Result<()> {
///     let device = Device::best()?;
///     let mut hits = device.zeros(1)?;
///     let throw = device.load(darts::throw())?;
///     device.create_stream()?.launch(&throw, Dims::cover(4096), (42, &mut hits))?;
///     assert!((hits.to_vec()?[0] as f32 / 1024.0 - 3.14).abs() < 0.1);
///     Ok(())
/// }
/// ```
#[kernels]
pub mod philox {
    use streamexecutor::thread::*;

    /// The four words for a counter and a key.
    #[inline]
    pub fn philox4x32(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
        let ([mut a, mut b, mut c, mut d], [mut low, mut high]) = (counter, key);
        for _ in 0..10 {
            let (first, second) = (a as u64 * 0xD251_1F53, c as u64 * 0xCD9E_8D57);
            [a, b, c, d] = [
                (second >> 32) as u32 ^ b ^ low,
                second as u32,
                (first >> 32) as u32 ^ d ^ high,
                first as u32,
            ];
            (low, high) = (low.wrapping_add(0x9E37_79B9), high.wrapping_add(0xBB67_AE85));
        }
        [a, b, c, d]
    }

    /// A place in a sequence of random numbers. A `u64` converts to the start of its own.
    #[derive(Debug, PartialEq, Eq)]
    pub struct Philox {
        /// The key.
        pub seed: u64,
        /// Which of the seed's sequences it is. They are independent, so each thread can have one.
        pub stream: u64,
        /// How many numbers come before it, of the type that is drawn.
        pub offset: u64,
    }

    impl Philox {
        /// The start of a seed's first sequence.
        #[inline]
        pub const fn new(seed: u64) -> Self {
            Self { seed, stream: 0, offset: 0 }
        }

        /// The same place in another sequence of the seed.
        #[inline]
        pub const fn with_stream(self, stream: u64) -> Self {
            Self { stream, ..self }
        }

        /// Another place in the sequence. A fill from there goes on where one of `offset` elements ended.
        #[inline]
        pub const fn with_offset(self, offset: u64) -> Self {
            Self { offset, ..self }
        }

        /// Words `4 * index` to `4 * index + 3` of the whole sequence, whatever the offset.
        #[inline]
        pub fn block(self, index: u64) -> [u32; 4] {
            let counter = [
                index as u32,
                (index >> 32) as u32,
                self.stream as u32,
                (self.stream >> 32) as u32,
            ];
            philox4x32(counter, [self.seed as u32, (self.seed >> 32) as u32])
        }

        /// Draws numbers one after the other, from the offset on.
        #[inline]
        pub fn generator(self) -> Generator {
            Generator { sequence: self, skip: self.offset, block: 0, words: [0; 4], left: 0 }
        }
    }

    impl From<u64> for Philox {
        #[inline]
        fn from(seed: u64) -> Self {
            Self::new(seed)
        }
    }

    /// Gives the numbers that a fill from the same [`Philox`] does, as long as they are of one type.
    #[derive(Clone, Copy, Debug)]
    pub struct Generator {
        sequence: Philox,
        /// The numbers to pass over, once the first draw shows their size.
        skip: u64,
        /// The one to compute next.
        block: u64,
        /// The first `left` have not been used.
        words: [u32; 4],
        left: u32,
    }

    impl Generator {
        /// The next word, for a number of `size` words.
        #[inline]
        fn word(&mut self, size: u64) -> u32 {
            if self.left == 0 {
                let (block, used) = (
                    self.block.wrapping_add(self.skip / (4 / size)),
                    self.skip % (4 / size) * size,
                );
                let [a, b, c, d] = self.sequence.block(block);
                self.words = match used {
                    0 => [a, b, c, d],
                    1 => [b, c, d, 0],
                    2 => [c, d, 0, 0],
                    _ => [d, 0, 0, 0],
                };
                (self.block, self.skip, self.left) = (block.wrapping_add(1), 0, 4 - used as u32);
            }
            let [word, b, c, d] = self.words;
            (self.words, self.left) = ([b, c, d, 0], self.left - 1);
            word
        }

        /// 32 random bits.
        #[inline]
        pub fn next_u32(&mut self) -> u32 {
            self.word(1)
        }

        /// 64 random bits, of which the low ones come first in the sequence.
        #[inline]
        pub fn next_u64(&mut self) -> u64 {
            self.word(2) as u64 | (self.word(2) as u64) << 32
        }

        /// A number in [0, 1).
        #[inline]
        pub fn uniform<T: Float>(&mut self) -> T {
            if size_of::<T>() == 4 {
                unit_from_word(self.next_u32())
            } else {
                unit_from_words([self.word(2), self.word(2)])
            }
        }

        /// Two independent numbers with a mean of 0 and a deviation of 1. They are those of a fill if
        /// the offset is even.
        #[inline]
        pub fn normal_pair<T: Float>(&mut self) -> [T; 2] {
            box_muller([self.uniform(), self.uniform()])
        }

        /// The first of such a pair.
        #[inline]
        pub fn normal<T: Float>(&mut self) -> T {
            self.normal_pair::<T>()[0]
        }
    }

    /// A number in [0, 1) from the top 24 bits, as each uniform `f32` is made.
    #[inline]
    pub fn unit_from_word<T: Float>(bits: u32) -> T {
        ((bits >> 8) as i32).cast::<T>() * (1.0 / 16_777_216_f32).cast()
    }

    /// A number in [0, 1) from the top 53 bits of a low and a high word, as each uniform `f64` is made.
    #[inline]
    pub fn unit_from_words<T: Float>([low, high]: [u32; 2]) -> T {
        // Vectors convert an `i32` quickly, and each part and the sum are exact.
        let rest = ((high & 255) << 21 | low >> 11) as i32;
        unit_from_word::<T>(high) + rest.cast::<T>() * (1.0 / 9_007_199_254_740_992_f32).cast()
    }

    /// Two normal numbers from two in [0, 1).
    #[inline]
    pub fn box_muller<T: Float>([u, v]: [T; 2]) -> [T; 2] {
        // In three parts, so that a device without `f64` needs none.
        let tau = 6.283_185_5_f32.cast::<T>()
            - 1.748_455_5e-7_f32.cast::<T>()
            - 6.860_498e-15_f32.cast::<T>();
        let radius = ((T::ONE - u).ln() * (-2.0_f32).cast()).sqrt();
        [radius * (tau * v).cos(), radius * (tau * v).sin()]
    }
}

/// These have host code too, which has the vector logarithm and sine that plain Rust lacks.
#[kernels(import(crate::random::philox))]
mod device {
    use streamexecutor::thread::*;

    /// Stores this thread's numbers. The first `skip` of the launch have no place.
    fn put<T: Copy, const N: usize>(out: &mut [T], skip: usize, numbers: [T; N]) {
        let start = (global_idx().x * N).wrapping_sub(skip);
        if start < out.len() && out.len() - start >= N {
            numbers.into_iter().enumerate().for_each(|(i, number)| out[start + i] = number);
        } else {
            for (i, number) in numbers.into_iter().enumerate() {
                if let Some(place) = out.get_mut(start.wrapping_add(i)) {
                    *place = number;
                }
            }
        }
    }

    /// The offset counts blocks.
    fn own_block(start: Philox) -> [u32; 4] {
        start.block(start.offset + global_idx().x as u64)
    }

    #[kernel(block = 256)]
    pub fn random_floats<T: Float, const IS_NORMAL: bool>(
        start: Philox,
        skip: usize,
        out: &mut [T],
    ) {
        let [a, b, c, d] = own_block(start);
        let shaped = |pair: [T; 2]| if IS_NORMAL { box_muller(pair) } else { pair };
        if size_of::<T>() == 4 {
            let ([a, b], [c, d]) =
                (shaped([a, b].map(unit_from_word)), shaped([c, d].map(unit_from_word)));
            put(out, skip, [a, b, c, d]);
        } else {
            put(out, skip, shaped([[a, b], [c, d]].map(unit_from_words)));
        }
    }

    /// `W` is `u32` or `u8`.
    #[kernel(block = 256)]
    pub fn random_bits<W: Scalar>(start: Philox, skip: usize, out: &mut [W]) {
        let words = own_block(start);
        if size_of::<W>() == 4 {
            put(out, skip, words.map(|word| word.cast()));
        } else {
            for i in 0..16 {
                let word = if i < 8 {
                    if i < 4 { words[0] } else { words[1] }
                } else if i < 12 {
                    words[2]
                } else {
                    words[3]
                };
                if let Some(place) = out.get_mut((global_idx().x * 16 + i).wrapping_sub(skip)) {
                    *place = (word >> (i % 4 * 8)).cast();
                }
            }
        }
    }
}

/// Each thread makes one block of 16 bytes. `out` is numbers of `size` bytes, in words.
fn fill<W: Scalar>(
    (call, stream): (&str, &Stream),
    kernel: KernelDef<(Philox, usize, InOut<W>)>,
    (start, size): (Philox, usize),
    out: DeviceSliceMut<'_, W>,
) -> Result<()> {
    check_operands!(call, stream, [] -> [out])?;
    let (numbers, words) = (16 / size as u64, 16 / size_of::<W>());
    let skip = (start.offset % numbers) as usize * size / size_of::<W>();
    let dims = Dims::cover((skip + out.len()).div_ceil(words));
    stream
        .launch(
            &stream.device().load(kernel)?,
            dims,
            (start.with_offset(start.offset / numbers), skip, out),
        )
        .map(drop)
}

pub fn floats<T: Float, const IS_NORMAL: bool>(
    call: &str,
    stream: &Stream,
    out: DeviceSliceMut<'_, T>,
    start: Philox,
) -> Result<()> {
    fill((call, stream), device::random_floats::<T, IS_NORMAL>(), (start, size_of::<T>()), out)
}

pub fn bits<T: Scalar>(stream: &Stream, out: DeviceSliceMut<'_, T>, start: Philox) -> Result<()> {
    let (call, start) = (("fill_bits", stream), (start, size_of::<T>()));
    if const { size_of::<T>() >= 4 } {
        fill(call, device::random_bits::<u32>(), start, out.cast()?)
    } else {
        fill(call, device::random_bits::<u8>(), start, out.cast()?)
    }
}
