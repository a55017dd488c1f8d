//! Loads and stores with AVX-512, whose masks suppress both the access and its faults.
//!
//! A racy access is inline assembly. The compiler can assume nothing about it, and the processor
//! moves each aligned element whole, so it behaves as a relaxed atomic access to each element.
//! Every function has the contract of the method of [`V`] that leads to it.

use std::arch::asm;
use std::arch::x86_64::*;

use super::super::lane::{is_narrow, is_signed};
use super::super::vector::reinterpret;
use super::super::{Area, Gathers, Lane, M, V};
use super::Avx512;
use super::avx512::split_mask;

/// Defines a masked load and store of one register.
macro_rules! moves {
    ($(
        $load:ident, $store:ident: $raw:ty, $mask:ty, $class:ident, $instruction:literal,
        $plain_load:ident, $plain_store:ident;
    )*) => {
        features! { avx512 $(
            unsafe fn $load<const RACY: bool>(ptr: *const u8, mask: $mask) -> $raw {
                // SAFETY: the caller vouches for the elements under the mask.
                unsafe {
                    let value;
                    // Through masked loads, Zen 5 reads memory at half the speed.
                    if mask == <$mask>::MAX {
                        if !RACY {
                            return ptr.cast::<$raw>().read_unaligned();
                        }
                        asm!(
                            concat!($instruction, " {value}, [{ptr}]"),
                            value = lateout($class) value, ptr = in(reg) ptr,
                            options(nostack, readonly, preserves_flags),
                        );
                        return value;
                    }
                    if !RACY {
                        return $plain_load(mask, ptr.cast());
                    }
                    asm!(
                        concat!($instruction, " {value}{{{mask}}}{{z}}, [{ptr}]"),
                        value = lateout($class) value, mask = in(kreg) mask, ptr = in(reg) ptr,
                        options(nostack, readonly, preserves_flags),
                    );
                    value
                }
            }

            unsafe fn $store<const RACY: bool>(ptr: *mut u8, mask: $mask, value: $raw) {
                // SAFETY: the caller vouches for the elements under the mask.
                unsafe {
                    if !RACY {
                        return $plain_store(ptr.cast(), mask, value);
                    }
                    asm!(
                        concat!($instruction, " [{ptr}]{{{mask}}}, {value}"),
                        value = in($class) value, mask = in(kreg) mask, ptr = in(reg) ptr,
                        options(nostack, preserves_flags),
                    );
                }
            }
        )* }
    };
}

moves! {
    load_8x16, store_8x16: __m128i, u16, xmm_reg, "vmovdqu8",
        _mm_maskz_loadu_epi8, _mm_mask_storeu_epi8;
    load_8x64, store_8x64: __m512i, u64, zmm_reg, "vmovdqu8",
        _mm512_maskz_loadu_epi8, _mm512_mask_storeu_epi8;
    load_16x16, store_16x16: __m256i, u16, ymm_reg, "vmovdqu16",
        _mm256_maskz_loadu_epi16, _mm256_mask_storeu_epi16;
    load_32x16, store_32x16: __m512i, u16, zmm_reg, "vmovdqu32",
        _mm512_maskz_loadu_epi32, _mm512_mask_storeu_epi32;
    load_64x8, store_64x8: __m512i, u8, zmm_reg, "vmovdqu64",
        _mm512_maskz_loadu_epi64, _mm512_mask_storeu_epi64;
}

#[inline(always)]
pub unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8, mask: u16) -> V<T, Avx512> {
    // SAFETY: the caller's contract. Each arm reads sixteen masked elements of `T`'s size.
    unsafe {
        if const { size_of::<T>() == 8 } {
            let [low, high] = split_mask(mask);
            reinterpret([
                load_64x8::<RACY>(ptr, low),
                load_64x8::<RACY>(ptr.wrapping_add(64), high),
            ])
        } else if const { size_of::<T>() == 4 } {
            reinterpret(load_32x16::<RACY>(ptr, mask))
        } else if const { size_of::<T>() == 2 } {
            let raw = load_16x16::<RACY>(ptr, mask);
            reinterpret(if const { is_signed::<T>() } {
                _mm512_cvtepi16_epi32(raw)
            } else {
                _mm512_cvtepu16_epi32(raw)
            })
        } else {
            let raw = load_8x16::<RACY>(ptr, mask);
            reinterpret(if const { is_signed::<T>() } {
                _mm512_cvtepi8_epi32(raw)
            } else {
                _mm512_cvtepu8_epi32(raw)
            })
        }
    }
}

#[inline(always)]
pub unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Avx512>, ptr: *mut u8, mask: u16) {
    // SAFETY: the caller's contract. Each arm writes sixteen masked elements of `T`'s size.
    unsafe {
        if const { size_of::<T>() == 8 } {
            let ([low, high], halves) = (split_mask(mask), reinterpret::<_, [__m512i; 2]>(value));
            store_64x8::<RACY>(ptr, low, halves[0]);
            store_64x8::<RACY>(ptr.wrapping_add(64), high, halves[1]);
        } else if const { size_of::<T>() == 4 } {
            store_32x16::<RACY>(ptr, mask, reinterpret(value));
        } else if const { size_of::<T>() == 2 } {
            store_16x16::<RACY>(ptr, mask, _mm512_cvtepi32_epi16(reinterpret(value)));
        } else {
            store_8x16::<RACY>(ptr, mask, _mm512_cvtepi32_epi8(reinterpret(value)));
        }
    }
}

/// The step in elements, if the gang's elements are a field of small records: close enough together
/// to move whole registers, masked down to that field, and shuffle.
#[inline(always)]
fn interleaving<T: Lane>(stride: usize) -> Option<usize> {
    let step = stride / size_of::<T>();
    let shuffles = const { size_of::<T>() == 1 || size_of::<T>() == 4 };
    (shuffles && stride.is_multiple_of(size_of::<T>()) && (2..=4).contains(&step)).then_some(step)
}

/// Moves bit `lane` of a mask to bit `lane * step`.
#[inline(always)]
unsafe fn spread(mask: M<Avx512>, step: usize) -> u64 {
    const EVERY: [u64; 3] = [0x5555_5555, 0x2492_4924_9249, 0x1111_1111_1111_1111];
    // SAFETY: the mask exists, so the processor has BMI2.
    unsafe { _pdep_u64(mask.bits().into(), EVERY[step - 2]) }
}

/// Defines a gather and a scatter of one register.
macro_rules! scattered {
    ($(
        $gather:ident, $scatter:ident: $offsets:ty, $mask:ty, $class:ident, $suffix:literal,
        $plain_gather:ident, $plain_scatter:ident;
    )*) => {
        features! { avx512 $(
            unsafe fn $gather<const RACY: bool>(
                start: *const u8,
                offsets: $offsets,
                mask: $mask,
            ) -> __m512i {
                let mut value = _mm512_setzero_si512();
                // SAFETY: the caller vouches for the elements under the mask.
                unsafe {
                    if !RACY {
                        return $plain_gather::<1>(value, mask, offsets, start.cast());
                    }
                    asm!(
                        concat!("vpgather", $suffix, " {value}{{{mask}}}, [{start} + {offsets}]"),
                        value = inout(zmm_reg) value, mask = inout(kreg) mask => _,
                        start = in(reg) start, offsets = in($class) offsets,
                        options(nostack, readonly, preserves_flags),
                    );
                }
                value
            }

            unsafe fn $scatter<const RACY: bool>(
                start: *mut u8,
                offsets: $offsets,
                mask: $mask,
                value: __m512i,
            ) {
                // SAFETY: the caller vouches for the elements under the mask.
                unsafe {
                    if !RACY {
                        return $plain_scatter::<1>(start.cast(), mask, offsets, value);
                    }
                    asm!(
                        concat!("vpscatter", $suffix, " [{start} + {offsets}]{{{mask}}}, {value}"),
                        value = in(zmm_reg) value, mask = inout(kreg) mask => _,
                        start = in(reg) start, offsets = in($class) offsets,
                        options(nostack, preserves_flags),
                    );
                }
            }
        )* }
    };
}

scattered! {
    gather_32x16, scatter_32x16: __m512i, u16, zmm_reg, "dd",
        _mm512_mask_i32gather_epi32, _mm512_mask_i32scatter_epi32;
    gather_64x8, scatter_64x8: __m256i, u8, ymm_reg, "dq",
        _mm512_mask_i32gather_epi64, _mm512_mask_i32scatter_epi64;
}

/// The instruction writes the lanes in rising order where they overlap.
#[inline(always)]
pub unsafe fn scatter<T: Lane, const RACY: bool>(
    value: V<T, Avx512>,
    start: *mut u8,
    offsets: V<u32, Avx512>,
    mask: M<Avx512>,
) {
    // SAFETY: the caller's contract. Each arm writes the active lanes' elements.
    unsafe {
        if const { size_of::<T>() == 8 } {
            let ([low, high], values) =
                (split_mask(mask.bits() as u16), reinterpret::<_, [__m512i; 2]>(value));
            let halves: [__m256i; 2] = reinterpret(offsets);
            scatter_64x8::<RACY>(start, halves[0], low, values[0]);
            scatter_64x8::<RACY>(start, halves[1], high, values[1]);
        } else if const { size_of::<T>() == 4 } {
            scatter_32x16::<RACY>(
                start,
                reinterpret(offsets),
                mask.bits() as u16,
                reinterpret(value),
            );
        } else {
            value.scatter_each::<RACY>(start, offsets, mask);
        }
    }
}

/// The instruction matches scalar loads on Zen 4, and beats them on Ice Lake.
#[inline(always)]
pub unsafe fn gather<T: Lane, const RACY: bool>(
    area: Area,
    offsets: V<u32, Avx512>,
    mask: u16,
) -> V<T, Avx512> {
    // SAFETY: the caller's contract. A narrow element is read with a word of the area that holds it.
    unsafe {
        if const { size_of::<T>() == 8 } {
            let ([low, high], halves) = (split_mask(mask), reinterpret::<_, [__m256i; 2]>(offsets));
            reinterpret([
                gather_64x8::<RACY>(area.start, halves[0], low),
                gather_64x8::<RACY>(area.start, halves[1], high),
            ])
        } else if const { size_of::<T>() == 4 } {
            reinterpret(gather_32x16::<RACY>(area.start, reinterpret(offsets), mask))
        } else {
            let starts = offsets.word_starts(area);
            let words = gather_32x16::<RACY>(area.start, reinterpret(starts), mask);
            V::from_words(reinterpret(words), offsets.sub(starts))
        }
    }
}

/// The operands of a gather or scatter, if some lanes are off: a loop over the others would end
/// unpredictably. The elements are whole words, for which only the area's start is looked at.
#[inline(always)]
fn ragged<T: Lane>(
    ptr: *const u8,
    stride: usize,
    mask: M<Avx512>,
) -> Option<(Area, V<u32, Avx512>)> {
    let suits = !is_narrow::<T>() && !mask.all() && (stride as isize).unsigned_abs() < 1 << 27;
    let area = Area { start: ptr.cast_mut(), bytes: 0, has_slack: false, gathers: Gathers::Slow };
    // SAFETY: the mask exists.
    suits.then_some((area, unsafe { V::ramp(0, stride as u32) }))
}

#[inline(always)]
pub unsafe fn load_strided<T: Lane, const RACY: bool>(
    ptr: *const u8,
    stride: usize,
    mask: M<Avx512>,
) -> V<T, Avx512> {
    // SAFETY: the caller's contract. The spread mask covers the active lanes' elements alone.
    unsafe {
        let Some(step) = interleaving::<T>(stride) else {
            return match ragged::<T>(ptr, stride, mask) {
                Some((area, offsets)) => gather::<T, RACY>(area, offsets, mask.bits() as u16),
                None => V::load_each::<RACY>(ptr, stride, mask),
            };
        };
        let (wanted, positions) = (spread(mask, step), V::<u32, Avx512>::ramp(0, step as u32));
        if const { is_narrow::<T>() } {
            let words = positions.shr(positions.constant(2));
            let words =
                _mm512_permutexvar_epi32(reinterpret(words), load_8x64::<RACY>(ptr, wanted));
            // The shift masks its amount, which leaves the byte's place in its word.
            let bytes =
                reinterpret::<_, V<u32, Avx512>>(words).shr(positions.shl(positions.constant(3)));
            return bytes.retype::<T>().wrap();
        }
        let mut result = _mm512_setzero_si512();
        for part in 0..step {
            let words =
                load_32x16::<RACY>(ptr.wrapping_add(64 * part), (wanted >> (16 * part)) as u16);
            let from_here_on = u16::MAX << (16 * part).div_ceil(step);
            result =
                _mm512_mask_permutexvar_epi32(result, from_here_on, reinterpret(positions), words);
        }
        reinterpret(result)
    }
}

#[inline(always)]
pub unsafe fn store_strided<T: Lane, const RACY: bool>(
    value: V<T, Avx512>,
    ptr: *mut u8,
    stride: usize,
    mask: M<Avx512>,
) {
    /// For each step, the lane that belongs at each position.
    const SOURCES: &[[u8; 64]; 3] = &{
        let (mut table, mut index) = ([[0; 64]; 3], 0);
        while index < 3 * 64 {
            table[index / 64][index % 64] = (index % 64 / (index / 64 + 2)) as u8;
            index += 1;
        }
        table
    };
    // SAFETY: the caller's contract. The spread mask covers the active lanes' elements alone.
    unsafe {
        let Some(step) = interleaving::<T>(stride) else {
            return match ragged::<T>(ptr, stride, mask) {
                Some((area, offsets)) => scatter::<T, RACY>(value, area.start, offsets, mask),
                None => value
                    .store_each::<RACY>(mask, |lane| ptr.wrapping_add(lane.wrapping_mul(stride))),
            };
        };
        let (wanted, sources) = (spread(mask, step), SOURCES[step - 2].as_ptr());
        if const { is_narrow::<T>() } {
            let bytes = _mm512_broadcast_i32x4(_mm512_cvtepi32_epi8(reinterpret(value)));
            return store_8x64::<RACY>(
                ptr,
                wanted,
                _mm512_shuffle_epi8(bytes, _mm512_loadu_epi8(sources.cast())),
            );
        }
        for part in 0..step {
            let lanes = _mm512_cvtepu8_epi32(_mm_loadu_epi8(sources.add(16 * part).cast()));
            let words = _mm512_permutexvar_epi32(lanes, reinterpret(value));
            store_32x16::<RACY>(ptr.wrapping_add(64 * part), (wanted >> (16 * part)) as u16, words);
        }
    }
}
