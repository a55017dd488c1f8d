//! The entry points of generated host code, one for each instruction set.

mod failure;
mod gang;
mod halt;
mod scratch;
mod trail;

use std::mem::MaybeUninit;
use std::ops::Range;

pub use failure::{Failure, fault, showing, word, words};
pub use gang::*;
pub use halt::Halt;
use scratch::Line;
pub use scratch::{COLLECTIVE_BYTES, Room, Scratch};
pub use trail::Trail;

#[cfg(target_arch = "x86_64")]
use super::lanes::{Avx2, Avx512};
use super::lanes::{Portable, Simd};
use super::{HostEntry, HostLaunch, Instance, Isa, Text, Words};

/// What the compiler writes for a kernel.
pub trait Generated {
    /// For a kernel whose block is chosen at launch, the one that gets code of its own.
    const USUAL_BLOCK: Option<[usize; 3]> = None;

    /// See [`super::Definition::instance`].
    fn instance() -> Instance;

    /// See [`super::Definition::message`].
    fn message(_site: usize, _words: &mut Words<'_>, _text: &mut Text) {}

    /// The scratch memory that a block needs as a whole.
    fn shared_bytes(launch: &HostLaunch<'_>) -> usize;

    /// The scratch memory that each gang of a block needs, to keep values across barriers.
    fn gang_bytes<S: Simd>() -> usize;

    /// Runs a range of blocks.
    ///
    /// # Safety
    ///
    /// As for [`HostEntry`]. `shared` and `states` are aligned to 64 bytes, have the room that
    /// the other methods ask for, and are used by nothing else; `shared` is initialised.
    /// With `USUAL`, the launch has [`Self::USUAL_BLOCK`].
    unsafe fn run<S: Simd, const USUAL: bool>(
        launch: &HostLaunch<'_>,
        blocks: Range<usize>,
        shared: *mut u8,
        states: *mut u8,
        halt: &Halt,
    ) -> Result<(), Failure>;
}

macro_rules! entry {
    ($simd:ty, $has_usual:expr $(, $features:literal)?) => {{
        /// # Safety
        ///
        /// As for [`HostEntry`].
        unsafe fn entry<K: Generated>(
            launch: &HostLaunch<'_>,
            blocks: Range<usize>,
            scratch: &mut Scratch,
        ) -> Result<(), Failure> {
            let [x, y, z] = launch.block;
            let states = x.div_ceil(<$simd>::LANES) * y * z * K::gang_bytes::<$simd>();
            // SAFETY: this is the call that it was given for.
            let halt = unsafe { scratch.take_halt() };
            let (shared, states) = scratch.reserve(K::shared_bytes(launch), states);
            // SAFETY: the caller's promises, and the room has just been made.
            unsafe {
                if const { $has_usual && K::USUAL_BLOCK.is_some() } && K::USUAL_BLOCK == Some(launch.block) {
                    return run::<K, true>(launch, blocks, shared, states, halt);
                }
                run::<K, false>(launch, blocks, shared, states, halt)
            }
        }

        /// A function of its own, because `&mut` parameters tell LLVM that no store of the kernel
        /// touches the scratch memory by another way.
        ///
        /// # Safety
        ///
        /// As for [`Generated::run`].
        #[inline(never)]
        $(#[target_feature(enable = $features)])?
        unsafe fn run<K: Generated, const USUAL: bool>(
            launch: &HostLaunch<'_>,
            blocks: Range<usize>,
            shared: &mut [Line],
            states: &mut [MaybeUninit<Line>],
            halt: &Halt,
        ) -> Result<(), Failure> {
            // SAFETY: the caller's promises; a `Line` is aligned to 64 bytes.
            unsafe { K::run::<$simd, USUAL>(launch, blocks, shared.as_mut_ptr().cast(), states.as_mut_ptr().cast(), halt) }
        }

        entry::<K>
    }};
}

/// The kernel's code for an instruction set.
pub fn host_entry<K: Generated>(isa: Isa) -> HostEntry {
    match isa {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512 => entry!(
            Avx512,
            true,
            "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512cd,avx512dq,avx512vl"
        ),
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => entry!(Avx2, true, "avx2,fma,f16c,bmi1,bmi2,lzcnt,popcnt"),
        // Few x86 processors run this, so there it is not worth compiling twice.
        _ => entry!(Portable, !cfg!(target_arch = "x86_64")),
    }
}

/// The position of a block in the grid, from its number.
#[inline]
pub fn block_position(number: usize, grid: [usize; 3]) -> [usize; 3] {
    if number < grid[0] {
        return [number, 0, 0];
    }
    let row = number / grid[0];
    [number % grid[0], row % grid[1], row / grid[1]]
}

/// The position of the block with the next number.
#[inline(always)]
pub fn next_block([x, y, z]: [usize; 3], grid: [usize; 3]) -> [usize; 3] {
    if x + 1 < grid[0] {
        [x + 1, y, z]
    } else if y + 1 < grid[1] {
        [0, y + 1, z]
    } else {
        [0, 0, z + 1]
    }
}
