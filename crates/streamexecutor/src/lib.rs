//! Typed kernels on streams, on CUDA, OpenCL or the CPU, from safe, stable Rust.
//!
//! ```
//! use streamexecutor::{Device, Dims, Result, kernels};
//!
//! #[kernels]
//! mod math {
//!     use streamexecutor::thread::*;
//!
//!     #[kernel]
//!     pub fn saxpy(a: f32, x: &mut [f32], y: &[f32]) {
//!         let i = global_idx().x;
//!         if i < x.len() {
//!             x[i] = a * x[i] + y[i];
//!         }
//!     }
//! }
//!
//! fn main() -> Result<()> {
//!     let device = Device::best()?;
//!     let stream = device.create_stream()?;
//!     let saxpy = device.load(math::saxpy())?;
//!     let mut x = device.upload(&[0.0, 1.0, 2.0, 3.0])?;
//!     let y = device.upload(&[4.0, 5.0, 6.0, 7.0])?;
//!     stream.launch(&saxpy, Dims::cover(4), (42.0, &mut x, &y))?;
//!     assert_eq!(x.to_vec()?, [4.0, 47.0, 90.0, 133.0]);
//!     Ok(())
//! }
//! ```
//!
//! | To | See |
//! |---|---|
//! | find a device | [`Device`], [`Platform`] |
//! | hold data | [`DeviceMemory`], [`DeviceArc`], [`HostMemory`] |
//! | use your own data without copies | [`Device::lend`], [`DeviceMemory::from_vec`], and the features `ndarray` and `dlpack` |
//! | write a kernel | [`kernels`], [`thread`] |
//! | queue work, and wait for it | [`Stream`], [`Dims`], [`Event`], [`Graph`] |
//! | use existing CUDA or OpenCL code | [`KernelSpec`], [`Stream::with_raw_handles`] |
//! | add a platform | [`backend`] |

#[cfg(not(target_pointer_width = "64"))]
compile_error!("streamexecutor needs a 64-bit target: `usize` is 64 bits in kernels");

pub mod backend;
#[doc(hidden)]
pub mod codegen;
mod device;
mod dims;
#[cfg(feature = "dlpack")]
pub mod dlpack;
mod error;
mod event;
mod foreign;
mod graph;
mod info;
mod kernel;
mod memory;
mod order;
mod pool;
mod process;
mod stream;
mod sync;
pub mod thread;
mod trace;
#[doc(hidden)]
pub mod witness;

pub use device::{Device, Platform};
pub use dims::{Dims, Extent};
pub use error::{Error, ErrorKind, KernelFault, Result};
pub use event::Event;
pub use foreign::{
    ArgList, Cores, ForeignKernel, GlobalSlice, HostBlock, HostParam, HostSignature, KernelSpec,
    RawSlice, TaskParam, TaskSignature, Untyped,
};
pub use graph::Graph;
pub use info::{DeviceInfo, DeviceKind, Occupancy, Priority, RawHandle, Resources};
pub use kernel::{Arg, Args, Bool, In, InOut, Kernel, KernelDef, Param, Signature};
pub use memory::{
    Axes, Destination, DeviceArc, DeviceMemory, DeviceSlice, DeviceSliceMut, HostMemory, HostSlice,
    HostSliceMut, Layout, Lend, ReadGuard, SharedMemory, Source, Variable, WriteGuard,
};
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use pool::MemoryStats;
pub use stream::{Monitor, Recording, Stream};
pub use streamexecutor_ir::c::Dialect;
pub use thread::{Double2, Float, Float2, Float4, FloatStorage, Scalar};
pub use {bytemuck, half};

/// Compiles the kernels of a module for every platform.
///
/// The module is Rust without allocation, `dyn` or recursion, and means what it would in a release
/// build. Each `#[kernel] fn name(..)` becomes `fn name() -> KernelDef<S>`, with the same generics.
/// Other functions are helpers, which ordinary Rust can call too if they use nothing from
/// [`thread`]. Structs of plain data become `repr(C)`, `Copy` and [`Pod`](bytemuck::Pod).
/// `docs/kernel-language.md` in the repository is the reference.
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[kernels(import(super::a, other_crate::b))]` | use the items of other `#[kernels]` modules |
/// | `#[kernel(block = 256)]`, `block = (16, 16)` | fix the size of a block |
/// | `#[kernel(no_host)]` | leave out the code for the host device, which is most of the build time |
///
/// ```
/// use streamexecutor::{Device, Dims, kernels};
///
/// #[kernels]
/// mod tiles {
///     use streamexecutor::thread::*;
///
///     #[kernel(block = 4)]
///     pub fn reverse(x: &mut [u32]) {
///         let mut tile = shared::<[u32; 4]>();
///         let (i, t) = (global_idx().x, thread_idx().x);
///         tile[t] = x[i];
///         sync_threads();
///         x[i] = tile[3 - t];
///     }
/// }
///
/// # fn main() -> streamexecutor::Result<()> {
/// let device = Device::open("host")?;
/// let reverse = device.load(tiles::reverse())?;
/// let mut x = device.upload(&[0, 1, 2, 3, 4, 5, 6, 7])?;
/// device.create_stream()?.launch(&reverse, Dims::cover(8), (&mut x,))?;
/// assert_eq!(x.to_vec()?, [3, 2, 1, 0, 7, 6, 5, 4]);
/// # Ok(())
/// # }
/// ```
#[doc(alias("__global__", "__kernel"))]
pub use streamexecutor_macros::kernels;

#[doc(hidden)]
pub use streamexecutor_macros::{__configured_kernels, __resume_kernels};

// The output of `#[kernels]` names the crate, also when it is used in here.
extern crate self as streamexecutor;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide.md")]
struct Guide;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/debugging.md")]
struct Debugging;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/foreign-kernels.md")]
struct ForeignKernels;

#[cfg(all(doctest, feature = "dlpack", feature = "ndarray"))]
#[doc = include_str!("../../../docs/sharing.md")]
struct Sharing;

/// Every handle is `Send + Sync + Debug`, in generic code too.
#[cfg(test)]
const _: () = {
    const fn is_handle<H: Send + Sync + std::fmt::Debug>() {}

    const fn check<T>() {
        is_handle::<(Platform, Device, Stream, Event, Graph, Recording, Dims, Error)>();
        is_handle::<(DeviceMemory<T>, DeviceSlice<'_, T>, DeviceSliceMut<'_, T>, DeviceArc<T>)>();
        is_handle::<(HostMemory<T>, HostSlice<'_, T>, HostSliceMut<'_, T>, SharedMemory<T>)>();
        is_handle::<(KernelDef<T>, Kernel<T>, ForeignKernel<T>, KernelSpec, ArgList<'_>)>();
        is_handle::<(ReadGuard<'_, u8>, WriteGuard<'_, u8>, Variable<T>, Monitor)>();
    }

    check::<u8>();
};
