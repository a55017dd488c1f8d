//! Loading and launching foreign kernels.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;

use super::signature::Actual;
use super::{ArgList, KernelSpec};
use crate::error::error;
use crate::kernel::ParamInfo;
use crate::memory::Module;
use crate::order::{Bound, Loaded};
use crate::process::fork::{self, ParentOwned};
use crate::{
    Args, Device, Dims, Occupancy, RawHandle, Resources, Result, Signature, Stream, Variable,
};

/// A kernel from a [`KernelSpec`] that is loaded on a device.
///
/// `S` is the tuple of its parameters, as for a [`Kernel`](crate::Kernel), or [`Untyped`].
#[doc(alias("TypedKernel", "KernelBase"))]
pub struct ForeignKernel<S> {
    shared: Arc<ParentOwned<Shared>>,
    signature: PhantomData<fn(S) -> S>,
}

/// The signature of a [`ForeignKernel`] whose arguments are listed at run time, in an [`ArgList`].
#[derive(Debug)]
pub enum Untyped {}

struct Shared {
    loaded: Arc<Loaded>,
    demangled_name: OnceLock<Option<String>>,
    params: Actual,
    module: Option<Module>,
    device: Device,
}

impl Device {
    /// Loads an existing kernel whose parameters are `S`.
    ///
    /// A source is compiled once for each set of options, whatever number of kernels it has, and
    /// again when a header that it includes has changed.
    ///
    /// # Errors
    ///
    /// `Unsupported` if the spec has no code for this device, `Compile` with the compiler's log,
    /// and `Signature` if the driver reports other parameters.
    #[doc(alias("createKernel", "GetKernel"))]
    pub fn load_foreign<S: Signature>(&self, spec: &KernelSpec) -> Result<ForeignKernel<S>> {
        ForeignKernel::load(self, spec, Some(S::PARAMS))
    }

    /// Loads an existing kernel for [`Stream::launch_untyped`], which checks each argument list.
    pub fn load_untyped(&self, spec: &KernelSpec) -> Result<ForeignKernel<Untyped>> {
        ForeignKernel::load(self, spec, None)
    }
}

impl<S> ForeignKernel<S> {
    fn load(device: &Device, spec: &KernelSpec, declared: Option<&[ParamInfo]>) -> Result<Self> {
        let name = spec.entry_name();
        let shared = Shared::load(device, spec)
            .and_then(|shared| declared.map_or(Ok(()), |d| shared.params.check(d)).map(|()| shared))
            .map_err(|error| error.during(format_args!("load `{name}` on {device}")))?;
        Ok(Self { shared: Arc::new(ParentOwned::new(shared)), signature: PhantomData })
    }

    /// The name that it was loaded by.
    #[doc(alias = "getName")]
    pub fn name(&self) -> &str {
        &self.shared.loaded.name
    }

    /// The C++ declaration that a mangled name stands for, such as `blas::scale(float*)`. Any other
    /// name is returned as it is.
    #[doc(alias = "getDemangledName")]
    pub fn demangled_name(&self) -> &str {
        let demangled = self.shared.demangled_name.get_or_init(|| demangle(self.name()));
        demangled.as_deref().unwrap_or(self.name())
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.shared.device
    }

    /// The most threads that a block of it can have on this device.
    pub fn max_block_threads(&self) -> usize {
        self.shared.loaded.limits.max_block_threads
    }

    /// The most bytes that its [`SharedMemory`](crate::SharedMemory) arguments can take together.
    pub fn max_dynamic_shared_bytes(&self) -> usize {
        self.shared.loaded.limits.max_dynamic_shared_bytes
    }

    /// The registers and the memory that it takes.
    #[doc(alias = "cudaFuncGetAttributes")]
    pub fn resources(&self) -> Resources {
        self.shared.loaded.resources()
    }

    /// As [`Kernel::occupancy`](crate::Kernel::occupancy).
    pub fn occupancy(&self, block_threads: usize, shared_bytes: usize) -> Result<Occupancy> {
        fork::check()?;
        self.shared.loaded.occupancy(self.device().info(), block_threads, shared_bytes)
    }

    /// A `__constant__` or `__device__` variable of its code, as elements of `T`, by a name such as
    /// `weights` or `blur::weights`. All kernels of that code on this device share it.
    ///
    /// # Errors
    ///
    /// `InvalidArgument` if there is no such variable, or it is not a whole number of `T`.
    /// `Unsupported` on any platform but CUDA.
    pub fn variable<T: Pod>(&self, name: &str) -> Result<Variable<T>> {
        let find = || {
            fork::check()?;
            let found = self.shared.loaded.backend.variable(name)?;
            self.shared
                .module
                .as_ref()
                .expect("a kernel with variables has a module")
                .variable(found)
        };
        find().map_err(|error| error.during(format_args!("variable `{name}` on {}", self.device())))
    }

    /// The driver's handle, which is valid while this kernel or a clone lives.
    pub fn raw_handle(&self) -> RawHandle {
        self.shared.loaded.backend.raw_handle()
    }
}

impl Shared {
    /// # Safety
    ///
    /// As for [`Stream::launch_foreign`].
    #[inline]
    unsafe fn launch<'s>(
        &self,
        stream: &'s Stream,
        dims: Dims,
        args: &[Bound<'_>],
    ) -> Result<&'s Stream> {
        (self.params.check_vectors(args))
            .map_err(|error| error.during(format_args!("launch `{}`", self.loaded.name)))?;
        // SAFETY: the caller's contract.
        unsafe { stream.launch_bound(&self.device, &self.loaded, dims, args) }
    }

    fn load(device: &Device, spec: &KernelSpec) -> Result<Self> {
        let (name, code) = (spec.entry_name(), spec.code()?);
        let kernel = device.backend()?.load_foreign(&code)?;
        if code.is_cooperative && !kernel.limits().is_cooperative {
            return Err(error!(
                Unsupported,
                "this platform has no cooperative launches; use one launch for each step"
            ));
        }
        let params = match (kernel.params(), spec.host_params()) {
            (Some(params), _) => Actual::of_driver(params, kernel.has_shared_params()),
            // The forms of a spec are one kernel, so this speaks for a silent driver too.
            (None, Some(params)) => Actual::Host(params),
            (None, None) => Actual::Unknown,
        };
        let module = Module::of(device, &*kernel)?;
        let variables = module.as_ref().map(|module| module.variables.clone());
        let loaded = Loaded::foreign(device.context()?, name, kernel, variables);
        Ok(Self { loaded, demangled_name: OnceLock::new(), params, module, device: device.clone() })
    }
}

// Inline, so that only a program that asks for such a name builds the demangler's generic code.
#[inline]
fn demangle(name: &str) -> Option<String> {
    // Without the prefix, a short name such as `f` would be read as the encoding of a type.
    name.starts_with("_Z").then(|| cpp_demangle::Symbol::new(name).ok()?.demangle().ok())?
}

impl Stream {
    /// Queues a foreign kernel, with a tuple of one [`Arg`](crate::Arg) for each parameter.
    ///
    /// It is checked and ordered like any launch. The kernel gets a slice as a pointer alone, so
    /// pass it the length as well if it needs one.
    ///
    /// ```
    /// use streamexecutor::{Device, Dims, InOut, KernelSpec};
    ///
    /// type Negate = (InOut<i32>,);
    /// let spec = KernelSpec::new("negate")
    ///     .cuda(r#"extern "C" __global__ void negate(int* x) { x[threadIdx.x] *= -1; }"#)
    ///     .opencl("kernel void negate(global int* x) { x[get_local_id(0)] *= -1; }")
    ///     .host::<Negate>(|block, (mut x,)| block.global_x().for_each(|i| x[i] *= -1));
    ///
    /// let device = Device::best()?;
    /// let kernel = device.load_foreign::<Negate>(&spec)?;
    /// let mut x = device.upload(&[1, 2, 3])?;
    /// // SAFETY: there is one thread for each element.
    /// unsafe { device.create_stream()?.launch_foreign(&kernel, Dims::grid(1).block(3), (&mut x,))? };
    /// assert_eq!(x.to_vec()?, [-1, -2, -3]);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// `S` is right where the driver could not check it. With these dimensions and arguments the
    /// kernel stays within its slices and shared memory, writes no [`In`](crate::In), has no data
    /// race, and brings a whole block to each barrier. For a host function, no data race means that
    /// no block borrows an element that another block borrows mutably. Launches on two streams are
    /// ordered by a `__device__` variable only once [`ForeignKernel::variable`] has looked it up.
    #[inline]
    #[doc(alias = "thenLaunch")]
    pub unsafe fn launch_foreign<S>(
        &self,
        kernel: &ForeignKernel<S>,
        dims: Dims,
        args: impl Args<S>,
    ) -> Result<&Self> {
        // SAFETY: the caller's contract.
        unsafe { kernel.shared.launch(self, dims, args.bind().as_ref()) }
    }

    /// Queues a foreign kernel with arguments that were listed at run time, in any number.
    ///
    /// A list that differs from the parameters that the driver reports is a `Signature` error.
    ///
    /// # Safety
    ///
    /// As for [`launch_foreign`](Self::launch_foreign), with the list in place of `S`.
    #[doc(alias("ThenLaunch", "Launch"))]
    pub unsafe fn launch_untyped<S>(
        &self,
        kernel: &ForeignKernel<S>,
        dims: Dims,
        args: &ArgList<'_>,
    ) -> Result<&Self> {
        (kernel.shared.params.check(args.params()))
            .map_err(|error| error.during(format_args!("launch `{}`", kernel.name())))?;
        // SAFETY: the caller's contract.
        unsafe { kernel.shared.launch(self, dims, &args.bind()) }
    }
}

impl<S> Clone for ForeignKernel<S> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), signature: PhantomData }
    }
}

impl<S> fmt::Debug for ForeignKernel<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, device) = (self.demangled_name(), self.device());
        f.debug_struct("ForeignKernel").field("name", &name).field("device", device).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn only_mangled_names_are_demangled() {
        assert_eq!(demangle("_Z5saxpyfPfS_").as_deref(), Some("saxpy(float, float*, float*)"));
        assert_eq!([demangle("f"), demangle("saxpy"), demangle("_Z")], [None, None, None]);
    }
}
