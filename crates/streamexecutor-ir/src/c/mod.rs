//! Writes a kernel as CUDA C or as OpenCL C.
//!
//! # Arguments of the generated C
//!
//! Each of [`Kernel::params`](crate::Kernel::params) becomes, in order:
//!
//! | Parameter | CUDA | OpenCL |
//! |---|---|---|
//! | a `Pod` value | its bytes | its bytes |
//! | `Bool` | one byte, 0 or 1 | one byte, 0 or 1 |
//! | `In`, `InOut` | address, `u64` length | buffer (may be null if empty) |
//! | `SharedMemory` | `u64` byte offset in the dynamic region, `u64` length | `local` buffer (1 byte or more) |
//!
//! Lengths count elements. After them come, on CUDA, the address of the *gate* (a `u32` in device
//! memory), the address of a [`FaultRecord`](crate::FaultRecord) (in mapped host memory) and a `u32` *tag*.
//!
//! OpenCL gets a buffer that holds a [`FaultRecord`](crate::FaultRecord), whose `tag` field is the gate. It may be null if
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

mod declarations;
mod exits;
mod faults;
mod footprint;
mod hazards;
mod prelude;
mod statements;
mod syntax;
mod values;
mod warps;
mod writer;

pub use footprint::{Footprint, Passed};

use std::borrow::Cow;

use crate::analysis::Analysed;
use crate::kernel::{Stmt, WARP, any_stmt, names};
use crate::passes::Pipeline;
use prelude::Target;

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
    /// Whether it has a fence. For a GPU, OpenCL C has one only from version 2.0.
    pub needs_fence: bool,
    /// Whether it has a check, or a loop that watches the gate.
    pub can_fault: bool,
}

/// The C of a kernel.
///
/// # Panics
///
/// If it has not been specialised.
pub fn write(analysed: &Analysed, dialect: Dialect) -> Source {
    match dialect {
        Dialect::Cuda => write_for(analysed, dialect, true),
        Dialect::OpenCl => write_for(&without_warps(analysed), dialect, false),
    }
}

/// OpenCL C for a device that has `cl_intel_subgroups`, and can be told to make them 32 threads.
///
/// There is none unless the kernel has warp calls, and fixes a block whose rows are whole warps:
/// OpenCL leaves open how others are cut into sub-groups.
pub fn write_for_sub_groups(analysed: &Analysed) -> Option<Source> {
    let kernel = &analysed.kernel;
    let fits = kernel.known_block(0).is_some_and(|x| x.is_multiple_of(WARP as u64));
    (fits && any_stmt(&kernel.body, &Stmt::is_warp_call))
        .then(|| write_for(analysed, Dialect::OpenCl, true))
}

fn write_for(analysed: &Analysed, dialect: Dialect, has_warps: bool) -> Source {
    let kernel = &analysed.kernel;
    assert!(!kernel.is_generic(), "only an instance of a kernel can be written as C");
    let entry = format!("rust_{}", names::plain(&kernel.name, "kernel"));
    let target = Target { dialect, has_warps, kernel };
    prelude::around(&writer::function(analysed, target, &entry), target, entry)
}

fn without_warps(analysed: &Analysed) -> Cow<'_, Analysed> {
    match any_stmt(&analysed.kernel.body, &Stmt::is_warp_call) {
        true => Cow::Owned(Pipeline::default().emulate_warps(analysed)),
        false => Cow::Borrowed(analysed),
    }
}

impl Dialect {
    fn pick<T>(self, cuda: T, opencl: T) -> T {
        match self {
            Dialect::Cuda => cuda,
            Dialect::OpenCl => opencl,
        }
    }
}
