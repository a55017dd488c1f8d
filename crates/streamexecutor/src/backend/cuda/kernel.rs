//! Loaded kernels.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use super::context::Context;
use super::driver::{Handle, call};
use super::family::Family;
use super::fault::INHERIT;
use super::memory::Memory;
use super::module::{Code, Module, Modules};
use super::nvrtc::Job;
use super::platform::Gpu;
use super::sys::cuda::*;
use crate::backend::ir::c::Footprint;
use crate::backend::{self, Compiled, ForeignCode, KernelLimits, ReportedParam, Variable, dump};
use crate::error::error;
use crate::{Dialect, Error, ErrorKind, RawHandle, Resources, Result};

/// Only dynamic shared memory can go beyond this, on any GPU.
const MAX_STATIC_SHARED: usize = 48 << 10;

pub(super) struct Kernel {
    raw: Handle<CUfunc_st>,
    limits: KernelLimits,
    resources: Resources,
    origin: Origin,
    module: Arc<Module>,
}

enum Origin {
    /// With its form for a [folded](super::grid) grid, once a launch has needed that.
    Generated(Compiled, OnceLock<Box<Kernel>>),
    Foreign {
        /// The size of each parameter, if the driver is new enough to say.
        sizes: Option<Vec<usize>>,
        family: Arc<Family>,
    },
}

impl Kernel {
    pub(super) fn generated(context: &Arc<Context>, compiled: &Compiled) -> Result<Self> {
        if compiled.shared_bytes() > MAX_STATIC_SHARED {
            return Err(error!(
                Unsupported,
                "it has {} bytes of `shared` arrays, and CUDA allows {MAX_STATIC_SHARED}; pass the \
                 rest as `SharedMemory`",
                compiled.shared_bytes()
            ));
        }
        check_arguments(&context.gpu, &compiled.footprint(), 0)?;
        let mut kernel = Self::build(context, compiled, None)?;
        kernel.limits.max_grid = Some([context.gpu.info.max_grid[0]; 3]);
        Ok(kernel)
    }

    /// The form of a generated kernel that takes a [folded](super::grid) grid.
    #[cold]
    pub(super) fn folded(&self) -> Result<&Self> {
        let Origin::Generated(compiled, folded) = &self.origin else {
            unreachable!("a foreign kernel's grid is within the device's limit")
        };
        if let Some(kernel) = folded.get() {
            return Ok(kernel);
        }
        check_arguments(&self.module.context.gpu, &compiled.footprint(), size_of::<[u32; 3]>())?;
        let option = format!("-DSE_FOLDED={}", self.limits.max_block_threads);
        let kernel = Self::build(&self.module.context, compiled, Some(option))?;
        Ok(folded.get_or_init(|| Box::new(kernel)))
    }

    fn build(context: &Arc<Context>, compiled: &Compiled, option: Option<String>) -> Result<Self> {
        let source = compiled.source(Dialect::Cuda);
        let options = ["--fmad=false".into()].into_iter().chain(option).collect();
        let text = [&source.text, INHERIT.1].concat();
        dump::save(compiled.name(), "cu", || &text)?;
        let code = Code::cuda(text.into(), options);
        let module = Arc::new(Module::load(context, &code)?);
        let raw = module.function(&source.entry)?.ok_or_else(|| missing(&module, &source.entry))?;
        Self::new(module, raw, Origin::Generated(compiled.clone(), OnceLock::new()))
    }

    /// The copy of [`INHERIT`] that a generated kernel comes with.
    pub(super) fn inherit_fault(&self) -> Result<Self> {
        let raw =
            self.module.function(INHERIT.0)?.ok_or_else(|| missing(&self.module, INHERIT.0))?;
        Self::new(
            Arc::clone(&self.module),
            raw,
            Origin::Foreign { sizes: None, family: Arc::default() },
        )
    }

    /// Loads the first form that suits the device, trying those that need less compiling first.
    pub(super) fn foreign(modules: &Modules, code: &ForeignCode) -> Result<Self> {
        let (major, minor) = modules.context.gpu.capability;
        if code.is_cooperative && !modules.context.gpu.can_cooperate {
            return Err(error!(
                Unsupported,
                "this GPU and its driver have no cooperative launches"
            ));
        }
        let built = [
            code.cubin.clone().map(Code::Binary),
            code.fatbin.clone().map(Code::Binary),
            code.ptx_for((major, minor)).map(|text| Code::Ptx(text.into())),
        ];
        let source = std::iter::once_with(|| code.cuda_unit()).flatten().map(|unit| {
            Ok(Code::Cuda(Job {
                unit: unit?,
                instances: in_order(&code.instances),
                is_foreign: true,
            }))
        });
        let mut result = Err(code.lacks(&format!(
            "CUDA C++, a fatbin, a cubin, or PTX for compute capability {major}.{minor} or lower"
        )));
        for form in built.into_iter().flatten().map(Ok::<_, Error>).chain(source) {
            let form = &form?;
            match form {
                Code::Cuda(job) => dump::save(&code.entry, "cu", || &*job.unit.text)?,
                Code::Ptx(text) => dump::save(&code.entry, "ptx", || &**text)?,
                Code::Binary(_) => {}
            }
            result = Self::named(modules, form, &code.entry);
            match (result.as_ref().map_err(Error::kind), form) {
                // A driver calls a binary from a newer toolkit invalid.
                (Err(ErrorKind::Unsupported), _) | (Err(ErrorKind::Compile), Code::Binary(_)) => {}
                _ => break,
            }
        }
        let mut kernel = result?;
        kernel.limits.is_cooperative = code.is_cooperative;
        Ok(kernel)
    }

    /// Loads a foreign kernel by its symbol, or by its name in C++.
    pub(super) fn named(modules: &Modules, code: &Code, entry: &str) -> Result<Self> {
        let whole = modules.get(code)?;
        let job = if let Code::Cuda(job) = code { Some(job) } else { None };
        let listed = job.and_then(|job| job.instances.iter().position(|name| name == entry));
        let symbol = match listed {
            Some(index) => &whole.instances[index],
            None => whole.symbols.find(entry, true).map_or(entry, |(_, symbol)| symbol),
        };
        let (mut module, mut raw) = (Arc::clone(&whole), whole.function(symbol)?);
        let mut instances = job.map_or(Vec::new(), |job| job.instances.clone());
        if let (None, Some(job)) = (raw, job) {
            let more = in_order(&[&job.instances[..], &[entry.into()]].concat());
            let apart = modules.get(&Code::Cuda(Job { instances: more.clone(), ..job.clone() }));
            let apart = apart.map_err(|error| match error.kind() {
                // An instance of a template can fail to compile when the rest of the file did not.
                ErrorKind::Compile if !entry.contains('<') => missing(&whole, entry),
                _ => error,
            })?;
            let symbol = &apart.instances[more.partition_point(|name| name.as_str() < entry)];
            raw = whole.function(symbol)?;
            if raw.is_none() {
                (raw, module, instances) = (apart.function(symbol)?, Arc::clone(&apart), more);
            }
        }
        let raw = raw.ok_or_else(|| missing(&whole, entry))?;
        let family = job.map_or_else(Arc::default, |job| modules.family(&job.unit));
        family.add(entry, &instances)?;
        let sizes = param_sizes(&module, raw)?;
        Self::new(module, raw, Origin::Foreign { sizes, family })
    }

    fn new(module: Arc<Module>, raw: Handle<CUfunc_st>, origin: Origin) -> Result<Self> {
        let (context, driver) = (&module.context, module.context.driver);
        let _current = context.enter()?;
        let get = |attribute| -> Result<usize> {
            let mut value = 0;
            // SAFETY: the module keeps the function alive.
            unsafe { call!(driver, cuFuncGetAttribute(&mut value, attribute, raw.0)) }?;
            Ok(value as usize)
        };
        let static_bytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        let dynamic_bytes = context.gpu.info.max_shared_bytes.saturating_sub(static_bytes);
        // A launch may have 48 KiB unless the function asks for more. Asking once, for everything,
        // keeps threads that launch it with different sizes from racing.
        let limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        // SAFETY: the module keeps the function alive.
        unsafe { call!(driver, cuFuncSetAttribute(raw.0, limit, dynamic_bytes as i32)) }?;
        let limits =
            KernelLimits::new(get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?, dynamic_bytes);
        let resources = Resources {
            registers: Some(get(CU_FUNC_ATTRIBUTE_NUM_REGS)?),
            local_bytes: Some(get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?),
            static_shared_bytes: Some(static_bytes),
        };
        Ok(Self { raw, limits, resources, origin, module })
    }

    pub(super) fn raw(&self) -> CUfunction {
        self.raw.0
    }

    pub(super) fn is_cooperative(&self) -> bool {
        self.limits.is_cooperative
    }

    pub(super) fn is_generated(&self) -> bool {
        matches!(self.origin, Origin::Generated(..))
    }
}

impl backend::Kernel for Kernel {
    fn limits(&self) -> KernelLimits {
        self.limits
    }

    fn params(&self) -> Option<Vec<ReportedParam>> {
        let Origin::Foreign { sizes: Some(sizes), .. } = &self.origin else { return None };
        let param = |&size| ReportedParam { byte_len: Some(size), ..ReportedParam::default() };
        Some(sizes.iter().map(param).collect())
    }

    fn resources(&self) -> Resources {
        self.resources
    }

    fn blocks_per_unit(&self, block_threads: usize, shared_bytes: usize) -> Result<usize> {
        let (context, threads) = (&self.module.context, block_threads as i32);
        let (_current, mut blocks) = (context.enter()?, 0);
        // SAFETY: the module keeps the function alive, and its context is current.
        unsafe {
            call!(
                context.driver,
                cuOccupancyMaxActiveBlocksPerMultiprocessor(
                    &mut blocks,
                    self.raw(),
                    threads,
                    shared_bytes
                )
            )
        }?;
        Ok(blocks as usize)
    }

    fn module(&self) -> Option<(RawHandle, Box<dyn backend::Memory>)> {
        Some((self.module.raw_handle(), Box::new(Memory::of_module(&self.module))))
    }

    fn variable(&self, name: &str) -> Result<Variable> {
        let variable = self.module.variable(name)?;
        if let Origin::Foreign { family, .. } = &self.origin {
            family.give_variable()?;
        }
        Ok(variable)
    }

    fn raw_handle(&self) -> RawHandle {
        RawHandle::from_ptr(self.raw())
    }
}

/// One spelling of a set of instances, so that equal sets share a module.
fn in_order(instances: &[String]) -> Vec<String> {
    BTreeSet::from_iter(instances).into_iter().cloned().collect()
}

fn check_arguments(gpu: &Gpu, footprint: &Footprint, extra_bytes: usize) -> Result<()> {
    let release = gpu.compiler()?.version().min(gpu.driver_version);
    let limit = if release >= (12, 1) && gpu.capability >= (7, 0) { 32_764 } else { 4096 };
    let total = footprint.argument_bytes(Dialect::Cuda) + extra_bytes;
    match footprint.aggregates().max_by_key(|&(_, byte_len)| byte_len) {
        Some((name, byte_len)) if total > limit => Err(error!(
            Unsupported,
            "its arguments take {total} bytes, and CUDA allows {limit} with this GPU, driver and \
             NVRTC; pass `{name}`, which has {byte_len}, as a slice"
        )),
        _ => Ok(()),
    }
}

fn param_sizes(module: &Module, function: Handle<CUfunc_st>) -> Result<Option<Vec<usize>>> {
    let driver = module.context.driver;
    let _current = module.context.enter()?;
    let mut sizes = Vec::new();
    loop {
        let (mut offset, mut size) = (0, 0);
        let status = driver.status(|api| match api.cuFuncGetParamInfo {
            // SAFETY: the module keeps the function alive, and the driver checks the index.
            Some(info) => unsafe { info(function.0, sizes.len(), &mut offset, &mut size) },
            None => CUDA_ERROR_NOT_SUPPORTED,
        });
        match status {
            CUDA_SUCCESS => sizes.push(size),
            // The driver has no other way to give the count.
            CUDA_ERROR_INVALID_VALUE => return Ok(Some(sizes)),
            CUDA_ERROR_NOT_SUPPORTED => return Ok(None),
            status => return Err(driver.error("cuFuncGetParamInfo", status)),
        }
    }
}

fn missing(module: &Module, entry: &str) -> Error {
    error!(
        InvalidArgument,
        "the code has no kernel named {entry:?}{}. In a binary, or if it is overloaded, a kernel \
         that is not extern \"C\" goes by its mangled name",
        module.symbols.choices(true)
    )
}
