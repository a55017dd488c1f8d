//! The contract between generated kernels and the back ends that run them.
//!
//! # Arguments of the generated C
//!
//! Each parameter of the Rust kernel becomes, in order:
//!
//! | Parameter | CUDA | OpenCL |
//! |---|---|---|
//! | a `Pod` value | its bytes | its bytes |
//! | `Bool` | one byte, 0 or 1 | one byte, 0 or 1 |
//! | `In`, `InOut` | address, `u64` length | buffer (may be null if empty) |
//! | `SharedMemory` | `u64` byte offset in the dynamic region, `u64` length | `local` buffer (1 byte or more) |
//!
//! Lengths count elements. After them come, on CUDA, the address of the *gate* (a `u32` in device
//! memory), the address of a [`FaultRecord`] (in mapped host memory) and a `u32` *tag*.
//!
//! OpenCL gets a buffer that holds a [`FaultRecord`], whose `tag` field is the gate. It may be null if
//! the gate is open and not [`Source::can_fault`]. Last comes one struct of `u64`s, since drivers pay
//! for each argument: in order, each slice's byte offset and length and each `SharedMemory`'s length,
//! and then the tag.
//!
//! A tag is not zero, and tells this launch from the others that may be in flight on that gate. A
//! block does nothing if it starts with the gate closed, that is, not zero. The first thread to fault
//! swaps the gate from zero to its tag and fills in the record, on CUDA with the record's `tag` last.
//! Nothing else may close the gate while a kernel runs: one without checks would strand a barrier.
//!
//! OpenCL launches have no global offset, and a global size of grid times block.
//!
//! # Other forms
//!
//! A macro that is defined in front of the C changes it.
//!
//! | Macro | Dialect | Change |
//! |---|---|---|
//! | `SE_FOLDED`, as the most threads in a block | CUDA | The grid comes last, as three `u32`s. The launch may have any grid with that many blocks or more |
//! | `SE_ALONE` | OpenCL | All but a block's first thread along x return at once |
//! | `SE_PIECEWISE` | OpenCL | After the tag come `first` and `grid`, three `u64`s each, for macros that make a launch one piece of a larger grid |
//! | `SE_VALUE_BUFFERS` | OpenCL | Each array, struct or vector is a buffer that holds its bytes |
//! | `SE_TABLE_BUFFER` | OpenCL | If it has tables, a buffer comes last that holds them, each at the next multiple of 128 bytes |

use std::any::TypeId;
use std::ops::Range;

use super::{Footprint, Scratch};
use crate::backend::Launch;

/// The most threads in a block of a generated kernel, on any platform.
pub const MAX_BLOCK_THREADS: usize = 1024;

/// The [`FaultRecord::site`] of a launch in which the driver left a loop that had not ended.
pub const LOOP_CUT_SHORT: u32 = u32::MAX;

/// The default block of a launch with one, two and three axes.
pub const USUAL_BLOCKS: [[usize; 3]; 3] = [[256, 1, 1], [16, 16, 1], [8, 8, 4]];

/// One instance of a `#[kernel]` function.
#[derive(Clone, Copy, Debug)]
pub struct Compiled {
    /// Differs between kernels, and between the instances of a generic kernel.
    pub id: TypeId,
    /// The function's name.
    pub name: &'static str,
    /// The block that the code was compiled for. Launching any other is undefined behaviour.
    pub block: Option<[usize; 3]>,
    /// The bytes of all `shared::<T>()` arrays. Drivers report more: the C has some of its own.
    pub shared_bytes: usize,
    /// What else the C takes, in either of its forms.
    pub footprint: Footprint,
    /// The numbers of the writable slices that it reads before it first writes them, as `+=` does.
    pub updated: &'static [usize],
    /// The places that can fault, indexed by [`FaultRecord::site`].
    pub sites: &'static [Site],
    /// Writes the C.
    pub source: fn(Dialect) -> Source,
    /// The same C with fewer checks, if some can be made once for a whole launch.
    pub lean: Option<Lean>,
    /// The host code for an instruction set.
    pub host: fn(Isa) -> HostEntry,
}

/// A kernel without some of its checks. It has the arguments and the sites of the whole one.
#[derive(Clone, Copy, Debug)]
pub struct Lean {
    /// Whether no thread of this launch can fail them. Running it otherwise is undefined behaviour.
    pub applies: fn(&Launch<'_>) -> bool,
    /// Writes the C.
    pub source: fn(Dialect) -> Source,
}

/// A language that kernels are translated to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Dialect {
    /// CUDA C, for NVRTC with `--fmad=false`. It includes no header.
    Cuda,
    /// OpenCL C 1.2.
    OpenCl,
}

/// A kernel in C, and what it asks of a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// A whole translation unit.
    pub text: String,
    /// The unmangled name of its one kernel.
    pub entry: String,
    /// Whether it computes with `f64`.
    pub needs_f64: bool,
    /// Whether it has 64-bit atomics (`cl_khr_int64_base_atomics`).
    pub needs_atomics64: bool,
    /// Whether it has a check, or a loop that watches the gate.
    pub can_fault: bool,
}

/// A place in a kernel that can fault.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// What is checked there.
    pub kind: SiteKind,
    /// The source text of the slice, the division or the assertion.
    pub text: &'static str,
    /// The source file.
    pub file: &'static str,
    /// The line in that file.
    pub line: u32,
}

/// What a [`Site`] checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    /// `index < len`.
    Index,
    /// `index <= len`, for an end of a sub-slice or a start against its end.
    Range,
    /// A divisor is not zero.
    DivideByZero,
    /// A signed division is not `MIN / -1`.
    DivideOverflow,
    /// An `assert!`, or something else that panics in Rust.
    Assert,
}

/// The first fault of a stream, as kernels write it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct FaultRecord {
    /// The launch that faulted, or zero. Host code leaves it zero.
    pub tag: u32,
    /// An index into [`Compiled::sites`].
    pub site: u32,
    /// The bad index, for [`SiteKind::Index`] and [`SiteKind::Range`].
    pub index: u64,
    /// The length that it was checked against.
    pub len: u64,
}

/// An instruction set that host code is cloned for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isa {
    /// Whatever the target always has: SSE2 or NEON.
    Baseline,
    /// x86-64-v3.
    Avx2,
    /// x86-64-v4.
    Avx512,
}

impl Isa {
    /// Whether this processor runs it.
    pub fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        {
            macro_rules! has {
                ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
            }
            match self {
                Isa::Baseline => true,
                Isa::Avx2 => has!("avx2" "fma" "f16c" "bmi1" "bmi2" "lzcnt" "popcnt"),
                Isa::Avx512 => {
                    Isa::Avx2.is_supported()
                        && has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl")
                }
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        {
            self == Isa::Baseline
        }
    }
}

/// One argument of a host launch.
#[derive(Clone, Copy, Debug)]
pub struct HostArg {
    /// A value's bytes (at any alignment), or a slice's first element. Unused for shared memory.
    pub ptr: *mut u8,
    /// The number of elements of a slice or of shared memory. Unused for a value.
    pub len: usize,
}

/// A launch as host code sees it.
#[derive(Clone, Copy, Debug)]
pub struct HostLaunch<'a> {
    /// Blocks along x, y and z.
    pub grid: [usize; 3],
    /// Threads of a block along x, y and z.
    pub block: [usize; 3],
    /// One for each parameter.
    pub args: &'a [HostArg],
}

/// Runs a range of blocks, numbered with x fastest, and stops at the first fault. See
/// [`Scratch::obey`] for stopping at another thread's.
///
/// Any number of threads may run blocks of one launch at once. Unoptimised code for a large kernel
/// can take several MiB of stack.
///
/// # Safety
///
/// The processor has the instruction set. The arguments match the kernel's signature; nothing else
/// writes what it reads, or touches what it writes, during the launch. The block has 1 to
/// [`MAX_BLOCK_THREADS`] threads and is [`Compiled::block`] if that is set, the range lies in the
/// grid, and the grid's thread count fits a `usize`.
pub type HostEntry =
    unsafe fn(&HostLaunch<'_>, Range<usize>, &mut Scratch) -> Result<(), FaultRecord>;
