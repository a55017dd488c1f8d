//! Sixteen lanes, in pairs of AVX2's registers.
//!
//! A gang then has two chains of instructions that do not wait for each other, and shares its scalar
//! work among twice the threads. It also has half as many registers.
//!
//! Either half of a mask may be empty. AVX2's loads allow that, and then touch no lane's address.

use super::super::backend::{Backend, Mask, Register, Simd};
use super::super::memory::strided_by_lane;
use super::super::vector::reinterpret;
use super::super::{Area, Lane, M, Strips, V};
use super::{Avx2, avx2_memory as memory};
use crate::codegen::Isa;

/// x86-64-v3, with twice the lanes of [`Avx2`].
#[derive(Clone, Copy, Debug)]
pub struct Avx2Pair;

impl Simd for Avx2Pair {
    const ISA: Isa = Isa::Avx2;
    const LANES: usize = 2 * HALF;
}

const HALF: usize = Avx2::LANES;

/// The lower lanes of a register or a mask, and the upper ones.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<H>(H, H);

#[inline(always)]
fn split<T: Lane>(value: V<T, Avx2Pair>) -> [V<T, Avx2>; 2] {
    // SAFETY: both are the same lanes in order, and have the same instruction set.
    unsafe { reinterpret(value) }
}

#[inline(always)]
fn join<T: Lane>(low: V<T, Avx2>, high: V<T, Avx2>) -> V<T, Avx2Pair> {
    // SAFETY: as for `split`.
    unsafe { reinterpret([low, high]) }
}

impl Backend for Avx2Pair {
    type Spill = <Avx2 as Backend>::Spill;
    type Mask = Pair<<Avx2 as Backend>::Mask>;
    type I32 = Pair<<Avx2 as Backend>::I32>;
    type I64 = Pair<<Avx2 as Backend>::I64>;
    type F32 = Pair<<Avx2 as Backend>::F32>;
    type F64 = Pair<<Avx2 as Backend>::F64>;

    #[inline(always)]
    fn convert<T: Lane, U: Lane>(value: V<T, Self>) -> V<U, Self> {
        let [low, high] = split(value);
        join(Avx2::convert(low), Avx2::convert(high))
    }

    #[inline(always)]
    fn permute(low: V<u32, Self>, high: V<u32, Self>, places: V<u32, Self>) -> V<u32, Self> {
        let [first, second] = split(places);
        join(among_four(low, high, first), among_four(low, high, second))
    }

    #[inline(always)]
    unsafe fn load_strips<const RACY: bool, const WORDS: usize>(
        address: impl Fn(usize) -> *const u8,
    ) -> Strips<Self> {
        // SAFETY: the caller's contract.
        let (Strips(low), Strips(high)) = unsafe {
            (
                Avx2::load_strips::<RACY, WORDS>(from(0, &address)),
                Avx2::load_strips::<RACY, WORDS>(from(HALF, &address)),
            )
        };
        Strips([
            join(low[0], high[0]),
            join(low[1], high[1]),
            join(low[2], high[2]),
            join(low[3], high[3]),
        ])
    }

    #[inline(always)]
    unsafe fn store_strips<const RACY: bool, const WORDS: usize>(
        Strips([a, b, c, d]): Strips<Self>,
        M(Pair(low, high)): M<Self>,
        address: impl Fn(usize) -> *mut u8,
    ) {
        let [a, b, c, d] = [split(a), split(b), split(c), split(d)];
        let (first, second) = (Strips([a[0], b[0], c[0], d[0]]), Strips([a[1], b[1], c[1], d[1]]));
        // SAFETY: the caller's contract. The higher lanes store later.
        unsafe {
            Avx2::store_strips::<RACY, WORDS>(first, M(low), from(0, &address));
            Avx2::store_strips::<RACY, WORDS>(second, M(high), from(HALF, &address));
        }
    }

    features! { avx2
        unsafe fn with_features<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
            function(argument)
        }

        unsafe fn load_whole<T: Lane, const RACY: bool>(ptr: *const u8) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe {
                let upper = ptr.add(HALF * size_of::<T>());
                join(Avx2::load_whole::<T, RACY>(ptr), Avx2::load_whole::<T, RACY>(upper))
            }
        }

        unsafe fn gather<T: Lane, const RACY: bool>(
            area: Area,
            offsets: V<u32, Self>,
            mask: M<Self>,
        ) -> V<T, Self> {
            let ([first, second], Pair(low, high)) = (split(offsets), mask.0);
            // SAFETY: the caller's contract, so the area has an element for an empty half to read.
            unsafe {
                let low = memory::gather::<T, RACY>(area, first, M(low));
                join(low, memory::gather::<T, RACY>(area, second, M(high)))
            }
        }

        // A permute of four registers is too slow, so each half looks for itself.
        unsafe fn gather_aligned<T: Lane, const RACY: bool>(
            area: Area,
            offsets: V<u32, Self>,
            mask: M<Self>,
        ) -> V<T, Self> {
            let ([first, second], Pair(low, high)) = (split(offsets), mask.0);
            // SAFETY: as for `gather`.
            unsafe {
                let low = V::gather::<RACY>(area, first, M(low));
                join(low, V::gather::<RACY>(area, second, M(high)))
            }
        }

        unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8, mask: M<Self>) -> V<T, Self> {
            let (Pair(low, high), upper) = (mask.0, ptr.wrapping_add(HALF * size_of::<T>()));
            // SAFETY: the caller's contract.
            unsafe {
                if mask.all() {
                    return Self::load_whole::<T, RACY>(ptr);
                }
                join(memory::load::<T, RACY>(ptr, M(low)), memory::load::<T, RACY>(upper, M(high)))
            }
        }

        unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Self>, ptr: *mut u8, mask: M<Self>) {
            let ([first, second], Pair(low, high)) = (split(value), mask.0);
            let upper = ptr.wrapping_add(HALF * size_of::<T>());
            // SAFETY: the caller's contract.
            unsafe {
                if mask.all() {
                    memory::store::<T, RACY>(first, ptr, M::splat(true));
                    return memory::store::<T, RACY>(second, upper, M::splat(true));
                }
                if low.any() {
                    memory::store::<T, RACY>(first, ptr, M(low));
                }
                if high.any() {
                    memory::store::<T, RACY>(second, upper, M(high));
                }
            }
        }
    }

    strided_by_lane!(#[inline] #[target_feature(enable = "avx2")]);
}

/// The addresses of the half that starts at this lane.
#[inline(always)]
fn from<P>(first: usize, address: &impl Fn(usize) -> P) -> impl Fn(usize) -> P {
    #[inline(always)]
    move |lane| address(first + lane)
}

/// Half of [`Avx2Pair::permute`].
#[inline(always)]
fn among_four(low: V<u32, Avx2Pair>, high: V<u32, Avx2Pair>, places: V<u32, Avx2>) -> V<u32, Avx2> {
    let ([a, b], [c, d]) = (split(low), split(high));
    let is_high = places.shl(places.constant(27)).retype::<i32>().lt(V::zero(places));
    V::select(is_high, Avx2::permute(c, d, places), Avx2::permute(a, b, places))
}

/// Defines operations that work on each half by itself.
macro_rules! by_halves {
    ($result:ty: $($name:ident($($operand:ident),*))*) => {$(
        #[inline(always)]
        fn $name(self $(, $operand: Self)*) -> $result {
            Pair(self.0.$name($($operand.0),*), self.1.$name($($operand.1),*))
        }
    )*};
}

impl<H: Mask> Mask for Pair<H> {
    #[inline(always)]
    unsafe fn first_n(n: usize) -> Self {
        // SAFETY: the caller vouches for the processor, and both counts are in range.
        unsafe { Self(H::first_n(n.min(HALF)), H::first_n(n.saturating_sub(HALF))) }
    }

    by_halves!(Self: and(other) or(other) xor(other) not());

    #[inline(always)]
    fn bits(self) -> u32 {
        self.0.bits() | self.1.bits() << HALF
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.0.or(self.1).bits() != 0
    }

    #[inline(always)]
    fn all(self, _: usize) -> bool {
        self.0.and(self.1).all(HALF)
    }
}

impl<H: Register<Avx2>> Register<Avx2Pair> for Pair<H> {
    type Element = H::Element;

    #[inline(always)]
    unsafe fn splat(value: H::Element) -> Self {
        // SAFETY: the caller vouches for the processor.
        let half = unsafe { H::splat(value) };
        Self(half, half)
    }

    #[inline(always)]
    fn select(mask: <Avx2Pair as Backend>::Mask, yes: Self, no: Self) -> Self {
        Self(H::select(mask.0, yes.0, no.0), H::select(mask.1, yes.1, no.1))
    }

    by_halves! { Self:
        add(other) sub(other) mul(other) and(other) or(other) xor(other) min(other) max(other)
        mul_high(other) shl(amount) shr(amount) shr_unsigned(amount)
        min_unsigned(other) max_unsigned(other)
        div(other) mul_add(factor, addend) sqrt() floor() ceil() trunc() round_ties_even()
        rough_inverse_sqrt()
    }

    by_halves!(<Avx2Pair as Backend>::Mask: eq(other) gt(other) gt_unsigned(other) ge(other));
}
