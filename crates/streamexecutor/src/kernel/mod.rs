//! Typed kernels and their launches.

mod args;
mod params;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub use args::{Arg, Args};
pub use params::{Bool, In, InOut, Param, Signature};
pub(crate) use params::{ParamInfo, ParamKind};

use crate::backend::Compiled;
use crate::codegen::Definition;
use crate::order::Loaded;
use crate::process::fork;
use crate::sync::lock;
use crate::{Device, Dialect, Occupancy, Resources, Result};

/// A `#[kernel]` function, ready to be [loaded](Device::load) on any device.
///
/// `S` is the tuple of its parameters: see [`Signature`].
pub struct KernelDef<S> {
    definition: Definition,
    signature: PhantomData<fn(S) -> S>,
}

impl<S> KernelDef<S> {
    /// # Safety
    ///
    /// `definition` keeps the contract of `codegen`, for parameters that are `S`.
    #[doc(hidden)]
    pub unsafe fn from_definition(definition: Definition) -> Self {
        Self { definition, signature: PhantomData }
    }

    /// The function's name.
    pub fn name(&self) -> &'static str {
        self.definition.name
    }

    /// Its IR as it was written, which displays in a form that people can read.
    pub fn ir(&self) -> crate::backend::ir::Kernel {
        Compiled::new(self.definition).ir()
    }

    /// The C that a driver is given for it.
    pub fn source(&self, dialect: Dialect) -> String {
        Compiled::new(self.definition).source(dialect).text.clone()
    }
}

/// A kernel that is loaded on a device, for [`Stream::launch`](crate::Stream::launch).
#[doc(alias("TypedKernel", "KernelBase"))]
pub struct Kernel<S> {
    pub(crate) loaded: Arc<Loaded>,
    device: Device,
    signature: PhantomData<fn(S) -> S>,
}

impl<S> Kernel<S> {
    /// The function's name.
    #[doc(alias = "getName")]
    pub fn name(&self) -> &str {
        &self.loaded.name
    }

    /// The name for people to read, which for a `#[kernel]` function is its name.
    #[doc(alias = "getDemangledName")]
    pub fn demangled_name(&self) -> &str {
        self.name()
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The most threads that a block of it can have on this device.
    pub fn max_block_threads(&self) -> usize {
        self.loaded.limits.max_block_threads
    }

    /// The most blocks that a grid of it can have along x, y and z on this device.
    pub fn max_grid(&self) -> [usize; 3] {
        self.loaded.limits.max_grid.unwrap_or(self.device.info().max_grid)
    }

    /// The most bytes that its [`SharedMemory`](crate::SharedMemory) arguments can take together.
    pub fn max_dynamic_shared_bytes(&self) -> usize {
        self.loaded.limits.max_dynamic_shared_bytes
    }

    /// The registers and the memory that it takes, in the form that most launches run.
    pub fn resources(&self) -> Resources {
        self.loaded.resources()
    }

    /// How many of its blocks the device runs at once, if each has this many threads and bytes of
    /// [`SharedMemory`](crate::SharedMemory). It is `Unsupported` on OpenCL.
    #[doc(alias = "cudaOccupancyMaxActiveBlocksPerMultiprocessor")]
    pub fn occupancy(&self, block_threads: usize, shared_bytes: usize) -> Result<Occupancy> {
        fork::check()?;
        self.loaded.occupancy(self.device.info(), block_threads, shared_bytes)
    }
}

impl Device {
    /// Compiles a kernel for this device. Loading it again is cheap.
    #[doc(alias("createKernel", "GetKernel"))]
    pub fn load<S>(&self, kernel: KernelDef<S>) -> Result<Kernel<S>> {
        fork::check()?;
        let entry = lock(self.kernels()).entry(kernel.definition.id).or_default().clone();
        let mut entry = lock(&entry);
        let loaded = match &*entry {
            Some(loaded) => loaded,
            None => entry.insert(
                Loaded::generated(self.context()?, &Compiled::new(kernel.definition))
                    .map_err(|error| error.during(format_args!("load `{}`", kernel.name())))?,
            ),
        };
        Ok(Kernel { loaded: loaded.clone(), device: self.clone(), signature: PhantomData })
    }
}

impl<S> Clone for KernelDef<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for KernelDef<S> {}

impl<S> Clone for Kernel<S> {
    fn clone(&self) -> Self {
        Self { loaded: self.loaded.clone(), device: self.device.clone(), signature: PhantomData }
    }
}

impl<S> fmt::Debug for KernelDef<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("KernelDef").field(&self.name()).finish()
    }
}

impl<S> fmt::Debug for Kernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Kernel").field("name", &self.name()).field("device", &self.device).finish()
    }
}
