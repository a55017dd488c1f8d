//! The moves of one lane's strip, which AVX2 and AVX-512 share.
//!
//! A racy one is inline assembly, for the reason given for AVX-512's vectors.

use std::arch::asm;
use std::arch::x86_64::*;

use super::super::strips::width;

/// Transposes four registers, within each 128-bit part.
macro_rules! transposed {
    ($strips:expr, $low_32:ident, $high_32:ident, $low_64:ident, $high_64:ident) => {{
        let [a, b, c, d] = $strips;
        let (low, high) = ([$low_32(a, b), $low_32(c, d)], [$high_32(a, b), $high_32(c, d)]);
        [
            $low_64(low[0], low[1]),
            $high_64(low[0], low[1]),
            $low_64(high[0], high[1]),
            $high_64(high[0], high[1]),
        ]
    }};
}
pub(super) use transposed;

features! { avx2
    /// # Safety
    ///
    /// The strip's [`width`] may be read.
    pub unsafe fn load_strip<const RACY: bool, const WORDS: usize>(ptr: *const u8) -> __m128i {
        // SAFETY: the caller's contract.
        unsafe {
            let strip;
            match (RACY, width(WORDS)) {
                (false, 8) => strip = _mm_loadl_epi64(ptr.cast()),
                (false, _) => strip = _mm_loadu_si128(ptr.cast()),
                (true, 8) => asm!(
                    "vmovq {}, [{}]", lateout(xmm_reg) strip, in(reg) ptr,
                    options(nostack, readonly, preserves_flags),
                ),
                (true, _) => asm!(
                    "vmovdqu {}, [{}]", lateout(xmm_reg) strip, in(reg) ptr,
                    options(nostack, readonly, preserves_flags),
                ),
            }
            strip
        }
    }

    /// # Safety
    ///
    /// The strip's words may be written.
    pub unsafe fn store_strip<const RACY: bool, const WORDS: usize>(ptr: *mut u8, strip: __m128i) {
        macro_rules! store {
            ($($line:literal),*) => {
                asm!($($line,)* ptr = in(reg) ptr, strip = in(xmm_reg) strip, options(nostack, preserves_flags))
            };
        }
        // SAFETY: the caller's contract.
        unsafe {
            match WORDS {
                _ if !RACY => ptr.copy_from_nonoverlapping((&raw const strip).cast(), 4 * WORDS),
                1 => store!("vmovd [{ptr}], {strip}"),
                2 => store!("vmovq [{ptr}], {strip}"),
                3 => store!("vmovq [{ptr}], {strip}", "vpextrd [{ptr} + 8], {strip}, 2"),
                _ => store!("vmovdqu [{ptr}], {strip}"),
            }
        }
    }
}
