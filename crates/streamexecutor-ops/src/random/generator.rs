//! The generator.

use streamexecutor::kernels;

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
#[kernels(import(crate::random::shapes::floats))]
pub mod philox {
    use streamexecutor::thread::*;

    pub(in crate::random) const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
    pub(in crate::random) const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

    /// The four words for a counter and a key.
    #[inline(always)]
    pub fn philox4x32(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
        let ([mut a, mut b, mut c, mut d], [mut low, mut high]) = (counter, key);
        for _ in 0..10 {
            let (first, second) =
                (a as u64 * MULTIPLIERS[0] as u64, c as u64 * MULTIPLIERS[1] as u64);
            [a, b, c, d] = [
                (second >> 32) as u32 ^ b ^ low,
                second as u32,
                (first >> 32) as u32 ^ d ^ high,
                first as u32,
            ];
            (low, high) = (low.wrapping_add(KEY_STEPS[0]), high.wrapping_add(KEY_STEPS[1]));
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
        #[inline(always)]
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
}
