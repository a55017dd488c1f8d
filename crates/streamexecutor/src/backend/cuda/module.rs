//! Modules: code that the driver has loaded.

use std::convert::Infallible;
use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::Arc;

use super::context::Context;
use super::driver::Handle;
use super::family::Family;
use super::nvrtc::{Job, Output};
use super::release::Resource;
use super::symbols::{self, Kind, Symbols};
use super::sys::cuda::*;
use crate::backend::Variable;
use crate::backend::foreign::{HeaderStamp, ModuleCache, Unit};
use crate::error::error;
use crate::{Error, RawHandle, Result};

/// What a module is made from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Code {
    /// A whole cubin or fat binary, as the unsafe methods of `KernelSpec` demand.
    Binary(Arc<[u8]>),
    Ptx(Arc<str>),
    Cuda(Job),
}

impl Code {
    /// Code of our own.
    pub(super) fn cuda(text: Arc<str>, options: Vec<String>) -> Self {
        let unit = Unit { text, options, ..Unit::default() };
        Self::Cuda(Job { unit, instances: Vec::new(), is_foreign: false })
    }
}

/// A device's modules by their code, so that the kernels of one file share one.
pub(super) struct Modules {
    pub(super) context: Arc<Context>,
    outputs: ModuleCache<(Job, Option<HeaderStamp>), Output>,
    /// A source is also known by its output. So its kernels go on sharing their `__device__`
    /// variables after a compile that changed nothing.
    cache: ModuleCache<(Code, Option<Arc<Output>>), Module>,
    families: ModuleCache<Unit, Family>,
}

impl Modules {
    pub(super) fn new(context: &Arc<Context>) -> Self {
        let (outputs, cache, families) = Default::default();
        Self { context: Arc::clone(context), outputs, cache, families }
    }

    pub(super) fn family(&self, unit: &Unit) -> Arc<Family> {
        let Ok(family) =
            self.families.get_or_compile(unit, || Ok::<_, Infallible>(Family::default()));
        family
    }

    pub(super) fn get(&self, code: &Code) -> Result<Arc<Module>> {
        let Code::Cuda(job) = code else {
            let key = (code.clone(), None);
            return self.cache.get_or_compile(&key, || Module::load(&self.context, code));
        };
        let compiler = self.context.gpu.compiler()?;
        let inputs = compiler.read(job);
        let output = self
            .outputs
            .get_or_compile(&(job.clone(), inputs.stamp()), || compiler.compile(&inputs))?;
        let key = (code.clone(), Some(Arc::clone(&output)));
        self.cache.get_or_compile(&key, || Module::load_output(&self.context, &output))
    }
}

pub(super) struct Module {
    pub(super) context: Arc<Context>,
    raw: Handle<CUmod_st>,
    /// None are known of a binary.
    pub(super) symbols: Symbols,
    /// The symbol of each of the job's instances.
    pub(super) instances: Vec<String>,
}

impl Module {
    /// Fails with `Unsupported` if the code is sound but not for this device or driver.
    pub(super) fn load(context: &Arc<Context>, code: &Code) -> Result<Self> {
        let (image, symbols) = match code {
            Code::Binary(image) => (&**image, Symbols::default()),
            Code::Ptx(text) => (text.as_bytes(), Symbols::of_ptx(text)),
            Code::Cuda(job) => {
                let compiler = context.gpu.compiler()?;
                return Self::load_output(context, &compiler.compile(&compiler.read(job))?);
            }
        };
        let raw = load_image(context, image)?;
        Ok(Self { context: Arc::clone(context), raw, symbols, instances: Vec::new() })
    }

    fn load_output(context: &Arc<Context>, output: &Output) -> Result<Self> {
        let compiler = context.gpu.compiler()?;
        let raw = load_image(context, &output.image)
            .map_err(|error| error.during(format_args!("loading the output of {compiler}")))?;
        let (symbols, instances) = (output.symbols.clone(), output.instances.clone());
        Ok(Self { context: Arc::clone(context), raw, symbols, instances })
    }

    pub(super) fn raw_handle(&self) -> RawHandle {
        RawHandle::from_ptr(self.raw.0)
    }

    /// Finds a variable. Its offset is its address.
    pub(super) fn variable(&self, name: &str) -> Result<Variable> {
        let name = name.trim_start_matches("::");
        let listed = self.symbols.find(name, false);
        let missing = || {
            let choices = self.symbols.choices(false);
            error!(
                InvalidArgument,
                "the code has no `__device__` or `__constant__` variable of that name{choices}"
            )
        };
        let symbol =
            listed.map_or_else(|| symbols::mangle_variable(name), |(_, symbol)| symbol.into());
        let (symbol, driver) = (CString::new(symbol).map_err(|_| missing())?, self.context.driver);
        let _current = self.context.enter()?;
        let (mut address, mut byte_len) = (0, 0);
        // SAFETY: the module is alive and its context is current.
        match unsafe {
            driver.status(|api| {
                (api.cuModuleGetGlobal_v2)(&mut address, &mut byte_len, self.raw.0, symbol.as_ptr())
            })
        } {
            CUDA_ERROR_NOT_FOUND => return Err(missing()),
            status => driver.check("cuModuleGetGlobal", status)?,
        }
        let is_constant = matches!(listed, Some((Kind::Constant, _)));
        Ok(Variable { byte_offset: address as usize, byte_len, is_constant })
    }

    /// Finds a kernel. With lazy loading this also loads it, which may wait for the device and so
    /// must not be left to a launch.
    pub(super) fn function(&self, symbol: &str) -> Result<Option<Handle<CUfunc_st>>> {
        let Ok(name) = CString::new(symbol) else { return Ok(None) };
        let driver = self.context.driver;
        let _current = self.context.enter()?;
        let mut raw = ptr::null_mut();
        // SAFETY: the module is alive and its context is current.
        match unsafe {
            driver.status(|api| (api.cuModuleGetFunction)(&mut raw, self.raw.0, name.as_ptr()))
        } {
            CUDA_ERROR_NOT_FOUND => Ok(None),
            status => driver.check("cuModuleGetFunction", status).map(|()| Some(Handle(raw))),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: we loaded it, and its kernels are gone, which outlive their launches.
        unsafe { self.context.releases.later(Resource::Module(self.raw)) }
    }
}

fn load_image(context: &Context, image: &[u8]) -> Result<Handle<CUmod_st>> {
    // Binaries are read in place as 64-bit structs, and PTX up to a NUL.
    let mut words = vec![0u64; image.len() / 8 + 1];
    bytemuck::cast_slice_mut(&mut words)[..image.len()].copy_from_slice(image);

    let _current = context.enter()?;
    let mut log_len = 1 << 16;
    loop {
        let mut log = vec![0u8; log_len + 1];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log_len)];
        let (mut raw, image) = (ptr::null_mut(), words.as_ptr().cast());
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the image is whole or ends in a NUL, and the log is as long as we say.
        let status = context
            .driver
            .status(|api| unsafe { (api.cuModuleLoadDataEx)(&mut raw, image, 2, options, values) });
        if status == CUDA_SUCCESS {
            return Ok(Handle(raw));
        }
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        // The driver cuts the log short without saying so.
        if log.count_bytes() < log_len / 2 {
            return Err(load_error(context, status, log.to_string_lossy().trim_end()));
        }
        log_len *= 16;
    }
}

fn load_error(context: &Context, status: CUresult, log: &str) -> Error {
    let described = context.driver.describe(status);
    let log = if log.is_empty() { String::new() } else { format!(":\n{log}") };
    let ((major, minor), driver) = (context.gpu.capability, &context.gpu.info.driver);
    match status {
        CUDA_ERROR_NO_BINARY_FOR_GPU | CUDA_ERROR_INVALID_SOURCE => error!(
            Unsupported,
            "the code is not built for compute capability {major}.{minor} and {driver}: \
             {described}{log}"
        ),
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION => error!(
            Unsupported,
            "the PTX is newer than the driver, which is for {driver}; update the driver or use an \
             older compiler: {described}{log}"
        ),
        CUDA_ERROR_JIT_COMPILER_NOT_FOUND | CUDA_ERROR_JIT_COMPILATION_DISABLED => {
            error!(Unsupported, "the driver cannot compile PTX: {described}{log}")
        }
        CUDA_ERROR_INVALID_PTX | CUDA_ERROR_INVALID_IMAGE => {
            error!(Compile, "the driver rejected the code with {described}{log}")
        }
        _ => context.driver.error("cuModuleLoadDataEx", status),
    }
}
