//! Kernels that were written elsewhere, and raw handles for libraries that were.

#[cfg(any(feature = "cuda", feature = "opencl"))]
mod cache;
#[cfg(any(feature = "cuda", feature = "opencl"))]
mod headers;
mod host;
mod kernel;
mod list;
mod opencl_type;
mod raw;
mod signature;
mod spec;

#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) use cache::ModuleCache;
#[cfg(any(feature = "cuda", feature = "opencl"))]
pub(crate) use headers::HeaderStamp;
pub use host::{GlobalSlice, HostBlock, HostParam, HostSignature};
pub use kernel::{ForeignKernel, Untyped};
pub use list::ArgList;
#[cfg(feature = "opencl")]
pub(crate) use opencl_type::OpenClType;
pub use raw::RawSlice;
pub use spec::KernelSpec;
