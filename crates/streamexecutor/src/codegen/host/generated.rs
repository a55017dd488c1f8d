//! What the compiler writes for a kernel, and what its code may know of the block.

use std::mem::MaybeUninit;
use std::ops::Range;

use streamexecutor_ir::MAX_BLOCK_THREADS;

use super::failure::Stop;
use super::halt::Halt;
use super::scratch::Line;
use crate::codegen::HostLaunch;
use crate::codegen::lanes::{M, Simd};

/// The host code that the compiler writes for a kernel.
pub trait Generated {
    /// The block that it was compiled for, if the kernel fixes one.
    const BLOCK: Option<[usize; 3]>;

    /// The most threads along x in blocks that it [runs as one](super::most_merged), or zero.
    const MERGED_WIDTH: usize;

    /// Whether it does.
    const MERGES_BLOCKS: bool = Self::MERGED_WIDTH > 0;

    /// Whether every instruction set gives the same bits, as without transcendental functions.
    const IS_EXACT: bool;

    /// Whether it may be run with [`Single`](crate::codegen::lanes::Single), for which it then has code of its own.
    const HAS_SINGLE: bool;

    /// Whether it is likely to be faster with twice AVX2's lanes, and so half its registers.
    const SUITS_PAIRS: bool;
    /// Whether its gangs are those of a [`Warp`](super::Warp).
    const HAS_WARPS: bool;

    /// For a kernel whose block is chosen at launch, the one that gets code of its own.
    /// So do the others that are whole gangs wide.
    const USUAL_BLOCK: Option<[usize; 3]> = None;

    /// The scratch memory that a block needs as a whole.
    fn shared_bytes<S: Simd>(launch: &HostLaunch<'_>) -> usize;

    /// The scratch memory that each gang of a block needs, to keep values across barriers.
    fn gang_bytes<S: Simd>() -> usize;

    /// Runs a range of blocks.
    ///
    /// # Safety
    ///
    /// As for [`HostEntry`](crate::codegen::HostEntry). `shared` and `states` are aligned to 64 bytes, have the room that
    /// the other methods ask for, and are used by nothing else; `shared` is initialised.
    /// The launch's block has the shape `B`.
    unsafe fn run<S: Simd, B: Shape>(
        launch: &HostLaunch<'_>,
        blocks: Range<usize>,
        shared: *mut u8,
        states: *mut u8,
        halt: &Halt,
    ) -> Result<(), Stop>;

    /// Calls `code` with the start of each slice, from a function that has the target features and
    /// is named after the kernel. [`host_functions`] writes it.
    ///
    /// The slices are parameters to tell LLVM that no store touches them by another way.
    ///
    /// # Safety
    ///
    /// The processor has the instruction set.
    unsafe fn call<S: Simd, R>(
        shared: &mut [Line],
        states: &mut [MaybeUninit<Line>],
        code: impl FnOnce(*mut u8, *mut u8) -> R,
    ) -> R;
}

/// Writes [`Generated::call`].
#[doc(hidden)]
#[macro_export]
macro_rules! __host_functions {
    () => {
        $crate::codegen::host_functions! {
            Avx512 avx512(target_arch = "x86_64")
                "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl";
            Avx2 avx2(target_arch = "x86_64") "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt";
            Baseline baseline(all());
        }
    };
    ($($isa:ident $name:ident($target:meta) $($features:literal)?;)+) => {
        // rustc ignores this attribute on a function that has target features.
        #[inline(never)]
        unsafe fn call<__S: $crate::codegen::lanes::Simd, __R>(
            __shared: &mut [$crate::codegen::Line],
            __states: &mut [::core::mem::MaybeUninit<$crate::codegen::Line>],
            __code: impl ::core::ops::FnOnce(*mut ::core::primitive::u8, *mut ::core::primitive::u8) -> __R,
        ) -> __R {
            $(#[cfg($target)]
            if const { ::core::matches!(__S::ISA, $crate::codegen::Isa::$isa) } {
                $(#[target_feature(enable = $features)])?
                unsafe fn $name<__R>(
                    __shared: &mut [$crate::codegen::Line],
                    __states: &mut [::core::mem::MaybeUninit<$crate::codegen::Line>],
                    __code: impl ::core::ops::FnOnce(*mut ::core::primitive::u8, *mut ::core::primitive::u8) -> __R,
                ) -> __R {
                    __code(<[_]>::as_mut_ptr(__shared) as _, <[_]>::as_mut_ptr(__states) as _)
                }
                // SAFETY: the caller vouches for the processor.
                return unsafe { $name(__shared, __states, __code) };
            })+
            ::core::unreachable!()
        }
    };
}
pub use __host_functions as host_functions;

/// What a copy of a kernel's code knows of a block that is chosen at launch.
pub trait Shape {
    /// Whether its width is known to be whole gangs.
    const IS_WHOLE: bool = false;

    /// The launch's block, written so that LLVM sees what is known.
    fn block<K: Generated + ?Sized, S: Simd>(block: [usize; 3]) -> [usize; 3];
}

/// Nothing, unless the kernel fixes it.
pub struct Any;

/// It is [`Generated::USUAL_BLOCK`].
pub struct Usual;

/// It is whole gangs wide, and has no axis that the usual block lacks.
pub struct Whole;

impl Shape for Any {
    #[inline(always)]
    fn block<K: Generated + ?Sized, S: Simd>(block: [usize; 3]) -> [usize; 3] {
        K::BLOCK.unwrap_or(block)
    }
}

impl Shape for Usual {
    #[inline(always)]
    fn block<K: Generated + ?Sized, S: Simd>(block: [usize; 3]) -> [usize; 3] {
        K::USUAL_BLOCK.unwrap_or(block)
    }
}

impl Shape for Whole {
    const IS_WHOLE: bool = true;

    #[inline(always)]
    fn block<K: Generated + ?Sized, S: Simd>([x, y, z]: [usize; 3]) -> [usize; 3] {
        let [_, rows, planes] = K::USUAL_BLOCK.unwrap_or([x, y, z]);
        let x = x.clamp(S::LANES, MAX_BLOCK_THREADS) / S::LANES * S::LANES;
        [x, if rows == 1 { 1 } else { y }, if planes == 1 { 1 } else { z }]
    }
}

/// Whether each row of a block is known to be whole gangs.
#[inline(always)]
pub(super) fn is_whole<K: Generated + ?Sized, S: Simd, B: Shape>() -> bool {
    let is_known = const { B::IS_WHOLE || S::LANES == 1 };
    is_known || !K::MERGES_BLOCKS && B::block::<K, S>([1; 3])[0].is_multiple_of(S::LANES)
}

/// The threads of the gang that starts at `x` in a row of `width`.
///
/// # Safety
///
/// The processor has the instruction set.
#[inline(always)]
pub unsafe fn gang_mask<K: Generated + ?Sized, S: Simd, B: Shape>(x: usize, width: usize) -> M<S> {
    // SAFETY: the caller's promise.
    unsafe {
        if is_whole::<K, S, B>() || width - x >= S::LANES {
            M::splat(true)
        } else {
            M::first_n(width - x)
        }
    }
}
