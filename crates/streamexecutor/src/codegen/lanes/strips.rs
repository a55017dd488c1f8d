//! Moving a short *strip* of memory for each lane, such as the fields of a struct.
//!
//! The strips are turned on their side, into a vector for each of their first `WORDS` words. The
//! [contract of every access](super::memory) holds for each element of a strip.

use std::mem::MaybeUninit;

use super::backend::{Simd, is_basic};
use super::vector::reinterpret;
use super::{Area, Lane, M, V};
use crate::codegen::Isa;

/// The first four words of each lane's strip. Those past its end hold anything.
#[derive(Clone, Copy)]
pub struct Strips<S: Simd>(pub(super) [V<u32, S>; 4]);

/// The bytes that are read of each strip.
pub(super) const fn width(words: usize) -> usize {
    if words <= 2 { 8 } else { 16 }
}

/// Whether a few permutes of whole vectors beat a move for each strip.
const fn is_wide<S: Simd>() -> bool {
    matches!(S::ISA, Isa::Avx512)
}

/// Whether one instruction moves a gang's strips of this stride.
const fn interleaves<S: Simd>(stride: usize) -> bool {
    S::INTERLEAVES && matches!(stride, 8 | 12 | 16)
}

impl<S: Simd> Strips<S> {
    /// Strips of zeros.
    #[inline(always)]
    pub fn new(proof: M<S>) -> Self {
        Self([V::zero(proof); 4])
    }

    /// The element that lies `OFFSET` bytes into each strip.
    #[inline(always)]
    pub fn get<T: Lane, const OFFSET: usize>(self) -> V<T, S> {
        let word = self.0[OFFSET / 4];
        if const { size_of::<T>() == 8 } {
            // SAFETY: a vector of 64-bit lanes is two of 32-bit ones, and any bits are valid.
            return unsafe { reinterpret(zip(word, self.0[(OFFSET / 4 + 1) % 4])) };
        }
        V::from_words(word, word.constant(OFFSET as u32))
    }

    /// With an element there, in place of zeros.
    #[inline(always)]
    pub fn with<T: Lane, const OFFSET: usize>(mut self, value: V<T, S>) -> Self {
        if const { size_of::<T>() == 8 } {
            // SAFETY: as for `get`.
            let [low, high] = unsafe { reinterpret(value) };
            [self.0[OFFSET / 4], self.0[(OFFSET / 4 + 1) % 4]] = unzip(low, high);
        } else {
            let own = value.constant(const { (u64::MAX >> (64 - 8 * size_of::<T>())) as u32 });
            let bits = value.retype::<u32>().and(own).shl(value.constant(8 * OFFSET as u32));
            self.0[OFFSET / 4] = self.0[OFFSET / 4].or(bits);
        }
        self
    }

    /// Whether strips of this memory can be moved at all. Plain Rust has no atomic that may span the
    /// elements of other atomics.
    #[inline(always)]
    pub fn suit<const RACY: bool>(area: Area) -> bool {
        !(S::PORTABLE && RACY) && area.is_small()
    }

    /// Whether [`Self::load_strided`] can read them. `first` is the offset of lane 0's strip, and some
    /// of each active lane's strip is in the area.
    #[inline(always)]
    pub fn fit<const RACY: bool>(area: Area, first: usize, stride: usize, mask: M<S>) -> bool {
        if area.has_slack {
            return stride <= 16 || mask.all();
        }
        let last = first.wrapping_add(stride.wrapping_mul(S::LANES - 1));
        let tail = if stride < 4 { 4 * S::LANES + 16 } else { 16 };
        Self::suit::<RACY>(area)
            && stride as i32 as usize == stride
            && first.max(last) < area.bytes.saturating_sub(tail - 1)
    }

    /// Loads strips that are `stride` bytes apart. `KNOWN` is that stride, or 0.
    ///
    /// # Safety
    ///
    /// The strips [`Self::fit`].
    #[inline(always)]
    pub unsafe fn load_strided<const RACY: bool, const WORDS: usize, const KNOWN: usize>(
        ptr: *const u8,
        stride: usize,
    ) -> Self {
        // SAFETY: no arm reads further than `fit` allows for, and that took a mask.
        unsafe {
            let at = |bytes: usize| ptr.wrapping_add(bytes);
            macro_rules! vector {
                ($bytes:expr, $number:expr) => {
                    V::<u32, S>::load_whole::<RACY>(at($bytes + 4 * S::LANES * $number))
                };
            }
            if const { KNOWN == 4 && WORDS == 1 } {
                Self([vector!(0, 0); 4])
            } else if const { S::PORTABLE } {
                S::load_strips::<RACY, WORDS>(|lane| at(lane.wrapping_mul(stride)))
            } else if const { interleaves::<S>(KNOWN) && 4 * WORDS <= KNOWN } {
                S::load_interleaved::<RACY, KNOWN>(ptr)
            } else if const { KNOWN != 0 && KNOWN < 4 && WORDS == 1 } {
                let (words, offsets) = (vector!(0, 0), V::<u32, S>::ramp(0, KNOWN as u32));
                let (number, bits) =
                    (offsets.shr(words.constant(2)), offsets.shl(words.constant(3)));
                let low = S::permute(words, words, number).shr(bits);
                let high = S::permute(words, words, number.add(words.constant(1)));
                Self([low.or(high.add(high).shl(bits.not())); 4])
            } else if const { KNOWN == 8 } {
                let [a, b] = unzip(vector!(0, 0), vector!(0, 1));
                let [c, d] = if WORDS > 2 { unzip(vector!(8, 0), vector!(8, 1)) } else { [a, b] };
                Self([a, b, c, d])
            } else if const { KNOWN == 12 && WORDS <= 3 && is_wide::<S>() } {
                let whole = [vector!(0, 0), vector!(0, 1), vector!(0, 2)];
                let [a, b, c] = [V::ramp(0, 3), V::ramp(1, 3), V::ramp(2, 3)];
                let first = choose(whole, a);
                Self([first, choose(whole, b), choose(whole, c), first])
            } else if const { KNOWN == 16 && is_wide::<S>() } {
                let [even, odd] = unzip(vector!(0, 0), vector!(0, 1));
                let [later_even, later_odd] = unzip(vector!(0, 2), vector!(0, 3));
                let ([a, c], [b, d]) = (unzip(even, later_even), unzip(odd, later_odd));
                Self([a, b, c, d])
            } else {
                S::load_strips::<RACY, WORDS>(
                    #[inline(always)]
                    |lane| at(lane.wrapping_mul(stride)),
                )
            }
        }
    }

    /// Loads the strips that start `before` bytes in front of these offsets, and tells whether it could.
    ///
    /// # Safety
    ///
    /// The mask is not empty. If the area is small, each active lane's offset is in it.
    #[inline(always)]
    pub unsafe fn load<const RACY: bool, const WORDS: usize>(
        area: Area,
        offsets: V<u32, S>,
        before: u32,
        mask: M<S>,
    ) -> (bool, Self) {
        let starts = offsets.sub(offsets.constant(before));
        let end = offsets.constant(area.bytes.saturating_sub(width(WORDS) - 1) as u32);
        if !area.has_slack && (!Self::suit::<RACY>(area) || mask.and(starts.ge(end)).any()) {
            std::hint::cold_path();
            return (false, Self::new(mask));
        }
        if const { WORDS <= 2 && !RACY && !is_basic::<S>() } && area.gathers.are_quick() {
            // SAFETY: as below. The instructions that `gather` then uses need no alignment.
            let [low, high] = unsafe {
                match WORDS {
                    1 => [S::gather::<u32, false>(area, starts, mask); 2],
                    _ => {
                        let [a, b] = reinterpret(S::gather::<u64, false>(area, starts, mask));
                        unzip(a, b)
                    }
                }
            };
            return (true, Self([low, high, low, high]));
        }
        let mut memory = MaybeUninit::uninit();
        let starts = V::select(mask, starts, V::zero(mask)).spill(&mut memory);
        let at = |lane| area.start.wrapping_offset(starts(lane) as i32 as isize).cast_const();
        // SAFETY: each active lane's strip is in the area or its slack, and so the first strip is too.
        (true, unsafe { S::load_strips::<RACY, WORDS>(at) })
    }

    /// [`Self::load`], out of line.
    ///
    /// # Safety
    ///
    /// As for that.
    #[inline(always)]
    pub unsafe fn load_apart<const RACY: bool, const WORDS: usize>(
        area: Area,
        offsets: V<u32, S>,
        before: u32,
        mask: M<S>,
    ) -> (bool, Self) {
        // SAFETY: the caller's contract.
        let (fit, strips) = unsafe {
            S::apart(
                (area, offsets, before, mask),
                #[inline(always)]
                |(area, offsets, before, mask)| {
                    Self::load::<RACY, WORDS>(area, offsets, before, mask)
                },
            )
        };
        let [a, b, c, d] = strips.0;
        (fit || area.has_slack, Self([a.copied(), b.copied(), c.copied(), d.copied()]))
    }

    /// Stores strips that are `stride` bytes apart. `KNOWN` is that stride, or 0.
    ///
    /// # Safety
    ///
    /// The strips [suit](Self::suit) the memory, and the active lanes' may be written.
    #[inline(always)]
    pub unsafe fn store_strided<const RACY: bool, const WORDS: usize, const KNOWN: usize>(
        self,
        ptr: *mut u8,
        stride: usize,
        mask: M<S>,
    ) {
        let [a, b, c, d] = self.0;
        // SAFETY: the caller's contract. Strips that touch, of a whole gang, are so many vectors.
        unsafe {
            // Without masked moves, part of a gang is stored as words that must be aligned.
            if const { KNOWN == 4 && WORDS == 1 && !S::PORTABLE }
                && (!is_basic::<S>() || mask.all())
            {
                return a.store::<RACY>(ptr, mask);
            }
            if const { KNOWN == 4 * WORDS && interleaves::<S>(KNOWN) } && mask.all() {
                return S::store_interleaved::<KNOWN>(self, ptr);
            }
            if const { KNOWN == 4 * WORDS && !S::PORTABLE && (WORDS == 2 || is_wide::<S>()) }
                && mask.all()
            {
                let vectors = if const { WORDS == 2 } {
                    let [first, second] = zip(a, b);
                    [first, second, a, a]
                } else if const { WORDS == 3 } {
                    let places = const { thirds(S::LANES) };
                    let place = |part: usize| places.as_ptr().add(S::LANES * part).cast();
                    let first = choose([a, b, c], V::load_whole::<false>(place(0)));
                    let second = choose([a, b, c], V::load_whole::<false>(place(1)));
                    [first, second, choose([a, b, c], V::load_whole::<false>(place(2))), a]
                } else {
                    let ([even, later_even], [odd, later_odd]) = (zip(a, c), zip(b, d));
                    let ([first, second], [third, fourth]) =
                        (zip(even, odd), zip(later_even, later_odd));
                    [first, second, third, fourth]
                };
                for (part, vector) in vectors[..WORDS].iter().enumerate() {
                    vector.store::<RACY>(ptr.add(4 * S::LANES * part), M::splat(true));
                }
                return;
            }
            S::store_strips::<RACY, WORDS>(
                self,
                mask,
                #[inline(always)]
                |lane| ptr.wrapping_add(lane.wrapping_mul(stride)),
            );
        }
    }

    /// Stores strips at these offsets from `start`.
    ///
    /// # Safety
    ///
    /// As for [`Self::store_strided`].
    #[inline(always)]
    pub unsafe fn store<const RACY: bool, const WORDS: usize>(
        self,
        start: *mut u8,
        offsets: V<u32, S>,
        mask: M<S>,
    ) {
        let mut memory = MaybeUninit::uninit();
        let offsets = offsets.spill(&mut memory);
        // SAFETY: the caller's contract.
        unsafe {
            S::store_strips::<RACY, WORDS>(
                self,
                mask,
                #[inline(always)]
                |lane| start.wrapping_add(offsets(lane) as usize),
            );
        }
    }
}

/// The even lanes of two vectors end to end, and the odd ones.
#[inline(always)]
fn unzip<S: Simd>(low: V<u32, S>, high: V<u32, S>) -> [V<u32, S>; 2] {
    // SAFETY: the vectors exist.
    unsafe { [S::permute(low, high, V::ramp(0, 2)), S::permute(low, high, V::ramp(1, 2))] }
}

/// The inverse of [`unzip`].
#[inline(always)]
fn zip<S: Simd>(even: V<u32, S>, odd: V<u32, S>) -> [V<u32, S>; 2] {
    // SAFETY: the vectors exist.
    let [low, high] = unsafe { [V::<u32, S>::ramp(0, 1), V::ramp(S::LANES as u32, 1)] };
    let (one, lanes) = (even.constant(1), even.constant(S::LANES as u32));
    [
        S::permute(even, odd, low.shr(one).add(low.and(one).mul(lanes))),
        S::permute(even, odd, high.shr(one).add(high.and(one).mul(lanes))),
    ]
}

/// The lanes at these places, of three vectors end to end.
#[inline(always)]
fn choose<S: Simd>([a, b, c]: [V<u32, S>; 3], places: V<u32, S>) -> V<u32, S> {
    let is_early = places.lt(places.constant(2 * S::LANES as u32));
    V::select(is_early, S::permute(a, b, places), S::permute(c, c, places))
}

/// The places that interleave three vectors.
const fn thirds(lanes: usize) -> [u32; 48] {
    let (mut places, mut at) = ([0; 48], 0);
    while at < places.len() {
        places[at] = (at % 3 * lanes + at / 3) as u32;
        at += 1;
    }
    places
}
