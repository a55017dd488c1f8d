//! Loads and stores with AVX2.
//!
//! Masked stores are slow on AMD and there are none for narrow elements, so a full mask is tested
//! for first. Racy accesses are inline assembly, for the reason given for AVX-512. Every function
//! has the contract of the method of [`V`] that leads to it.

use std::arch::asm;
use std::arch::x86_64::*;

use super::super::lane::{is_narrow, is_signed};
use super::super::vector::reinterpret;
use super::super::{Area, Lane, M, V};
use super::Avx2;
use super::avx2::split_mask;

/// Defines a load and a store of one register, with a mask or without.
macro_rules! moves {
    ($(
        $load:ident, $store:ident($($mask:ident)?): $raw:ty, $class:ident, $instruction:literal,
        $plain_load:expr, $plain_store:expr;
    )*) => {
        features! { avx2 $(
            unsafe fn $load<const RACY: bool>(ptr: *const u8 $(, $mask: __m256i)?) -> $raw {
                // SAFETY: the caller vouches for the elements.
                unsafe {
                    if !RACY {
                        return $plain_load(ptr.cast() $(, $mask)?);
                    }
                    let value;
                    asm!(
                        concat!($instruction, " {}, ", $("{", stringify!($mask), "}, ",)? "[{}]"),
                        lateout($class) value, in(reg) ptr, $($mask = in(ymm_reg) $mask,)?
                        options(nostack, readonly, preserves_flags),
                    );
                    value
                }
            }

            unsafe fn $store<const RACY: bool>(ptr: *mut u8, $($mask: __m256i,)? value: $raw) {
                // SAFETY: the caller vouches for the elements.
                unsafe {
                    if !RACY {
                        return $plain_store(ptr.cast(), $($mask,)? value);
                    }
                    asm!(
                        concat!($instruction, " [{}], ", $("{", stringify!($mask), "}, ",)? "{}"),
                        in(reg) ptr, in($class) value, $($mask = in(ymm_reg) $mask,)?
                        options(nostack, preserves_flags),
                    );
                }
            }
        )* }
    };
}

moves! {
    load_64, store_64(): __m128i, xmm_reg, "vmovq", _mm_loadl_epi64, _mm_storel_epi64;
    load_128, store_128(): __m128i, xmm_reg, "vmovdqu", _mm_loadu_si128, _mm_storeu_si128;
    load_256, store_256(): __m256i, ymm_reg, "vmovdqu", _mm256_loadu_si256, _mm256_storeu_si256;
    load_masked_32, store_masked_32(mask): __m256i, ymm_reg, "vpmaskmovd",
        _mm256_maskload_epi32, _mm256_maskstore_epi32;
    load_masked_64, store_masked_64(mask): __m256i, ymm_reg, "vpmaskmovq",
        _mm256_maskload_epi64, _mm256_maskstore_epi64;
}

#[inline(always)]
pub unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8, mask: M<Avx2>) -> V<T, Avx2> {
    // SAFETY: the caller's contract. Each arm reads eight elements of `T`'s size, under the mask
    // unless it is full.
    unsafe {
        if const { is_narrow::<T>() } {
            if !mask.all() {
                V::load_some::<RACY>(ptr, mask.bits())
            } else if const { size_of::<T>() == 2 } {
                let raw = load_128::<RACY>(ptr);
                reinterpret(if const { is_signed::<T>() } {
                    _mm256_cvtepi16_epi32(raw)
                } else {
                    _mm256_cvtepu16_epi32(raw)
                })
            } else {
                let raw = load_64::<RACY>(ptr);
                reinterpret(if const { is_signed::<T>() } {
                    _mm256_cvtepi8_epi32(raw)
                } else {
                    _mm256_cvtepu8_epi32(raw)
                })
            }
        } else if const { size_of::<T>() == 4 } {
            reinterpret(if mask.all() {
                load_256::<RACY>(ptr)
            } else {
                load_masked_32::<RACY>(ptr, mask.0.0)
            })
        } else if mask.all() {
            reinterpret([load_256::<RACY>(ptr), load_256::<RACY>(ptr.add(32))])
        } else {
            let [low, high] = split_mask(mask.0.0);
            reinterpret([
                load_masked_64::<RACY>(ptr, low),
                load_masked_64::<RACY>(ptr.wrapping_add(32), high),
            ])
        }
    }
}

#[inline(always)]
pub unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Avx2>, ptr: *mut u8, mask: M<Avx2>) {
    // SAFETY: the caller's contract. Each arm writes eight elements of `T`'s size, under the mask
    // unless it is full.
    unsafe {
        if const { is_narrow::<T>() } {
            if !mask.all() {
                return value.store_some::<RACY>(ptr, mask.bits());
            }
            // The packs saturate, which changes no value that is properly extended.
            let [low, high]: [__m128i; 2] = reinterpret(value);
            let words = if const { is_signed::<T>() } {
                _mm_packs_epi32(low, high)
            } else {
                _mm_packus_epi32(low, high)
            };
            if const { size_of::<T>() == 2 } {
                store_128::<RACY>(ptr, words);
            } else if const { is_signed::<T>() } {
                store_64::<RACY>(ptr, _mm_packs_epi16(words, words));
            } else {
                store_64::<RACY>(ptr, _mm_packus_epi16(words, words));
            }
        } else if const { size_of::<T>() == 4 } {
            if mask.all() {
                store_256::<RACY>(ptr, reinterpret(value));
            } else {
                store_masked_32::<RACY>(ptr, mask.0.0, reinterpret(value));
            }
        } else {
            let halves: [__m256i; 2] = reinterpret(value);
            if mask.all() {
                store_256::<RACY>(ptr, halves[0]);
                store_256::<RACY>(ptr.add(32), halves[1]);
            } else {
                let [low, high] = split_mask(mask.0.0);
                store_masked_64::<RACY>(ptr, low, halves[0]);
                store_masked_64::<RACY>(ptr.wrapping_add(32), high, halves[1]);
            }
        }
    }
}

#[inline(always)]
pub unsafe fn gather<T: Lane, const RACY: bool>(
    area: Area,
    offsets: V<u32, Avx2>,
    mask: M<Avx2>,
) -> V<T, Avx2> {
    // SAFETY: the caller's contract. A narrow element is read with a word of the area that holds it.
    unsafe {
        if RACY || !area.gathers.are_quick() {
            return V::gather_each::<RACY>(area, offsets, mask);
        }
        let (start, zeros) = (area.start.cast_const(), _mm256_setzero_si256());
        if const { size_of::<T>() == 8 } {
            let ([low, high], halves) =
                (split_mask(mask.0.0), reinterpret::<_, [__m128i; 2]>(offsets));
            return reinterpret([
                _mm256_mask_i32gather_epi64::<1>(zeros, start.cast(), halves[0], low),
                _mm256_mask_i32gather_epi64::<1>(zeros, start.cast(), halves[1], high),
            ]);
        }
        let starts = if const { is_narrow::<T>() } { offsets.word_starts(area) } else { offsets };
        let words =
            _mm256_mask_i32gather_epi32::<1>(zeros, start.cast(), reinterpret(starts), mask.0.0);
        V::from_words(reinterpret(words), offsets.sub(starts))
    }
}
