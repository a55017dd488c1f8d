//! Conversions with NEON. Its floats saturate on their way to integers, as Rust's do.

use std::arch::aarch64::*;

use half::f16;

use super::super::lane::{bits, greatest, is, is_float, is_narrow, is_signed, least};
use super::super::vector::reinterpret;
use super::super::{Lane, V, scalar};
use super::Neon;

#[inline(always)]
pub fn convert<T: Lane, U: Lane>(value: V<T, Neon>) -> V<U, Neon> {
    conversions! { value:
        i32 => i64: |a: int32x4_t| [vmovl_s32(vget_low_s32(a)), vmovl_high_s32(a)];
        u32 => i64: |a: uint32x4_t| [vmovl_u32(vget_low_u32(a)), vmovl_high_u32(a)];
        i64 => i32: |[a, b]: [int64x2_t; 2]| vmovn_high_s64(vmovn_s64(a), b);
        i32 => f32: |a: int32x4_t| vcvtq_f32_s32(a);
        u32 => f32: |a: uint32x4_t| vcvtq_f32_u32(a);
        i64 => f64: |[a, b]: [int64x2_t; 2]| [vcvtq_f64_s64(a), vcvtq_f64_s64(b)];
        u64 => f64: |[a, b]: [uint64x2_t; 2]| [vcvtq_f64_u64(a), vcvtq_f64_u64(b)];
        f32 => i32: |a: float32x4_t| vcvtq_s32_f32(a);
        f32 => u32: |a: float32x4_t| vcvtq_u32_f32(a);
        f64 => i64: |[a, b]: [float64x2_t; 2]| [vcvtq_s64_f64(a), vcvtq_s64_f64(b)];
        f64 => u64: |[a, b]: [float64x2_t; 2]| [vcvtq_u64_f64(a), vcvtq_u64_f64(b)];
        f64 => i32: |[a, b]: [float64x2_t; 2]|
            vqmovn_high_s64(vqmovn_s64(vcvtq_s64_f64(a)), vcvtq_s64_f64(b));
        f64 => u32: |[a, b]: [float64x2_t; 2]|
            vqmovn_high_u64(vqmovn_u64(vcvtq_u64_f64(a)), vcvtq_u64_f64(b));
        f32 => f64: |a: float32x4_t| [vcvt_f64_f32(vget_low_f32(a)), vcvt_high_f64_f32(a)];
        f64 => f32: |[a, b]: [float64x2_t; 2]| vcvt_high_f32_f64(vcvt_f32_f64(a), b);
        f16 => f32: |a: uint32x4_t| vcvt_f32_f16(vreinterpret_f16_u16(vmovn_u32(a)));
        f32 => f16: |a: float32x4_t| vmovl_u16(vreinterpret_u16_f16(vcvt_f16_f32(a)));
    }
    if const { is_float::<T>() && is_narrow::<U>() } {
        let whole = convert::<T, i32>(value);
        let raised = whole.max(whole.like(const { least::<U>() }));
        raised.min(whole.like(const { greatest::<U>() })).retype()
    } else if const { is::<T, f32>() } {
        convert(convert::<T, f64>(value))
    } else if const { bits::<T>() == 32 && is_signed::<T>() } {
        convert(convert::<T, i64>(value))
    } else if const { bits::<T>() == 32 } {
        convert::<u64, U>(convert::<T, i64>(value).retype())
    } else {
        // By way of `f64`, a 64-bit integer would be rounded twice.
        V::from_fn(value, |lane| scalar::cast(value.get(lane)))
    }
}
