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
mod writer;

pub use footprint::{Footprint, Passed};

use crate::analysis::Analysed;
use crate::kernel::names;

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

/// The C of a kernel.
///
/// # Panics
///
/// If it has not been specialised.
pub fn write(analysed: &Analysed, dialect: Dialect) -> Source {
    assert!(!analysed.kernel.is_generic(), "only an instance of a kernel can be written as C");
    let entry = format!("rust_{}", names::plain(&analysed.kernel.name, "kernel"));
    prelude::around(&writer::function(analysed, dialect, &entry), dialect, entry)
}

impl Dialect {
    fn pick<T>(self, cuda: T, opencl: T) -> T {
        match self {
            Dialect::Cuda => cuda,
            Dialect::OpenCl => opencl,
        }
    }
}
