//! Kernels that were written elsewhere, and raw handles for libraries that were.

mod host;
mod kernel;
mod library;
mod list;
mod raw;
mod signature;
mod spec;
mod task;

pub use host::{GlobalSlice, HostBlock, HostParam, HostSignature};
pub use kernel::{ForeignKernel, Untyped};
pub use list::ArgList;
pub use raw::RawSlice;
pub use spec::KernelSpec;
pub use task::{Cores, TaskParam, TaskSignature};
