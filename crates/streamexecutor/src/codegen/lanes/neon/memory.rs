//! Loads and stores of whole gangs with NEON, which has no masks for them.
//!
//! A racy access is inline assembly, about which the compiler can assume nothing. It names the size
//! of its elements, as `ld1` does and `ldr` does not, since Arm moves only those whole. So it behaves
//! as a relaxed atomic access to each element, and to each aligned word of a strip. Every function
//! has the contract of the method of [`Backend`](super::Backend) that leads to it.

use std::arch::aarch64::*;
use std::arch::asm;

use super::super::lane::is_signed;
use super::super::strips::width;
use super::super::vector::reinterpret;
use super::super::{Lane, V};
use super::Neon;

/// Defines a load and a store of one register, or of its first word.
macro_rules! moves {
    ($($load:ident, $store:ident: $raw:ty, $operand:literal;)*) => {$(
        #[inline]
        unsafe fn $load<const RACY: bool>(ptr: *const u8) -> $raw {
            // SAFETY: the caller vouches for the elements.
            unsafe {
                if !RACY {
                    return ptr.cast::<$raw>().read_unaligned();
                }
                let value;
                asm!(
                    concat!("ld1 ", $operand, ", [{}]"), lateout(vreg) value, in(reg) ptr,
                    options(nostack, readonly, preserves_flags),
                );
                value
            }
        }

        #[inline]
        unsafe fn $store<const RACY: bool>(ptr: *mut u8, value: $raw) {
            // SAFETY: the caller vouches for the elements.
            unsafe {
                if !RACY {
                    return ptr.cast::<$raw>().write_unaligned(value);
                }
                asm!(
                    concat!("st1 ", $operand, ", [{}]"), in(vreg) value, in(reg) ptr,
                    options(nostack, preserves_flags),
                );
            }
        }
    )*};
}

moves! {
    load_word, store_word: u32, "{{{:v}.s}}[0]";
    load_4h, store_4h: uint16x4_t, "{{{:v}.4h}}";
    load_2s, store_2s: uint32x2_t, "{{{:v}.2s}}";
    load_4s, store_4s: uint32x4_t, "{{{:v}.4s}}";
    load_2d, store_2d: uint64x2_t, "{{{:v}.2d}}";
}

#[inline(always)]
pub unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8) -> V<T, Neon> {
    // SAFETY: the caller's contract. Each arm reads four elements of `T`'s size.
    unsafe {
        if const { size_of::<T>() == 8 } {
            reinterpret([load_2d::<RACY>(ptr), load_2d::<RACY>(ptr.add(16))])
        } else if const { size_of::<T>() == 4 } {
            reinterpret(load_4s::<RACY>(ptr))
        } else if const { size_of::<T>() == 2 && is_signed::<T>() } {
            reinterpret(vmovl_s16(vreinterpret_s16_u16(load_4h::<RACY>(ptr))))
        } else if const { size_of::<T>() == 2 } {
            reinterpret(vmovl_u16(load_4h::<RACY>(ptr)))
        } else if const { is_signed::<T>() } {
            let bytes = vreinterpret_s8_u32(vdup_n_u32(load_word::<RACY>(ptr)));
            reinterpret(vmovl_s16(vget_low_s16(vmovl_s8(bytes))))
        } else {
            let bytes = vreinterpret_u8_u32(vdup_n_u32(load_word::<RACY>(ptr)));
            reinterpret(vmovl_u16(vget_low_u16(vmovl_u8(bytes))))
        }
    }
}

#[inline(always)]
pub unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Neon>, ptr: *mut u8) {
    // SAFETY: the caller's contract. Each arm writes four elements of `T`'s size.
    unsafe {
        if const { size_of::<T>() == 8 } {
            let [low, high] = reinterpret(value);
            store_2d::<RACY>(ptr, low);
            store_2d::<RACY>(ptr.add(16), high);
        } else if const { size_of::<T>() == 4 } {
            store_4s::<RACY>(ptr, reinterpret(value));
        } else if const { size_of::<T>() == 2 } {
            store_4h::<RACY>(ptr, vmovn_u32(reinterpret(value)));
        } else {
            let halves = vreinterpret_u8_u16(vmovn_u32(reinterpret(value)));
            let bytes = vreinterpret_u32_u8(vuzp1_u8(halves, halves));
            store_word::<RACY>(ptr, vget_lane_u32::<0>(bytes));
        }
    }
}

#[inline]
pub unsafe fn load_strip<const RACY: bool, const WORDS: usize>(ptr: *const u8) -> uint32x4_t {
    // SAFETY: the strip's width may be read.
    unsafe {
        match width(WORDS) {
            8 => vcombine_u32(load_2s::<RACY>(ptr), vdup_n_u32(0)),
            _ => load_4s::<RACY>(ptr),
        }
    }
}

#[inline]
pub unsafe fn store_strip<const RACY: bool, const WORDS: usize>(ptr: *mut u8, strip: uint32x4_t) {
    // SAFETY: the strip's words may be written.
    unsafe {
        match WORDS {
            1 => store_word::<RACY>(ptr, vgetq_lane_u32::<0>(strip)),
            2 => store_2s::<RACY>(ptr, vget_low_u32(strip)),
            3 => {
                store_2s::<RACY>(ptr, vget_low_u32(strip));
                store_word::<RACY>(ptr.add(8), vgetq_lane_u32::<2>(strip));
            }
            _ => store_4s::<RACY>(ptr, strip),
        }
    }
}

// These instructions take consecutive registers, which only naming them can ask for.

#[inline]
pub unsafe fn load_interleaved<const RACY: bool, const STRIDE: usize>(
    ptr: *const u8,
) -> [uint32x4_t; 4] {
    let (a, b, c, d);
    macro_rules! load {
        ($instruction:literal, $($register:tt $word:ident)*) => {
            match RACY {
                true => asm!(
                    $instruction, in(reg) ptr, $(lateout($register) $word,)*
                    options(nostack, readonly, preserves_flags),
                ),
                false => asm!(
                    $instruction, in(reg) ptr, $(lateout($register) $word,)*
                    options(pure, nostack, readonly, preserves_flags),
                ),
            }
        };
    }
    // SAFETY: each arm reads four times the stride.
    unsafe {
        if const { STRIDE == 8 } {
            load!("ld2 {{v28.4s-v29.4s}}, [{}]", "v28" a "v29" b);
            [a, b, a, a]
        } else if const { STRIDE == 12 } {
            load!("ld3 {{v28.4s-v30.4s}}, [{}]", "v28" a "v29" b "v30" c);
            [a, b, c, a]
        } else {
            load!("ld4 {{v28.4s-v31.4s}}, [{}]", "v28" a "v29" b "v30" c "v31" d);
            [a, b, c, d]
        }
    }
}

#[inline]
pub unsafe fn store_interleaved<const STRIDE: usize>(ptr: *mut u8, [a, b, c, d]: [uint32x4_t; 4]) {
    macro_rules! store {
        ($instruction:literal, $($register:tt $word:ident)*) => {
            asm!($instruction, in(reg) ptr, $(in($register) $word,)* options(nostack, preserves_flags))
        };
    }
    // SAFETY: each arm writes four times the stride.
    unsafe {
        match STRIDE {
            8 => store!("st2 {{v28.4s-v29.4s}}, [{}]", "v28" a "v29" b),
            12 => store!("st3 {{v28.4s-v30.4s}}, [{}]", "v28" a "v29" b "v30" c),
            _ => store!("st4 {{v28.4s-v31.4s}}, [{}]", "v28" a "v29" b "v30" c "v31" d),
        }
    }
}
