//! The vectors of NEON, which every aarch64 processor has.

use std::arch::aarch64::*;
use std::marker::PhantomData;
use std::mem::transmute_copy;

use super::vector::{Sum, Vector};
use crate::element::{Element, Format};

/// One intrinsic for `f32` and another for `f64`, on the bits of some vectors.
macro_rules! either {
    ($single:ident, $double:ident, $($vector:ident),*) => {
        Self(
            if const { size_of::<S>() == 4 } {
                $single($($vector.0),*)
            } else {
                vreinterpretq_f32_f64($double($(vreinterpretq_f64_f32($vector.0)),*))
            },
            PhantomData,
        )
    };
}

#[derive(Clone, Copy)]
pub struct Neon<S>(float32x4_t, PhantomData<S>);

#[allow(unsafe_op_in_unsafe_fn, reason = "the intrinsics have the methods' contract")]
impl<S: Sum> Vector for Neon<S> {
    type Sum = S;
    const LANES: usize = size_of::<Self>() / size_of::<S>();
    const HAS_32: bool = true;

    #[inline(always)]
    unsafe fn splat(value: S) -> Self {
        if const { size_of::<S>() == 4 } {
            Self(vdupq_n_f32(transmute_copy(&value)), PhantomData)
        } else {
            Self(vreinterpretq_f32_f64(vdupq_n_f64(transmute_copy(&value))), PhantomData)
        }
    }

    #[inline(always)]
    unsafe fn load<E: Element<Sum = S>>(from: *const E) -> Self {
        let bits = if const { matches!(E::FORMAT, Format::F16) } {
            vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from.cast())))
        } else if const { matches!(E::FORMAT, Format::Bf16) } {
            vreinterpretq_f32_u32(vshll_n_u16::<16>(vld1_u16(from.cast())))
        } else {
            vld1q_f32(from.cast())
        };
        Self(bits, PhantomData)
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut S) {
        vst1q_f32(to.cast(), self.0)
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        either!(vaddq_f32, vaddq_f64, self, other)
    }

    #[inline(always)]
    unsafe fn mul(self, other: Self) -> Self {
        either!(vmulq_f32, vmulq_f64, self, other)
    }

    #[inline(always)]
    unsafe fn mul_add(self, factor: Self, sum: Self) -> Self {
        either!(vfmaq_f32, vfmaq_f64, sum, self, factor)
    }

    #[inline(always)]
    fn mul_add_one(a: S, b: S, sum: S) -> S {
        a.mul_add(b, sum)
    }
}
