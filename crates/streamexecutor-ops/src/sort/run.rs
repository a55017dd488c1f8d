//! Keys with their values, and the order of keys.

use std::ops::Range;

use streamexecutor::Scalar;
use streamexecutor::bytemuck::cast;

use crate::number::rules::is_float;
use crate::simd::{self, Isa, Job};

/// The bits to invert, in a key whose top bit is clear and in one whose top bit is set, for its bits
/// to have its order. That of floats is `total_cmp`'s.
#[inline(always)]
pub fn flips<K: Scalar>() -> [u64; 2] {
    let all = u64::MAX >> (64 - 8 * size_of::<K>());
    let top = all ^ all >> 1;
    match (is_float::<K>(), K::MIN < K::ZERO) {
        (true, _) => [top, all],
        (false, true) => [top, top],
        (false, false) => [0, 0],
    }
}

/// A number that has the key's place in the order.
#[inline(always)]
pub fn rank<K: Scalar>(key: K) -> u64 {
    let [flip, flip_negative] = flips::<K>();
    macro_rules! flipped {
        ($bits:ty, $signed:ty) => {{
            let bits: $bits = cast(key);
            let if_negative = (bits as $signed >> (<$bits>::BITS - 1)) as $bits;
            u64::from(bits ^ (flip as $bits | flip_negative as $bits & if_negative))
        }};
    }
    match size_of::<K>() {
        1 => flipped!(u8, i8),
        2 => flipped!(u16, i16),
        4 => flipped!(u32, i32),
        _ => flipped!(u64, i64),
    }
}

/// The least and the greatest rank of some keys.
#[derive(Clone, Copy)]
pub struct Spread {
    pub least: u64,
    pub greatest: u64,
}

impl Spread {
    pub const NONE: Self = Self { least: u64::MAX, greatest: 0 };

    #[inline(never)]
    pub fn of<K: Scalar>(isa: Isa, keys: &[K]) -> Self {
        simd::run(isa, FindSpread(keys))
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest) }
    }

    /// How many bits a rank has once the least is taken from it.
    #[inline]
    pub fn bits(self) -> u32 {
        u64::BITS - (self.greatest - self.least).leading_zeros()
    }
}

struct FindSpread<'a, K>(&'a [K]);

impl<K: Scalar> Job for FindSpread<'_, K> {
    type Output = Spread;

    #[inline(always)]
    fn run<const BYTES: usize>(self) -> Spread {
        let (mut narrow, mut wide) = ((u32::MAX, 0), Spread::NONE);
        for &key in self.0 {
            let rank = rank(key);
            narrow = (narrow.0.min(rank as u32), narrow.1.max(rank as u32));
            wide = wide.and(Spread { least: rank, greatest: rank });
        }
        if size_of::<K>() <= 4 {
            Spread { least: narrow.0.into(), greatest: narrow.1.into() }
        } else {
            wide
        }
    }
}

/// As many values as keys. For keys alone, the values are `()`.
pub struct Run<'a, K, V> {
    pub keys: &'a mut [K],
    pub values: &'a mut [V],
}

impl<'a, K: Copy, V: Copy> Run<'a, K, V> {
    pub fn new(keys: &'a mut [K], values: &'a mut [V]) -> Self {
        assert_eq!(keys.len(), values.len());
        Self { keys, values }
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn part(&mut self, range: Range<usize>) -> Run<'_, K, V> {
        Run { keys: &mut self.keys[range.clone()], values: &mut self.values[range] }
    }

    /// Takes the first `len` elements off it.
    pub fn split_off(&mut self, len: usize) -> Self {
        let parts = self.keys.split_off_mut(..len).zip(self.values.split_off_mut(..len));
        parts.map(|(keys, values)| Self { keys, values }).expect("it has that many")
    }

    pub fn copy_from(&mut self, other: &Run<'_, K, V>) {
        self.keys.copy_from_slice(other.keys);
        self.values.copy_from_slice(other.values);
    }
}
