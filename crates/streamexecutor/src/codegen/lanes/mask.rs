//! Masks: one truth value for each lane.

use super::backend::{Mask, Simd};

/// A `bool` in each lane.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct M<S: Simd>(pub(super) S::Mask);

impl<S: Simd> M<S> {
    /// The same in every lane.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    #[inline(always)]
    pub unsafe fn splat(value: bool) -> Self {
        // SAFETY: the caller vouches for the processor, and the counts are in range.
        Self(unsafe { if value { Mask::first_n(S::LANES) } else { Mask::first_n(0) } })
    }

    /// True in the lanes below `n`, which may exceed their number.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    #[inline(always)]
    pub unsafe fn first_n(n: usize) -> Self {
        // SAFETY: the caller vouches for the processor, and the count is clamped.
        Self(unsafe { Mask::first_n(if n < S::LANES { n } else { S::LANES }) })
    }

    /// `self & other`.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(self.0.and(other.0))
    }

    /// `self | other`.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        Self(self.0.or(other.0))
    }

    /// `self ^ other`.
    #[inline(always)]
    pub fn xor(self, other: Self) -> Self {
        Self(self.0.xor(other.0))
    }

    /// `!self`.
    #[inline(always)]
    pub fn not(self) -> Self {
        Self(self.0.not())
    }

    /// `self & !other`.
    #[inline(always)]
    pub fn and_not(self, other: Self) -> Self {
        Self(self.0.and(other.0.not()))
    }

    /// `yes` where `mask` is true, and `no` elsewhere.
    #[inline(always)]
    pub fn select(mask: Self, yes: Self, no: Self) -> Self {
        mask.and(yes).or(no.and_not(mask))
    }

    /// Whether some lane is true.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.0.any()
    }

    /// Whether every lane is true.
    #[inline(always)]
    pub fn all(self) -> bool {
        self.0.all(S::LANES)
    }

    /// Lane 0 in the lowest bit, and so on.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.0.bits()
    }

    /// Visits the true lanes in rising order. A full mask gets a loop that LLVM can unroll.
    #[inline(always)]
    pub(super) fn for_each(self, mut visit: impl FnMut(usize)) {
        if self.all() {
            for lane in 0..S::LANES {
                visit(lane);
            }
        } else {
            set_bits(self.bits()).for_each(visit);
        }
    }
}

/// The positions of the set bits, rising.
#[inline]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = bits.trailing_zeros() as usize;
        bits &= bits.checked_sub(1)?;
        Some(position)
    })
}
