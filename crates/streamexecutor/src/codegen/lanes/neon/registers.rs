//! NEON's masks and arithmetic, as tables from operations to intrinsics.

use std::arch::aarch64::*;

use super::super::backend::{Backend, Mask, Register};
use super::super::vector::reinterpret;
use super::Neon;

/// All ones or all zeros in each 32-bit lane.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Truths(uint32x4_t);

impl Truths {
    /// With 16 bits for each lane, which is the quickest way into a general register.
    #[inline(always)]
    fn packed(self) -> u64 {
        // SAFETY: the target has NEON, and any bits are a number.
        unsafe { reinterpret(vmovn_u32(self.0)) }
    }
}

impl Mask for Truths {
    #[inline(always)]
    unsafe fn first_n(n: usize) -> Self {
        // SAFETY: the target has NEON, and any bits are a register.
        unsafe { Self(vcgtq_u32(vdupq_n_u32(n as u32), reinterpret([0_u32, 1, 2, 3]))) }
    }

    register!(@method whole and, vandq_u32, other);
    register!(@method whole or, vorrq_u32, other);
    register!(@method whole xor, veorq_u32, other);
    register!(@method whole not, vmvnq_u32,);

    #[inline(always)]
    fn bits(self) -> u32 {
        // SAFETY: the target has NEON, and any bits are a register.
        unsafe { vaddvq_u32(vandq_u32(self.0, reinterpret([1_u32, 2, 4, 8]))) }
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.packed() != 0
    }

    #[inline(always)]
    fn all(self, _lanes: usize) -> bool {
        self.packed() == u64::MAX
    }
}

/// Defines functions of two registers from an intrinsic for another type of the same size.
macro_rules! retyped {
    ($($name:ident($raw:ty) -> $result:ty = $with:ident;)*) => {
        features! {$(
            fn $name(a: $raw, b: $raw) -> $result {
                // SAFETY: any bits are a register.
                unsafe { reinterpret($with(reinterpret(a), reinterpret(b))) }
            }
        )*}
    };
}

retyped! {
    min_u32(int32x4_t) -> int32x4_t = vminq_u32;
    max_u32(int32x4_t) -> int32x4_t = vmaxq_u32;
    gt_u32(int32x4_t) -> uint32x4_t = vcgtq_u32;
    gt_u64(int64x2_t) -> uint64x2_t = vcgtq_u64;
    shift_u32(int32x4_t) -> int32x4_t = vshlq_u32;
    shift_u64(int64x2_t) -> int64x2_t = vshlq_u64;
    mul_high(int32x4_t) -> int32x4_t = mul_high_u32;
    mul_64(int64x2_t) -> int64x2_t = mul_u64;
    and_f32(float32x4_t) -> float32x4_t = vandq_u32;
    or_f32(float32x4_t) -> float32x4_t = vorrq_u32;
    xor_f32(float32x4_t) -> float32x4_t = veorq_u32;
    and_f64(float64x2_t) -> float64x2_t = vandq_u64;
    or_f64(float64x2_t) -> float64x2_t = vorrq_u64;
    xor_f64(float64x2_t) -> float64x2_t = veorq_u64;
}

features! {
    /// Extends each lane by its sign.
    fn split_mask(mask: uint32x4_t) -> [uint64x2_t; 2] {
        let mask = vreinterpretq_s32_u32(mask);
        let (low, high) = (vmovl_s32(vget_low_s32(mask)), vmovl_high_s32(mask));
        [vreinterpretq_u64_s64(low), vreinterpretq_u64_s64(high)]
    }

    /// Keeps the lower half of each lane.
    fn join_masks([low, high]: [uint64x2_t; 2]) -> uint32x4_t {
        vmovn_high_u64(vmovn_u64(low), high)
    }

    fn mul_high_u32(a: uint32x4_t, b: uint32x4_t) -> uint32x4_t {
        let (low, high) = (vmull_u32(vget_low_u32(a), vget_low_u32(b)), vmull_high_u32(a, b));
        vuzp2q_u32(vreinterpretq_u32_u64(low), vreinterpretq_u32_u64(high))
    }

    /// NEON multiplies no more than 32 bits by 32. LLVM drops the halves that it knows are zero.
    fn mul_u64(a: uint64x2_t, b: uint64x2_t) -> uint64x2_t {
        let (a_low, b_low) = (vmovn_u64(a), vmovn_u64(b));
        let middle = vmla_u32(vmul_u32(vshrn_n_u64::<32>(a), b_low), a_low, vshrn_n_u64::<32>(b));
        vmlal_u32(vshll_n_u32::<32>(middle), a_low, b_low)
    }
}

// `fmin` and `fminnm` order the two zeros and treat NaN in their own ways, so floats compare and
// select. A shift to the right is one to the left by a negative amount.

register! {
    I32(int32x4_t) of i32 in Neon, whole;
    splat: vdupq_n_s32, select: |mask, no, yes| vbslq_s32(mask, yes, no);
    binary: add = vaddq_s32, sub = vsubq_s32, mul = vmulq_s32, mul_high = mul_high,
        and = vandq_s32, or = vorrq_s32, xor = veorq_s32,
        shl = vshlq_s32, shr = |a, amount| vshlq_s32(a, vnegq_s32(amount)),
        shr_unsigned = |a, amount| shift_u32(a, vnegq_s32(amount)),
        min = vminq_s32, max = vmaxq_s32, min_unsigned = min_u32, max_unsigned = max_u32;
    compare: eq = vceqq_s32, gt = vcgtq_s32, gt_unsigned = gt_u32;
}

register! {
    I64([int64x2_t; 2]) of i64 in Neon, halves;
    splat: vdupq_n_s64, select: |mask, no, yes| vbslq_s64(mask, yes, no);
    binary: add = vaddq_s64, sub = vsubq_s64, mul = mul_64,
        and = vandq_s64, or = vorrq_s64, xor = veorq_s64,
        shl = vshlq_s64, shr = |a, amount| vshlq_s64(a, vnegq_s64(amount)),
        shr_unsigned = |a, amount| shift_u64(a, vnegq_s64(amount)),
        min = |a, b| vbslq_s64(vcgtq_s64(b, a), a, b), max = |a, b| vbslq_s64(vcgtq_s64(a, b), a, b),
        min_unsigned = |a, b| vbslq_s64(gt_u64(b, a), a, b),
        max_unsigned = |a, b| vbslq_s64(gt_u64(a, b), a, b);
    compare: eq = vceqq_s64, gt = vcgtq_s64, gt_unsigned = gt_u64;
}

register! {
    F32(float32x4_t) of f32 in Neon, whole;
    splat: vdupq_n_f32, select: |mask, no, yes| vbslq_f32(mask, yes, no);
    unary: sqrt = vsqrtq_f32, floor = vrndmq_f32, ceil = vrndpq_f32, trunc = vrndq_f32,
        round_ties_even = vrndnq_f32;
    binary: add = vaddq_f32, sub = vsubq_f32, mul = vmulq_f32, div = vdivq_f32,
        and = and_f32, or = or_f32, xor = xor_f32,
        min = |a, b| vbslq_f32(vcgtq_f32(b, a), a, b), max = |a, b| vbslq_f32(vcgtq_f32(a, b), a, b);
    mul_add: |a, factor, addend| vfmaq_f32(addend, a, factor);
    compare: eq = vceqq_f32, gt = vcgtq_f32, ge = vcgeq_f32;
}

register! {
    F64([float64x2_t; 2]) of f64 in Neon, halves;
    splat: vdupq_n_f64, select: |mask, no, yes| vbslq_f64(mask, yes, no);
    unary: sqrt = vsqrtq_f64, floor = vrndmq_f64, ceil = vrndpq_f64, trunc = vrndq_f64,
        round_ties_even = vrndnq_f64;
    binary: add = vaddq_f64, sub = vsubq_f64, mul = vmulq_f64, div = vdivq_f64,
        and = and_f64, or = or_f64, xor = xor_f64,
        min = |a, b| vbslq_f64(vcgtq_f64(b, a), a, b), max = |a, b| vbslq_f64(vcgtq_f64(a, b), a, b);
    mul_add: |a, factor, addend| vfmaq_f64(addend, a, factor);
    compare: eq = vceqq_f64, gt = vcgtq_f64, ge = vcgeq_f64;
}
