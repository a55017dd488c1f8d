//! Loads and stores at any place in each lane, under the [contract of every access](super::memory).
//!
//! Offsets are in bytes. In a [small](Area::is_small) memory they have 32 bits.

use std::mem::MaybeUninit;

use super::backend::{Simd, is_basic};
use super::lane::is_narrow;
use super::mask::set_bits;
use super::{Area, Gathers, Lane, M, V, scalar};

impl<T: Lane, S: Simd> V<T, S> {
    /// Loads from a small memory.
    ///
    /// # Safety
    ///
    /// As for [`Self::load`]. The active lanes' elements are in the area.
    #[inline(always)]
    pub unsafe fn gather<const RACY: bool>(area: Area, offsets: V<u32, S>, mask: M<S>) -> Self {
        // SAFETY: the caller's contract.
        unsafe { S::gather_aligned::<T, RACY>(area, offsets, mask) }
    }

    /// [`Self::gather`] by two loads and a permute, if that will do.
    ///
    /// # Safety
    ///
    /// As for that.
    #[inline(always)]
    pub(super) unsafe fn gather_near_or_far<const RACY: bool>(
        area: Area,
        offsets: V<u32, S>,
        mask: M<S>,
    ) -> Self {
        // SAFETY: the caller's contract.
        unsafe {
            if const { size_of::<T>() <= 4 && !is_basic::<S>() }
                && let Some(words) = V::near_words::<RACY>(area, offsets, mask)
            {
                return Self::from_words(words, offsets);
            }
            S::gather::<T, RACY>(area, offsets, mask)
        }
    }

    /// Loads from any memory, out of line.
    ///
    /// # Safety
    ///
    /// As for [`Self::gather`].
    #[inline(always)]
    pub unsafe fn gather_apart<const RACY: bool>(
        area: Area,
        offsets: V<usize, S>,
        mask: M<S>,
    ) -> Self {
        // SAFETY: the caller's contract; both arms read what the active lanes name.
        let loaded = unsafe {
            S::apart(
                (area, offsets, mask),
                #[inline(always)]
                |(area, offsets, mask)| {
                    if area.is_small() {
                        return Self::gather::<RACY>(area, offsets.cast(), mask);
                    }
                    let offsets = V::select(mask, offsets, V::zero(mask));
                    Self::from_fn(mask, |lane| {
                        scalar::load::<T, RACY>(area.start.add(offsets.get(lane)))
                    })
                },
            )
        };
        loaded.copied()
    }

    /// [`Self::gather`] lane by lane. Inactive lanes read the first element, which saves branching.
    ///
    /// # Safety
    ///
    /// As for [`Self::gather`].
    #[inline(always)]
    pub(super) unsafe fn gather_each<const RACY: bool>(
        area: Area,
        offsets: V<u32, S>,
        mask: M<S>,
    ) -> Self {
        let offsets = V::select(mask, offsets, V::zero(mask));
        // SAFETY: the caller's contract, and an area that has an element has one at its start.
        Self::from_fn(mask, |lane| unsafe {
            scalar::load::<T, RACY>(area.start.add(offsets.get(lane) as usize))
        })
    }

    /// The elements that lie `offsets` modulo 4 bytes into these words.
    #[inline(always)]
    pub(super) fn from_words(words: V<u32, S>, offsets: V<u32, S>) -> Self {
        if const { is_narrow::<T>() } {
            // The shift masks its amount.
            words.shr(offsets.shl(offsets.constant(3))).retype::<T>().wrap()
        } else {
            words.retype()
        }
    }

    /// Stores to a small memory.
    ///
    /// # Safety
    ///
    /// As for [`Self::gather`].
    #[inline(always)]
    pub unsafe fn scatter<const RACY: bool>(self, start: *mut u8, offsets: V<u32, S>, mask: M<S>) {
        // SAFETY: the caller's contract; both arms write the same addresses. The mask exists.
        unsafe {
            S::with_features(
                (self, start, offsets, mask),
                #[inline(always)]
                |(value, start, offsets, mask)| match offsets
                    .sub(V::ramp(0, size_of::<T>() as u32))
                    .common(mask)
                {
                    Some(first) => {
                        value.store::<RACY>(start.wrapping_offset(first as i32 as isize), mask)
                    }
                    None => S::scatter::<T, RACY>(value, start, offsets, mask),
                },
            );
        }
    }

    /// [`Self::scatter`] lane by lane.
    ///
    /// # Safety
    ///
    /// As for [`Self::gather`].
    #[inline(always)]
    pub(super) unsafe fn scatter_each<const RACY: bool>(
        mut self,
        start: *mut u8,
        mut offsets: V<u32, S>,
        mask: M<S>,
    ) {
        if !mask.all() {
            // The others repeat the last active lane. A loop over those would end unpredictably.
            let last = (mask.bits() | 1).ilog2() as usize;
            self = Self::select(mask, self, self.constant(self.lane(last)));
            offsets = V::select(mask, offsets, self.constant(offsets.lane(last)));
        }
        let mut memory = MaybeUninit::uninit();
        let offsets = offsets.spill(&mut memory);
        for lane in 0..S::LANES {
            // SAFETY: every lane now has an active one's address.
            unsafe { scalar::store::<T, RACY>(start.add(offsets(lane) as usize), self.get(lane)) }
        }
    }

    /// Stores to any memory, out of line.
    ///
    /// # Safety
    ///
    /// As for [`Self::gather`].
    #[inline(always)]
    pub unsafe fn scatter_apart<const RACY: bool>(
        self,
        area: Area,
        offsets: V<usize, S>,
        mask: M<S>,
    ) {
        // SAFETY: the caller's contract; both arms write what the active lanes name.
        unsafe {
            S::apart(
                (self, area, offsets, mask),
                #[inline(always)]
                |(value, area, offsets, mask)| {
                    if area.is_small() {
                        return value.scatter::<RACY>(area.start, offsets.cast(), mask);
                    }
                    for lane in set_bits(mask.bits()) {
                        scalar::store::<T, RACY>(
                            area.start.add(offsets.get(lane)),
                            value.get(lane),
                        );
                    }
                },
            );
        }
    }

    /// Reads a private array: each lane gets its own lane of the element that it names.
    ///
    /// # Safety
    ///
    /// The array is initialised. The mask is not empty, and each active lane names an element.
    #[inline(always)]
    pub unsafe fn pick(array: *mut Self, gathers: Gathers, index: V<u32, S>, mask: M<S>) -> Self {
        // SAFETY: the offsets are those of the lanes that the caller vouches for. They are whole
        // words, for which the area's length is not looked at.
        unsafe {
            if let Some(index) = index.common(mask) {
                return *array.add(index as usize);
            }
            let (start, bytes) = (array.cast(), size_of::<Self>());
            let area = Area { start, bytes, has_slack: false, gathers };
            S::gather::<T::LaneWide, false>(area, Self::private_offsets(index), mask).retype()
        }
    }

    /// Writes a private array: each lane sets its own lane of the element that it names.
    ///
    /// # Safety
    ///
    /// As for [`Self::pick`].
    #[inline(always)]
    pub unsafe fn place(self, array: *mut Self, index: V<u32, S>, mask: M<S>) {
        // SAFETY: the offsets are those of the lanes that the caller vouches for.
        unsafe {
            if let Some(index) = index.common(mask) {
                let element = array.add(index as usize);
                return *element = Self::select(mask, self, *element);
            }
            let wide = self.retype::<T::LaneWide>();
            S::scatter::<_, false>(wide, array.cast(), Self::private_offsets(index), mask);
        }
    }

    #[inline(always)]
    fn private_offsets(index: V<u32, S>) -> V<u32, S> {
        // SAFETY: `index` exists.
        let within = unsafe { V::ramp(0, size_of::<T::LaneWide>() as u32) };
        index.shl(index.constant(const { size_of::<Self>().ilog2() })).add(within)
    }
}

impl<S: Simd> V<u32, S> {
    /// The lowest active lane, in every lane.
    #[inline(always)]
    pub(super) fn first_of(self, mask: M<S>) -> Self {
        S::permute(self, self, self.constant(mask.bits().trailing_zeros() % S::LANES as u32))
    }

    /// The start of a word of a small area that holds the byte at each offset.
    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    pub(super) fn word_starts(self, area: Area) -> Self {
        let last = if area.has_slack { u32::MAX } else { area.bytes as u32 - 4 };
        self.and(self.constant(!3)).min(self.constant(last))
    }

    /// What the active lanes hold, if they agree.
    #[inline(always)]
    fn common(self, mask: M<S>) -> Option<u32> {
        let first = self.first_of(mask);
        (!mask.and(self.ne(first)).any()).then_some(first.first())
    }

    /// The word that each offset is in, if they all lie in two neighbouring vectors. That is so for
    /// a small table, and for most indices that follow from the thread's position. The second is
    /// not worth a test if gathers are quick.
    ///
    /// # Safety
    ///
    /// As for [`Self::gather`], on an instruction set whose loads take an empty mask.
    #[inline(always)]
    unsafe fn near_words<const RACY: bool>(area: Area, offsets: Self, mask: M<S>) -> Option<Self> {
        let (words, lanes) = (offsets.shr(offsets.constant(2)), S::LANES as u32);
        let total = (area.bytes / 4) as u32;
        let (last, room) = match area.has_slack {
            true => (area.bytes.div_ceil(4) as u32, 2 * lanes),
            false => (total, total.min(2 * lanes)),
        };
        let (start, within) = match last <= 2 * lanes {
            true => (0, words),
            false if area.gathers.are_quick() => return None,
            false => {
                let start = words.first_of(mask).and(words.constant(!(lanes - 1)));
                let start = start.min(words.constant(last - 2 * lanes));
                (start.first(), words.sub(start))
            }
        };
        if mask.and(within.ge(words.constant(room))).any() {
            return None;
        }
        // SAFETY: `room` words from `start` on are in the area or its slack. The mask exists.
        unsafe {
            let low = area.start.add(4 * start as usize);
            let high = low.wrapping_add(4 * S::LANES);
            let [low, high] = if room == 2 * lanes {
                [Self::load_whole::<RACY>(low), Self::load_whole::<RACY>(high)]
            } else {
                let above = M::first_n(room.saturating_sub(lanes) as usize);
                [
                    Self::load::<RACY>(low, M::first_n(room as usize)),
                    Self::load::<RACY>(high, above),
                ]
            };
            Some(S::permute(low, high, within))
        }
    }
}
