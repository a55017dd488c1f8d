//! Arm's NEON: four lanes, with masks in vector registers.
//!
//! Every aarch64 processor has it, so it is the baseline there.

/// Gives functions the target feature, without which an intrinsic is unsafe to call.
macro_rules! features {
    ($($function:item)*) => {$(
        #[inline]
        #[target_feature(enable = "neon")]
        $function
    )*};
}

mod convert;
mod memory;
mod registers;

use std::arch::aarch64::*;

use super::backend::{Backend, Simd};
use super::memory::strided_by_lane;
use super::vector::reinterpret;
use super::{Area, Lane, M, Strips, V};
use crate::codegen::Isa;
use registers::{F32, F64, I32, I64, Truths};

/// The vectors of aarch64.
#[derive(Clone, Copy, Debug)]
pub struct Neon;

impl Simd for Neon {
    const ISA: Isa = Isa::Baseline;
    const LANES: usize = 4;
}

impl Backend for Neon {
    const INTERLEAVES: bool = true;

    type Spill = int32x4_t;
    type Mask = Truths;
    type I32 = I32;
    type I64 = I64;
    type F32 = F32;
    type F64 = F64;

    #[inline]
    unsafe fn with_features<A, R>(argument: A, function: impl FnOnce(A) -> R) -> R {
        function(argument)
    }

    #[inline]
    fn convert<T: Lane, U: Lane>(value: V<T, Self>) -> V<U, Self> {
        convert::convert(value)
    }

    #[inline]
    fn permute(low: V<u32, Self>, high: V<u32, Self>, places: V<u32, Self>) -> V<u32, Self> {
        let places = places.and(places.constant(7));
        let bytes = places.mul(places.constant(0x0404_0404)).add(places.constant(0x0302_0100));
        // SAFETY: the target has NEON, and any bits are a register.
        unsafe { reinterpret(vqtbl2q_u8(reinterpret([low, high]), reinterpret(bytes))) }
    }

    #[inline]
    unsafe fn load_whole<T: Lane, const RACY: bool>(ptr: *const u8) -> V<T, Self> {
        // SAFETY: the caller's contract.
        unsafe { memory::load::<T, RACY>(ptr) }
    }

    #[inline]
    unsafe fn load<T: Lane, const RACY: bool>(ptr: *const u8, mask: M<Self>) -> V<T, Self> {
        // SAFETY: the caller's contract, and only active lanes are read.
        unsafe {
            match mask.all() {
                true => memory::load::<T, RACY>(ptr),
                false => V::load_some::<RACY>(ptr, mask.bits()).copied(),
            }
        }
    }

    #[inline]
    unsafe fn store<T: Lane, const RACY: bool>(value: V<T, Self>, ptr: *mut u8, mask: M<Self>) {
        // SAFETY: the caller's contract, and only active lanes are written.
        unsafe {
            match mask.all() {
                true => memory::store::<T, RACY>(value, ptr),
                false => value.store_some::<RACY>(ptr, mask.bits()),
            }
        }
    }

    #[inline]
    unsafe fn gather<T: Lane, const RACY: bool>(
        area: Area,
        offsets: V<u32, Self>,
        mask: M<Self>,
    ) -> V<T, Self> {
        // SAFETY: the caller's contract.
        unsafe { V::gather_each::<RACY>(area, offsets, mask) }
    }

    #[inline(always)]
    unsafe fn load_strips<const RACY: bool, const WORDS: usize>(
        address: impl Fn(usize) -> *const u8,
    ) -> Strips<Self> {
        // SAFETY: the caller's contract, and any bits are a register.
        unsafe {
            let load = memory::load_strip::<RACY, WORDS>;
            let strips = [load(address(0)), load(address(1)), load(address(2)), load(address(3))];
            reinterpret(transpose(strips))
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
            let strips = transpose(reinterpret(strips));
            mask.for_each(
                #[inline(always)]
                |lane| memory::store_strip::<RACY, WORDS>(address(lane), strips[lane % 4]),
            );
        }
    }

    #[inline]
    unsafe fn load_interleaved<const RACY: bool, const STRIDE: usize>(
        ptr: *const u8,
    ) -> Strips<Self> {
        // SAFETY: the caller's contract, and any bits are a register.
        unsafe { reinterpret(memory::load_interleaved::<RACY, STRIDE>(ptr)) }
    }

    #[inline]
    unsafe fn store_interleaved<const STRIDE: usize>(strips: Strips<Self>, ptr: *mut u8) {
        // SAFETY: the caller's contract, and any bits are a register.
        unsafe { memory::store_interleaved::<STRIDE>(ptr, reinterpret(strips)) }
    }

    strided_by_lane!(#[inline]);
}

features! {
    fn transpose([a, b, c, d]: [uint32x4_t; 4]) -> [uint32x4_t; 4] {
        let (low, high) = ([vzip1q_u32(a, c), vzip1q_u32(b, d)], [vzip2q_u32(a, c), vzip2q_u32(b, d)]);
        [
            vzip1q_u32(low[0], low[1]),
            vzip2q_u32(low[0], low[1]),
            vzip1q_u32(high[0], high[1]),
            vzip2q_u32(high[0], high[1]),
        ]
    }
}
