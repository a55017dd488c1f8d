//! Sixteen lanes, with masks in mask registers.

use std::arch::x86_64::*;

use half::f16;

use super::super::backend::{Backend, Mask, Register, Simd};
use super::super::lane::is;
use super::super::vector::reinterpret;
use super::super::{Area, Lane, M, Strips, V};
use super::strips::{load_strip, store_strip, transposed};
use super::{DOWN, INWARD, NEAREST, UP, avx512_memory as memory};
use crate::codegen::Isa;

/// x86-64-v4.
#[derive(Clone, Copy, Debug)]
pub struct Avx512;

impl Simd for Avx512 {
    const ISA: Isa = Isa::Avx512;
    const LANES: usize = 16;
}

impl Backend for Avx512 {
    const EXPONENTS: bool = true;

    type Spill = __m256i;
    type Mask = Truths;
    type I32 = I32;
    type I64 = I64;
    type F32 = F32;
    type F64 = F64;

    #[inline(always)]
    fn convert<T: Lane, U: Lane>(value: V<T, Self>) -> V<U, Self> {
        macro_rules! widen {
            ($with:ident, $whole:expr) => {{
                let [low, high] = split($whole);
                [$with(low), $with(high)]
            }};
        }
        conversions! { value:
            i32 => i64: |a: __m512i| widen!(_mm512_cvtepi32_epi64, a);
            u32 => i64: |a: __m512i| widen!(_mm512_cvtepu32_epi64, a);
            i64 => i32: |[a, b]: [__m512i; 2]|
                _mm512_permutex2var_epi32(a, V::<u32, Self>::ramp(0, 2).0.0, b);
            i32 => f32: |a: __m512i| _mm512_cvtepi32_ps(a);
            u32 => f32: |a: __m512i| _mm512_cvtepu32_ps(a);
            i32 => f64: |a: __m512i| widen!(_mm512_cvtepi32_pd, a);
            u32 => f64: |a: __m512i| widen!(_mm512_cvtepu32_pd, a);
            i64 => f32: |[a, b]: [__m512i; 2]|
                join_ps(_mm512_cvtepi64_ps(a), _mm512_cvtepi64_ps(b));
            u64 => f32: |[a, b]: [__m512i; 2]|
                join_ps(_mm512_cvtepu64_ps(a), _mm512_cvtepu64_ps(b));
            i64 => f64: |[a, b]: [__m512i; 2]| [_mm512_cvtepi64_pd(a), _mm512_cvtepi64_pd(b)];
            u64 => f64: |[a, b]: [__m512i; 2]| [_mm512_cvtepu64_pd(a), _mm512_cvtepu64_pd(b)];
            f32 => i32: |a: __m512| _mm512_cvttps_epi32(a);
            f32 => u32: |a: __m512| _mm512_cvttps_epu32(a);
            f32 => i64: |[a, b]: [__m256; 2]| [_mm512_cvttps_epi64(a), _mm512_cvttps_epi64(b)];
            f32 => u64: |[a, b]: [__m256; 2]| [_mm512_cvttps_epu64(a), _mm512_cvttps_epu64(b)];
            f64 => i32: |[a, b]: [__m512d; 2]| join(_mm512_cvttpd_epi32(a), _mm512_cvttpd_epi32(b));
            f64 => u32: |[a, b]: [__m512d; 2]| join(_mm512_cvttpd_epu32(a), _mm512_cvttpd_epu32(b));
            f64 => i64: |[a, b]: [__m512d; 2]| [_mm512_cvttpd_epi64(a), _mm512_cvttpd_epi64(b)];
            f64 => u64: |[a, b]: [__m512d; 2]| [_mm512_cvttpd_epu64(a), _mm512_cvttpd_epu64(b)];
            f32 => f64: |[a, b]: [__m256; 2]| [_mm512_cvtps_pd(a), _mm512_cvtps_pd(b)];
            f64 => f32: |[a, b]: [__m512d; 2]| join_ps(_mm512_cvtpd_ps(a), _mm512_cvtpd_ps(b));
            f16 => f32: |a: __m512i| _mm512_cvtph_ps(_mm512_cvtepi32_epi16(a));
            f32 => f16: |a: __m512| _mm512_cvtepu16_epi32(_mm512_cvtps_ph::<NEAREST>(a));
        }
        unreachable!("no conversion from {} to {}", T::NAME, U::NAME)
    }

    #[inline(always)]
    fn permute(low: V<u32, Self>, high: V<u32, Self>, places: V<u32, Self>) -> V<u32, Self> {
        // SAFETY: the operands exist, so the processor has the instruction set.
        V(I32(unsafe { _mm512_permutex2var_epi32(low.0.0, places.0.0, high.0.0) }))
    }

    #[inline(always)]
    unsafe fn load_strips<const RACY: bool, const WORDS: usize>(
        address: impl Fn(usize) -> *const u8,
    ) -> Strips<Self> {
        // SAFETY: the caller's contract, and any bits are a register.
        unsafe {
            macro_rules! strips {
                ($($lane:literal)*) => {[$(join_quarters([
                    load_strip::<RACY, WORDS>(address($lane)),
                    load_strip::<RACY, WORDS>(address($lane + 4)),
                    load_strip::<RACY, WORDS>(address($lane + 8)),
                    load_strip::<RACY, WORDS>(address($lane + 12)),
                ])),*]};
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
            let strips: [[__m128i; 4]; 4] = reinterpret(transpose(reinterpret(strips)));
            mask.for_each(
                #[inline(always)]
                |lane| store_strip::<RACY, WORDS>(address(lane), strips[lane % 4][lane / 4 % 4]),
            );
        }
    }

    features! { avx512
        unsafe fn with_features<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
            function(argument)
        }

        unsafe fn load_whole<T: Lane, const RACY: bool>(ptr: *const u8) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe { memory::load::<T, RACY>(ptr, u16::MAX) }
        }

        unsafe fn scatter<T: Lane, const RACY: bool>(
            value: V<T, Self>,
            start: *mut u8,
            offsets: V<u32, Self>,
            mask: M<Self>,
        ) {
            // SAFETY: the caller's contract.
            unsafe { memory::scatter::<T, RACY>(value, start, offsets, mask) }
        }

        unsafe fn gather<T: Lane, const RACY: bool>(
            area: Area,
            offsets: V<u32, Self>,
            mask: M<Self>,
        ) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe { memory::gather::<T, RACY>(area, offsets, mask.0.0) }
        }

        unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8, mask: M<Self>) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe { memory::load::<T, RACY>(ptr, mask.0.0) }
        }

        unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Self>, ptr: *mut u8, mask: M<Self>) {
            // SAFETY: the caller's contract.
            unsafe { memory::store::<T, RACY>(value, ptr, mask.0.0) }
        }

        unsafe fn load_strided<T: Lane, const RACY: bool>(
            ptr: *const u8,
            stride: usize,
            mask: M<Self>,
        ) -> V<T, Self> {
            // SAFETY: the caller's contract.
            unsafe { memory::load_strided::<T, RACY>(ptr, stride, mask) }
        }

        unsafe fn store_strided<T: Lane, const RACY: bool>(
            value: V<T, Self>,
            ptr: *mut u8,
            stride: usize,
            mask: M<Self>,
        ) {
            // SAFETY: the caller's contract.
            unsafe { memory::store_strided::<T, RACY>(value, ptr, stride, mask) }
        }
    }
}

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Truths(__mmask16);

impl Mask for Truths {
    #[inline(always)]
    unsafe fn first_n(n: usize) -> Self {
        Self(!(u32::MAX << n) as u16)
    }

    #[inline(always)]
    fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline(always)]
    fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0)
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        self.0 as u32
    }
}

#[inline(always)]
pub fn split_mask(mask: __mmask16) -> [__mmask8; 2] {
    [mask as u8, (mask >> 8) as u8]
}

#[inline(always)]
fn join_masks([low, high]: [__mmask8; 2]) -> __mmask16 {
    low as u16 | (high as u16) << 8
}

features! { avx512
    fn split(whole: __m512i) -> [__m256i; 2] {
        [_mm512_castsi512_si256(whole), _mm512_extracti64x4_epi64::<1>(whole)]
    }

    fn join(low: __m256i, high: __m256i) -> __m512i {
        _mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high)
    }

    fn join_quarters([a, b, c, d]: [__m128i; 4]) -> __m512i {
        let half = _mm512_inserti32x4::<1>(_mm512_castsi128_si512(a), b);
        _mm512_inserti32x4::<3>(_mm512_inserti32x4::<2>(half, c), d)
    }

    fn transpose(strips: [__m512i; 4]) -> [__m512i; 4] {
        transposed!(
            strips,
            _mm512_unpacklo_epi32, _mm512_unpackhi_epi32,
            _mm512_unpacklo_epi64, _mm512_unpackhi_epi64
        )
    }

    fn mul_high(a: __m512i, b: __m512i) -> __m512i {
        let odd = _mm512_mul_epu32(_mm512_srli_epi64::<32>(a), _mm512_srli_epi64::<32>(b));
        _mm512_mask_shuffle_epi32::<_MM_PERM_DDBB>(odd, 0x5555, _mm512_mul_epu32(a, b))
    }

    fn join_ps(low: __m256, high: __m256) -> __m512 {
        _mm512_insertf32x8::<1>(_mm512_castps256_ps512(low), high)
    }
}

/// For `vgetmant`: no sign on the result, and NaN for a negative operand.
const POSITIVE_OR_NAN: i32 = _MM_MANT_SIGN_ZERO | _MM_MANT_SIGN_NAN;

register! {
    I32(__m512i) of i32 in Avx512, whole;
    splat: _mm512_set1_epi32, select: _mm512_mask_blend_epi32;
    binary: add = _mm512_add_epi32, sub = _mm512_sub_epi32, mul = _mm512_mullo_epi32,
        mul_high = mul_high,
        and = _mm512_and_epi32, or = _mm512_or_epi32, xor = _mm512_xor_epi32,
        shl = _mm512_sllv_epi32, shr = _mm512_srav_epi32, shr_unsigned = _mm512_srlv_epi32,
        min = _mm512_min_epi32, max = _mm512_max_epi32,
        min_unsigned = _mm512_min_epu32, max_unsigned = _mm512_max_epu32;
    compare: eq = _mm512_cmpeq_epi32_mask, gt = _mm512_cmpgt_epi32_mask,
        gt_unsigned = _mm512_cmpgt_epu32_mask;
}

register! {
    I64([__m512i; 2]) of i64 in Avx512, halves;
    splat: _mm512_set1_epi64, select: _mm512_mask_blend_epi64;
    binary: add = _mm512_add_epi64, sub = _mm512_sub_epi64, mul = _mm512_mullo_epi64,
        and = _mm512_and_epi64, or = _mm512_or_epi64, xor = _mm512_xor_epi64,
        shl = _mm512_sllv_epi64, shr = _mm512_srav_epi64, shr_unsigned = _mm512_srlv_epi64,
        min = _mm512_min_epi64, max = _mm512_max_epi64,
        min_unsigned = _mm512_min_epu64, max_unsigned = _mm512_max_epu64;
    compare: eq = _mm512_cmpeq_epi64_mask, gt = _mm512_cmpgt_epi64_mask,
        gt_unsigned = _mm512_cmpgt_epu64_mask;
}

register! {
    F32(__m512) of f32 in Avx512, whole;
    splat: _mm512_set1_ps, select: _mm512_mask_blend_ps;
    unary: sqrt = _mm512_sqrt_ps, rough_inverse_sqrt = _mm512_rsqrt14_ps,
        floor = _mm512_roundscale_ps::<DOWN>, ceil = _mm512_roundscale_ps::<UP>,
        trunc = _mm512_roundscale_ps::<INWARD>, round_ties_even = _mm512_roundscale_ps::<NEAREST>,
        exponent = _mm512_getexp_ps,
        mantissa = _mm512_getmant_ps::<_MM_MANT_NORM_P75_1P5, POSITIVE_OR_NAN>;
    binary: add = _mm512_add_ps, sub = _mm512_sub_ps, mul = _mm512_mul_ps, div = _mm512_div_ps,
        and = _mm512_and_ps, or = _mm512_or_ps, xor = _mm512_xor_ps,
        min = _mm512_min_ps, max = _mm512_max_ps, scale = _mm512_scalef_ps;
    mul_add: _mm512_fmadd_ps;
    compare: eq = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>, gt = _mm512_cmp_ps_mask::<_CMP_GT_OQ>,
        ge = _mm512_cmp_ps_mask::<_CMP_GE_OQ>;
}

register! {
    F64([__m512d; 2]) of f64 in Avx512, halves;
    splat: _mm512_set1_pd, select: _mm512_mask_blend_pd;
    unary: sqrt = _mm512_sqrt_pd,
        floor = _mm512_roundscale_pd::<DOWN>, ceil = _mm512_roundscale_pd::<UP>,
        trunc = _mm512_roundscale_pd::<INWARD>, round_ties_even = _mm512_roundscale_pd::<NEAREST>,
        exponent = _mm512_getexp_pd,
        mantissa = _mm512_getmant_pd::<_MM_MANT_NORM_P75_1P5, POSITIVE_OR_NAN>;
    binary: add = _mm512_add_pd, sub = _mm512_sub_pd, mul = _mm512_mul_pd, div = _mm512_div_pd,
        and = _mm512_and_pd, or = _mm512_or_pd, xor = _mm512_xor_pd,
        min = _mm512_min_pd, max = _mm512_max_pd, scale = _mm512_scalef_pd;
    mul_add: _mm512_fmadd_pd;
    compare: eq = _mm512_cmp_pd_mask::<_CMP_EQ_OQ>, gt = _mm512_cmp_pd_mask::<_CMP_GT_OQ>,
        ge = _mm512_cmp_pd_mask::<_CMP_GE_OQ>;
}
