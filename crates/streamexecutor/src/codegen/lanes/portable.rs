//! Lanes in plain Rust, which LLVM turns into SSE2 or the like as far as it can.

use std::hint::select_unpredictable;

use super::super::Isa;
use super::backend::{Backend, Mask, Register, Simd};
use super::memory::strided_by_lane;
use super::{Area, Lane, M, Strips, V, scalar};

/// Four lanes, or one.
#[derive(Clone, Copy, Debug)]
pub struct Plain<const N: usize>;

/// For a processor whose vectors have no module here.
pub type Portable = Plain<4>;

/// One thread at a time. On x86-64 it is compiled as for AVX2, which has `mul_add`.
pub type Single = Plain<1>;

/// A register. As a mask, each lane is 0 or -1.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Lanes<E, const N: usize>([E; N]);

/// Builds [`Lanes`] with no loop to unroll.
macro_rules! lanes {
    (|$lane:ident| $value:expr) => {
        lanes!($lane, $value, 1 2 3)
    };
    ($lane:ident, $value:expr, $($number:literal)*) => {{
        let $lane = 0;
        let mut lanes = [$value; N];
        if const { N == 4 } {$(
            let $lane = $number % N;
            lanes[$lane] = $value;
        )*}
        Lanes(lanes)
    }};
}

impl<const N: usize> Simd for Plain<N> {
    const ISA: Isa = if N == 1 && cfg!(target_arch = "x86_64") { Isa::Avx2 } else { Isa::Baseline };
    const LANES: usize = N;
}

impl<const N: usize> Backend for Plain<N> {
    const PORTABLE: bool = true;
    const FMA: bool = cfg!(any(target_arch = "aarch64", target_feature = "fma"));

    type Spill = i32;
    type Mask = Lanes<i32, N>;
    type I32 = Lanes<i32, N>;
    type I64 = Lanes<i64, N>;
    type F32 = Lanes<f32, N>;
    type F64 = Lanes<f64, N>;

    #[inline]
    unsafe fn with_features<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
        function(argument)
    }

    #[inline]
    fn permute(low: V<u32, Self>, high: V<u32, Self>, places: V<u32, Self>) -> V<u32, Self> {
        let both = [low.0.0, high.0.0];
        V(lanes!(|lane| both.as_flattened()[places.0.0[lane] as usize % (2 * N)]))
    }

    #[inline]
    unsafe fn load_whole<T: Lane, const RACY: bool>(ptr: *const u8) -> V<T, Self> {
        // SAFETY: the caller's contract, and every processor has this instruction set.
        unsafe {
            V::from_fn(M::splat(true), |lane| match RACY {
                true => scalar::load::<T, true>(ptr.add(lane * size_of::<T>())),
                false => ptr.cast::<T>().add(lane).read_unaligned(),
            })
        }
    }

    #[inline]
    unsafe fn gather<T: Lane, const RACY: bool>(
        area: Area,
        offsets: V<u32, Self>,
        mask: M<Self>,
    ) -> V<T, Self> {
        // SAFETY: the caller's contract.
        unsafe { V::gather_each::<RACY>(area, offsets, mask) }
    }

    #[inline]
    unsafe fn load_strips<const RACY: bool, const WORDS: usize>(
        address: impl Fn(usize) -> *const u8,
    ) -> Strips<Self> {
        let strips = lanes!(|lane| address(lane).cast::<i32>());
        let word = |word: usize| {
            V(lanes!(|lane| {
                // SAFETY: the caller's contract, by which the memory is not racy.
                unsafe { strips.0[lane].add(word.min(WORDS - 1)).read_unaligned() }
            }))
        };
        Strips([word(0), word(1), word(2), word(3)])
    }

    #[inline]
    unsafe fn store_strips<const RACY: bool, const WORDS: usize>(
        strips: Strips<Self>,
        mask: M<Self>,
        address: impl Fn(usize) -> *mut u8,
    ) {
        mask.for_each(|lane| {
            for word in 0..WORDS {
                // SAFETY: the caller's contract, by which the memory is not racy.
                unsafe {
                    address(lane).cast::<u32>().add(word).write_unaligned(strips.0[word].get(lane))
                }
            }
        });
    }

    #[inline]
    fn convert<T: Lane, U: Lane>(value: V<T, Self>) -> V<U, Self> {
        V::from_fn(value, |lane| scalar::cast(value.get(lane)))
    }

    #[inline]
    unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8, mask: M<Self>) -> V<T, Self> {
        // SAFETY: the caller's contract.
        unsafe {
            if mask.all() {
                Self::load_whole::<T, RACY>(ptr)
            } else {
                V::load_some::<RACY>(ptr, mask.bits())
            }
        }
    }

    #[inline]
    unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Self>, ptr: *mut u8, mask: M<Self>) {
        // SAFETY: the caller's contract.
        unsafe {
            if mask.all() {
                for lane in 0..Self::LANES {
                    scalar::store::<T, RACY>(ptr.add(lane * size_of::<T>()), value.get(lane));
                }
            } else {
                value.store_some::<RACY>(ptr, mask.bits());
            }
        }
    }

    strided_by_lane!(#[inline]);
}

/// Defines operations from the function of [`scalar`] with the same name.
macro_rules! lanewise {
    ($($name:ident($($operand:ident),*))*) => {$(
        #[inline]
        fn $name(self $(, $operand: Self)*) -> Self {
            lanes!(|lane| scalar::$name(self.0[lane] $(, $operand.0[lane])*))
        }
    )*};
}

/// Defines operations of two operands from an expression.
macro_rules! binary {
    ($result:ty: $($name:ident($a:ident, $b:ident) = $value:expr;)*) => {$(
        #[inline]
        fn $name(self, other: Self) -> $result {
            lanes!(|lane| {
                let ($a, $b) = (self.0[lane], other.0[lane]);
                $value
            })
        }
    )*};
}

impl<const N: usize> Mask for Lanes<i32, N> {
    #[inline]
    unsafe fn first_n(n: usize) -> Self {
        lanes!(|lane| -i32::from((lane as i32) < n as i32))
    }

    lanewise!(and(other) or(other) xor(other) not());

    #[inline]
    fn bits(self) -> u32 {
        let bit = |lane: usize| if lane < N { self.0[lane % N] & 1 << lane } else { 0 };
        (bit(0) | bit(1) | bit(2) | bit(3)) as u32
    }
}

macro_rules! register {
    ($element:ty: $($rest:tt)*) => {
        impl<const N: usize> Register<Plain<N>> for Lanes<$element, N> {
            type Element = $element;

            #[inline]
            unsafe fn splat(value: $element) -> Self {
                Self([value; N])
            }

            #[inline]
            fn select(mask: Lanes<i32, N>, yes: Self, no: Self) -> Self {
                lanes!(|lane| select_unpredictable(mask.0[lane] < 0, yes.0[lane], no.0[lane]))
            }

            lanewise!(add(other) sub(other) mul(other) and(other) or(other) xor(other));
            binary! { Self:
                min(a, b) = if a < b { a } else { b };
                max(a, b) = if a > b { a } else { b };
            }
            binary! { Lanes<i32, N>: eq(a, b) = -i32::from(a == b); gt(a, b) = -i32::from(a > b); }
            $($rest)*
        }
    };
}

macro_rules! registers {
    ($($signed:ty, $unsigned:ty, $float:ty;)*) => {$(
        register! { $signed:
            lanewise!(shl(amount) shr(amount));
            binary! { Self:
                mul_high(a, b) = scalar::mul_high(a as u32, b as u32) as $signed;
                shr_unsigned(a, b) = (a as $unsigned).wrapping_shr(b as u32) as $signed;
                min_unsigned(a, b) = (a as $unsigned).min(b as $unsigned) as $signed;
                max_unsigned(a, b) = (a as $unsigned).max(b as $unsigned) as $signed;
            }
            binary! { Lanes<i32, N>: gt_unsigned(a, b) = -i32::from(a as $unsigned > b as $unsigned); }
        }
        register! { $float:
            lanewise!(div(other) mul_add(factor, addend) sqrt());
            lanewise!(floor() ceil() trunc() round_ties_even());
            binary! { Lanes<i32, N>: ge(a, b) = -i32::from(a >= b); }
        }
    )*};
}

registers!(i32, u32, f32; i64, u64, f64;);
