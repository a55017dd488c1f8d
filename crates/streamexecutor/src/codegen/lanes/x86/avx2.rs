//! Eight lanes, with masks in vector registers.

use std::arch::x86_64::*;

use half::f16;

use super::super::backend::{Backend, Mask, Register, Simd};
use super::super::lane::{is, is_float};
use super::super::memory::strided_by_lane;
use super::super::vector::reinterpret;
use super::super::{Area, Lane, M, Strips, V, scalar};
use super::strips::{load_strip, store_strip, transposed};
use super::{DOWN, INWARD, NEAREST, UP, avx2_memory as memory};
use crate::codegen::Isa;

/// x86-64-v3.
#[derive(Clone, Copy, Debug)]
pub struct Avx2;

impl Simd for Avx2 {
    const ISA: Isa = Isa::Avx2;
    const LANES: usize = 8;
}

impl Backend for Avx2 {
    type Spill = __m256i;
    type Mask = Truths;
    type I32 = I32;
    type I64 = I64;
    type F32 = F32;
    type F64 = F64;

    #[inline(always)]
    fn convert<T: Lane, U: Lane>(value: V<T, Self>) -> V<U, Self> {
        conversions! { value:
            i32 => i64: |a: __m256i| split_mask(a);
            u32 => i64: |[a, b]: [__m128i; 2]| [_mm256_cvtepu32_epi64(a), _mm256_cvtepu32_epi64(b)];
            i64 => i32: |halves: [__m256i; 2]| join_masks(halves);
            i32 => f32: |a: __m256i| _mm256_cvtepi32_ps(a);
            i32 => f64: |[a, b]: [__m128i; 2]| [_mm256_cvtepi32_pd(a), _mm256_cvtepi32_pd(b)];
            f32 => i32: |a: __m256| _mm256_cvttps_epi32(a);
            f64 => i32: |[a, b]: [__m256d; 2]|
                _mm256_setr_m128i(_mm256_cvttpd_epi32(a), _mm256_cvttpd_epi32(b));
            f32 => f64: |[a, b]: [__m128; 2]| [_mm256_cvtps_pd(a), _mm256_cvtps_pd(b)];
            f64 => f32: |[a, b]: [__m256d; 2]|
                _mm256_setr_m128(_mm256_cvtpd_ps(a), _mm256_cvtpd_ps(b));
            f16 => f32: |[a, b]: [__m128i; 2]| _mm256_cvtph_ps(_mm_packus_epi32(a, b));
            f32 => f16: |a: __m256|
                _mm256_cvtepu16_epi32(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a));
        }
        value.outlined(
            #[inline(always)]
            |value| convert_through_i32(value),
        )
    }

    #[inline(always)]
    fn permute(low: V<u32, Self>, high: V<u32, Self>, places: V<u32, Self>) -> V<u32, Self> {
        // SAFETY: the operands exist, so the processor has the instruction set.
        V(I32(unsafe { permute(low.0.0, high.0.0, places.0.0) }))
    }

    #[inline(always)]
    unsafe fn load_strips<const RACY: bool, const WORDS: usize>(
        address: impl Fn(usize) -> *const u8,
    ) -> Strips<Self> {
        // SAFETY: the caller's contract, and any bits are a register.
        unsafe {
            macro_rules! strips {
                ($($lane:literal)*) => {[$(_mm256_setr_m128i(
                    load_strip::<RACY, WORDS>(address($lane)),
                    load_strip::<RACY, WORDS>(address($lane + 4)),
                )),*]};
            }
            reinterpret(transpose(strips!(0 1 2 3)))
        }
    }

    #[inline(always)]
    unsafe fn store_strips<const RACY: bool, const WORDS: usize>(
        strips: Strips<Self>,
        mask: M<Self>,
        address: impl Fn(usize) -> *mut u8,
    ) {
        // SAFETY: the caller's contract, and any bits are a register.
        unsafe {
            let strips: [[__m128i; 2]; 4] = reinterpret(transpose(reinterpret(strips)));
            mask.for_each(
                #[inline(always)]
                |lane| store_strip::<RACY, WORDS>(address(lane), strips[lane % 4][lane / 4 % 2]),
            );
        }
    }

    features! { avx2
        unsafe fn with_features<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
            function(argument)
        }

        unsafe fn load_whole<T: Lane, const RACY: bool>(ptr: *const u8) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe { memory::load::<T, RACY>(ptr, M::splat(true)) }
        }

        // Scalar loads beat the gather instruction on Zen 4 and on Ice Lake.
        unsafe fn gather<T: Lane, const RACY: bool>(
            area: Area,
            offsets: V<u32, Self>,
            mask: M<Self>,
        ) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe { memory::gather::<T, RACY>(area, offsets, mask) }
        }

        unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8, mask: M<Self>) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe { memory::load::<T, RACY>(ptr, mask) }
        }

        unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Self>, ptr: *mut u8, mask: M<Self>) {
            // SAFETY: the caller's contract.
            unsafe { memory::store::<T, RACY>(value, ptr, mask) }
        }
    }

    strided_by_lane!(#[inline] #[target_feature(enable = "avx2")]);
}

/// Converts between floats and the integers that AVX2 has no instruction for.
#[inline(always)]
fn convert_through_i32<T: Lane, U: Lane>(value: V<T, Avx2>) -> V<U, Avx2> {
    const TOP_BIT: u32 = 1 << 31;
    if const { is::<T, u32>() } {
        // Both parts convert exactly, so the sum is the only rounding.
        let high = Avx2::convert::<i32, U>(value.shr(value.like(16)).retype());
        let low = Avx2::convert::<i32, U>(value.and(value.like(0xffff)).retype());
        high.mul_add(high.like(1 << 16), low)
    } else if const { is::<U, u32>() } {
        let low = Avx2::convert::<T, i32>(value);
        let high = Avx2::convert::<T, i32>(value.sub(value.like(TOP_BIT))).xor(low.like(TOP_BIT));
        V::select(low.lt(V::zero(low)), high, low).retype()
    } else if const { is_float::<T>() } {
        value.map(scalar::cast)
    } else {
        if value.is_small() {
            return Avx2::convert::<i32, U>(Avx2::convert::<i64, i32>(value.retype()));
        }
        value.map(scalar::cast)
    }
}

/// All ones or all zeros in each 32-bit lane.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Truths(pub(super) __m256i);

impl Mask for Truths {
    #[inline(always)]
    unsafe fn first_n(n: usize) -> Self {
        // SAFETY: the caller vouches for the processor.
        unsafe {
            Self(_mm256_cmpgt_epi32(
                _mm256_set1_epi32(n as i32),
                _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
            ))
        }
    }

    register!(@method whole and, _mm256_and_si256, other);
    register!(@method whole or, _mm256_or_si256, other);
    register!(@method whole xor, _mm256_xor_si256, other);
    register!(@method whole not, not,);

    #[inline(always)]
    fn bits(self) -> u32 {
        // SAFETY: `self` exists, so the processor has the instruction set.
        unsafe { _mm256_movemask_ps(reinterpret(self)) as u32 }
    }
}

features! { avx2
    /// Extends each lane by its sign.
    pub fn split_mask(mask: __m256i) -> [__m256i; 2] {
        let (low, high) = (_mm256_castsi256_si128(mask), _mm256_extracti128_si256::<1>(mask));
        [_mm256_cvtepi32_epi64(low), _mm256_cvtepi32_epi64(high)]
    }

    /// Keeps the lower half of each lane.
    fn join_masks([low, high]: [__m256i; 2]) -> __m256i {
        let (low, high) = (_mm256_castsi256_ps(low), _mm256_castsi256_ps(high));
        let evens = _mm256_shuffle_ps::<0b10_00_10_00>(low, high);
        _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_castps_si256(evens))
    }

    fn permute(low: __m256i, high: __m256i, places: __m256i) -> __m256i {
        let (low, high) =
            (_mm256_permutevar8x32_epi32(low, places), _mm256_permutevar8x32_epi32(high, places));
        blend_32(_mm256_slli_epi32::<28>(places), low, high)
    }

    fn transpose(strips: [__m256i; 4]) -> [__m256i; 4] {
        transposed!(
            strips,
            _mm256_unpacklo_epi32, _mm256_unpackhi_epi32,
            _mm256_unpacklo_epi64, _mm256_unpackhi_epi64
        )
    }

    fn mul_high(a: __m256i, b: __m256i) -> __m256i {
        let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
        _mm256_blend_epi32::<0xaa>(_mm256_srli_epi64::<32>(_mm256_mul_epu32(a, b)), odd)
    }

    fn not(a: __m256i) -> __m256i {
        _mm256_xor_si256(a, _mm256_set1_epi32(-1))
    }

    fn blend_ps(mask: __m256i, no: __m256, yes: __m256) -> __m256 {
        _mm256_blendv_ps(no, yes, _mm256_castsi256_ps(mask))
    }

    fn blend_pd(mask: __m256i, no: __m256d, yes: __m256d) -> __m256d {
        _mm256_blendv_pd(no, yes, _mm256_castsi256_pd(mask))
    }

    fn blend_32(mask: __m256i, no: __m256i, yes: __m256i) -> __m256i {
        _mm256_castps_si256(blend_ps(mask, _mm256_castsi256_ps(no), _mm256_castsi256_ps(yes)))
    }

    fn blend_64(mask: __m256i, no: __m256i, yes: __m256i) -> __m256i {
        _mm256_castpd_si256(blend_pd(mask, _mm256_castsi256_pd(no), _mm256_castsi256_pd(yes)))
    }

    fn compare_ps<const PREDICATE: i32>(a: __m256, b: __m256) -> __m256i {
        _mm256_castps_si256(_mm256_cmp_ps::<PREDICATE>(a, b))
    }

    fn compare_pd<const PREDICATE: i32>(a: __m256d, b: __m256d) -> __m256i {
        _mm256_castpd_si256(_mm256_cmp_pd::<PREDICATE>(a, b))
    }

    fn gt_u32(a: __m256i, b: __m256i) -> __m256i {
        let top = _mm256_set1_epi32(i32::MIN);
        _mm256_cmpgt_epi32(_mm256_xor_si256(a, top), _mm256_xor_si256(b, top))
    }

    fn gt_64<const SIGNED: bool>(a: __m256i, b: __m256i) -> __m256i {
        let top = _mm256_set1_epi64x(if SIGNED { 0 } else { i64::MIN });
        _mm256_cmpgt_epi64(_mm256_xor_si256(a, top), _mm256_xor_si256(b, top))
    }

    fn min_64<const SIGNED: bool>(a: __m256i, b: __m256i) -> __m256i {
        blend_64(gt_64::<SIGNED>(a, b), a, b)
    }

    fn max_64<const SIGNED: bool>(a: __m256i, b: __m256i) -> __m256i {
        blend_64(gt_64::<SIGNED>(a, b), b, a)
    }

    fn mul_64(a: __m256i, b: __m256i) -> __m256i {
        let (a_high, b_high) = (_mm256_srli_epi64::<32>(a), _mm256_srli_epi64::<32>(b));
        let middle = _mm256_add_epi64(_mm256_mul_epu32(a_high, b), _mm256_mul_epu32(a, b_high));
        _mm256_add_epi64(_mm256_mul_epu32(a, b), _mm256_slli_epi64::<32>(middle))
    }

    fn shr_i64(a: __m256i, amount: __m256i) -> __m256i {
        let sign = _mm256_cmpgt_epi64(_mm256_setzero_si256(), a);
        _mm256_xor_si256(_mm256_srlv_epi64(_mm256_xor_si256(a, sign), amount), sign)
    }
}

register! {
    I32(__m256i) of i32 in Avx2, whole;
    splat: _mm256_set1_epi32, select: blend_32;
    binary: add = _mm256_add_epi32, sub = _mm256_sub_epi32, mul = _mm256_mullo_epi32,
        mul_high = mul_high,
        and = _mm256_and_si256, or = _mm256_or_si256, xor = _mm256_xor_si256,
        shl = _mm256_sllv_epi32, shr = _mm256_srav_epi32, shr_unsigned = _mm256_srlv_epi32,
        min = _mm256_min_epi32, max = _mm256_max_epi32,
        min_unsigned = _mm256_min_epu32, max_unsigned = _mm256_max_epu32;
    compare: eq = _mm256_cmpeq_epi32, gt = _mm256_cmpgt_epi32, gt_unsigned = gt_u32;
}

register! {
    I64([__m256i; 2]) of i64 in Avx2, halves;
    splat: _mm256_set1_epi64x, select: blend_64;
    binary: add = _mm256_add_epi64, sub = _mm256_sub_epi64, mul = mul_64,
        and = _mm256_and_si256, or = _mm256_or_si256, xor = _mm256_xor_si256,
        shl = _mm256_sllv_epi64, shr = shr_i64, shr_unsigned = _mm256_srlv_epi64,
        min = min_64::<true>, max = max_64::<true>,
        min_unsigned = min_64::<false>, max_unsigned = max_64::<false>;
    compare: eq = _mm256_cmpeq_epi64, gt = _mm256_cmpgt_epi64, gt_unsigned = gt_64::<false>;
}

register! {
    F32(__m256) of f32 in Avx2, whole;
    splat: _mm256_set1_ps, select: blend_ps;
    unary: sqrt = _mm256_sqrt_ps, rough_inverse_sqrt = _mm256_rsqrt_ps,
        floor = _mm256_round_ps::<DOWN>, ceil = _mm256_round_ps::<UP>,
        trunc = _mm256_round_ps::<INWARD>, round_ties_even = _mm256_round_ps::<NEAREST>;
    binary: add = _mm256_add_ps, sub = _mm256_sub_ps, mul = _mm256_mul_ps, div = _mm256_div_ps,
        and = _mm256_and_ps, or = _mm256_or_ps, xor = _mm256_xor_ps,
        min = _mm256_min_ps, max = _mm256_max_ps;
    mul_add: _mm256_fmadd_ps;
    compare: eq = compare_ps::<_CMP_EQ_OQ>, gt = compare_ps::<_CMP_GT_OQ>,
        ge = compare_ps::<_CMP_GE_OQ>;
}

register! {
    F64([__m256d; 2]) of f64 in Avx2, halves;
    splat: _mm256_set1_pd, select: blend_pd;
    unary: sqrt = _mm256_sqrt_pd, floor = _mm256_round_pd::<DOWN>, ceil = _mm256_round_pd::<UP>,
        trunc = _mm256_round_pd::<INWARD>, round_ties_even = _mm256_round_pd::<NEAREST>;
    binary: add = _mm256_add_pd, sub = _mm256_sub_pd, mul = _mm256_mul_pd, div = _mm256_div_pd,
        and = _mm256_and_pd, or = _mm256_or_pd, xor = _mm256_xor_pd,
        min = _mm256_min_pd, max = _mm256_max_pd;
    mul_add: _mm256_fmadd_pd;
    compare: eq = compare_pd::<_CMP_EQ_OQ>, gt = compare_pd::<_CMP_GT_OQ>,
        ge = compare_pd::<_CMP_GE_OQ>;
}
