//! Vectors of NEON, which every aarch64 processor has.

use std::arch::aarch64::*;
use std::ops::{Add, Mul, Sub};

use streamexecutor::bytemuck::{Pod, Zeroable};

use super::vector::{MAX_LANES, Vector};

macro_rules! neon {
    ($body:expr) => {
        // SAFETY: The target has NEON.
        unsafe { $body }
    };
}

macro_rules! vector {
    (
        $name:ident($register:ty) of $lane:ty, $splat:ident $fused:ident $negated:ident,
        $even:ident $odd:ident $low:ident $high:ident,
        $($operator:ident $method:ident $intrinsic:ident),*;
        $transpose:item
    ) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($register);

        // SAFETY: Zero is a float.
        unsafe impl Zeroable for $name {}
        // SAFETY: It is floats without padding, and any bits are a float.
        unsafe impl Pod for $name {}

        $(impl $operator for $name {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(neon!($intrinsic(self.0, other.0)))
            }
        })*

        impl Vector for $name {
            type Lane = $lane;

            #[inline(never)]
            fn enter(work: impl FnOnce()) {
                work();
            }

            #[inline(always)]
            fn splat(value: $lane) -> Self {
                Self(neon!($splat(value)))
            }

            #[inline(always)]
            fn add_product(self, a: Self, b: Self) -> Self {
                Self(neon!($fused(self.0, a.0, b.0)))
            }

            #[inline(always)]
            fn sub_product(self, a: Self, b: Self) -> Self {
                Self(neon!($negated(self.0, a.0, b.0)))
            }

            #[inline(always)]
            fn unzip([a, b]: [Self; 2]) -> [Self; 2] {
                neon!([Self($even(a.0, b.0)), Self($odd(a.0, b.0))])
            }

            #[inline(always)]
            fn zip([a, b]: [Self; 2]) -> [Self; 2] {
                neon!([Self($low(a.0, b.0)), Self($high(a.0, b.0))])
            }

            #[inline(always)]
            $transpose
        }
    };
}

vector! {
    F32x4(float32x4_t) of f32, vdupq_n_f32 vfmaq_f32 vfmsq_f32,
    vuzp1q_f32 vuzp2q_f32 vzip1q_f32 vzip2q_f32,
    Add add vaddq_f32, Sub sub vsubq_f32, Mul mul vmulq_f32;

    fn transpose(rows: &mut [Self; MAX_LANES]) {
        let (even, odd) = (Self::zip([rows[0], rows[2]]), Self::zip([rows[1], rows[3]]));
        [rows[0], rows[1]] = Self::zip([even[0], odd[0]]);
        [rows[2], rows[3]] = Self::zip([even[1], odd[1]]);
    }
}

vector! {
    F64x2(float64x2_t) of f64, vdupq_n_f64 vfmaq_f64 vfmsq_f64,
    vuzp1q_f64 vuzp2q_f64 vzip1q_f64 vzip2q_f64,
    Add add vaddq_f64, Sub sub vsubq_f64, Mul mul vmulq_f64;

    fn transpose(rows: &mut [Self; MAX_LANES]) {
        [rows[0], rows[1]] = Self::zip([rows[0], rows[1]]);
    }
}
