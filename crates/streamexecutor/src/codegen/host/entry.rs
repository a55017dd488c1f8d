//! The entry points of generated host code, one for each instruction set.

use std::ops::Range;

use super::blocks::most_merged;
use super::failure::{Failure, Stop};
use super::generated::{Any, Generated, Shape, Usual, Whole};
use super::scratch::Scratch;
use super::warp::warps;
#[cfg(target_arch = "x86_64")]
use crate::codegen::lanes::{Avx2, Avx2Pair, Avx512};
use crate::codegen::lanes::{Baseline, Simd, Single};
use crate::codegen::{HostCode, HostEntry, HostLaunch, Isa};

/// The kernel's code for an instruction set.
pub fn host_code<K: Generated>(isa: Isa) -> HostCode {
    let gangs: HostEntry = match isa {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512 => widest::<K>,
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => avx2::<K>,
        // Few x86 processors run this, so there it is not worth compiling more than once.
        _ if const { cfg!(target_arch = "x86_64") } => entry::<K, Baseline, Any>,
        _ => by_shape::<K, Baseline, Baseline>,
    };
    let single = if const { K::HAS_SINGLE } && isa >= Single::ISA {
        Some(entry::<K, Single, Any> as HostEntry)
    } else {
        None
    };
    HostCode { gangs, single, merged_width: K::MERGED_WIDTH }
}

/// Uses AVX2 for blocks that would leave half of AVX-512's lanes idle.
///
/// # Safety
///
/// As for [`HostEntry`].
#[cfg(target_arch = "x86_64")]
unsafe fn widest<K: Generated>(
    launch: &HostLaunch<'_>,
    blocks: Range<usize>,
    scratch: &mut Scratch,
) -> Result<(), Failure> {
    // SAFETY: the caller's promises, and AVX-512 includes AVX2.
    unsafe {
        if const { K::IS_EXACT && !K::MERGES_BLOCKS }
            && K::BLOCK.unwrap_or(launch.block)[0] <= Avx2::LANES
        {
            avx2::<K>(launch, blocks, scratch)
        } else {
            by_shape::<K, Avx512, Avx512>(launch, blocks, scratch)
        }
    }
}

/// Uses pairs of registers if they suit the kernel, and the block is known to fill them.
///
/// # Safety
///
/// As for [`HostEntry`].
#[cfg(target_arch = "x86_64")]
unsafe fn avx2<K: Generated>(
    launch: &HostLaunch<'_>,
    blocks: Range<usize>,
    scratch: &mut Scratch,
) -> Result<(), Failure> {
    // SAFETY: the caller's promises, and the block has the shape that is named.
    unsafe {
        if const { !K::SUITS_PAIRS } {
            by_shape::<K, Avx2, Avx2>(launch, blocks, scratch)
        } else if const { K::MERGES_BLOCKS || is_whole::<Avx2Pair>(K::BLOCK) } {
            entry::<K, Avx2Pair, Any>(launch, blocks, scratch)
        } else {
            by_shape::<K, Avx2Pair, Avx2>(launch, blocks, scratch)
        }
    }
}

const fn is_whole<S: Simd>(block: Option<[usize; 3]>) -> bool {
    matches!(block, Some([x, ..]) if x.is_multiple_of(S::LANES))
}

/// Runs a block with `S` if it is known to be whole gangs of that, and otherwise with `Narrow`.
///
/// # Safety
///
/// As for [`HostEntry`].
unsafe fn by_shape<K: Generated, S: Simd, Narrow: Simd>(
    launch: &HostLaunch<'_>,
    blocks: Range<usize>,
    scratch: &mut Scratch,
) -> Result<(), Failure> {
    // SAFETY: the caller's promises, and the block has the shape that is named.
    unsafe {
        if const { K::USUAL_BLOCK.is_some() } {
            if K::USUAL_BLOCK == Some(launch.block) {
                return if const { is_whole::<S>(K::USUAL_BLOCK) } {
                    entry::<K, S, Usual>(launch, blocks, scratch)
                } else {
                    entry::<K, Narrow, Usual>(launch, blocks, scratch)
                };
            }
            if Whole::block::<K, S>(launch.block) == launch.block {
                return entry::<K, S, Whole>(launch, blocks, scratch);
            }
            if Whole::block::<K, Narrow>(launch.block) == launch.block {
                return entry::<K, Narrow, Whole>(launch, blocks, scratch);
            }
        }
        entry::<K, Narrow, Any>(launch, blocks, scratch)
    }
}

/// # Safety
///
/// As for [`HostEntry`], and the block has the shape `B`.
unsafe fn entry<K: Generated, S: Simd, B: Shape>(
    launch: &HostLaunch<'_>,
    blocks: Range<usize>,
    scratch: &mut Scratch,
) -> Result<(), Failure> {
    let [x, y, z] = launch.block;
    let width = x * most_merged(launch.block, K::MERGED_WIDTH);
    // The start of a warp may cut a gang in two.
    let cuts = if K::HAS_WARPS { warps(launch.block) } else { 0 };
    let states = (width.div_ceil(S::LANES) * y * z + cuts) * K::gang_bytes::<S>();
    // SAFETY: this is the call that it was given for.
    let halt = unsafe { scratch.take_halt() };
    let (shared, states) = scratch.reserve(K::shared_bytes::<S>(launch), states);
    // SAFETY: the caller's promises. The room has just been made, and a `Line` is aligned to 64 bytes.
    let outcome = unsafe {
        K::call::<S, _>(
            shared,
            states,
            #[inline(always)]
            move |shared, states| K::run::<S, B>(launch, blocks, shared, states, halt),
        )
    };
    outcome.or_else(|stop: Stop| stop.map_or(Ok(()), Err))
}
