//! Loaded kernels, and their argument lists.

use std::ffi::c_void;
use std::ptr::null;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::device::Context;
use super::driver::{Answer, Object, failure, query};
use super::llvmpipe;
use super::memory::Memory;
use super::module::{Module, Modules, REPORT_PARAMS};
use super::overflow::Overflow;
use super::pieces::Piecewise;
use super::platform::Driver;
use super::stack;
use super::sys::{self, Raw};
use super::turned::{self, Turned};
use crate::backend::foreign::OpenClType;
use crate::backend::ir::c;
use crate::backend::{
    self, AddressSpace, Compiled, ForeignCode, KernelLimits, ReportedParam, dump,
};
use crate::error::error;
use crate::{DeviceKind, Dialect, RawHandle, Resources, Result};

/// The alignment of the widest vector type of the kernel language.
const LOCAL_ALIGN: usize = 16;

pub struct Kernel {
    handle: Object,
    /// What each argument was last set to. It stays set, so a repeat needs no driver call. All
    /// threads share a `cl_kernel`'s arguments, so a launch holds this until it is queued.
    last_set: Mutex<Box<[Setting]>>,
    /// Whether other code has the handle, and so may have set arguments.
    is_exposed: AtomicBool,
    limits: KernelLimits,
    resources: Resources,
    pub origin: Origin,
    module: Arc<Module>,
}

#[derive(Default)]
struct Setting {
    /// Empty if it is not known.
    bytes: Vec<u8>,
    /// A buffer that holds those bytes, if that is what the kernel was given.
    buffer: Option<Memory>,
}

/// Which convention a kernel takes its arguments in.
pub enum Origin {
    Generated(Generated),
    Foreign { params: Vec<ReportedParam> },
}

pub struct Generated {
    pub can_fault: bool,
    pub overflow: Overflow,
    /// About the private memory of one thread.
    pub thread_bytes: usize,
    pub copies: Option<Box<Copies>>,
}

/// The other forms of a generated kernel that PoCL may be given.
pub struct Copies {
    pub turned: Turned,
    pub piecewise: Piecewise,
}

impl Kernel {
    pub fn generated(context: &Arc<Context>, compiled: &Compiled) -> Result<Self> {
        let copies = || {
            Box::new(Copies { turned: Turned::new(compiled), piecewise: Piecewise::new(compiled) })
        };
        Self::build(context, compiled, "", (context.adapter.driver == Driver::Pocl).then(copies))
    }

    /// Compiles a generated kernel with `preamble` in front of its source.
    pub fn build(
        context: &Arc<Context>,
        compiled: &Compiled,
        preamble: &str,
        copies: Option<Box<Copies>>,
    ) -> Result<Self> {
        let native = context
            .adapter
            .has_warps
            .then(|| c::write_for_sub_groups(compiled.optimised()))
            .flatten();
        let source = native.as_ref().unwrap_or_else(|| compiled.source(Dialect::OpenCl));
        let info = &context.adapter.info;
        let lacks = |feature| Err(error!(Unsupported, "{} has no {feature}", info.name));
        context.adapter.check_int64()?;
        if source.needs_f64 && !info.has_f64 {
            return lacks("f64 arithmetic (`cl_khr_fp64`); use f32 or another device");
        }
        if source.needs_atomics64 && !info.has_atomics64 {
            return lacks(
                "64-bit atomics (`cl_khr_int64_base_atomics`); use 32 bits or another device",
            );
        }
        let language = match context.adapter.fence_options {
            _ if !source.needs_fence => "-cl-std=CL1.2",
            Some(options) => options,
            None => {
                return lacks(
                    "fence between blocks (`atomic_work_item_fence`); use a second launch or another device",
                );
            }
        };
        // Without `-w`, some compilers print a count of their warnings to standard error.
        let mut options = format!("{language} -w {REPORT_PARAMS}");
        if compiled.optimised().kernel.fast_math {
            // `-cl-fast-relaxed-math` would also drop the tests for NaN that keep an index in bounds.
            options.push_str(" -cl-unsafe-math-optimizations");
        } else if context.adapter.rounds_correctly {
            options.push_str(" -cl-fp32-correctly-rounded-divide-sqrt");
        }
        if context.adapter.driver == Driver::Oclgrind {
            // It cannot run the intrinsics that its own optimiser introduces.
            options.push_str(" -cl-opt-disable -DSE_OCLGRIND");
        }
        let is_rusticl = context.adapter.driver == Driver::Rusticl;
        if is_rusticl {
            options.push_str(" -DSE_RUSTICL");
        }
        let cuts_loops = is_rusticl && context.adapter.is_host_processor();
        let hooks = if cuts_loops { llvmpipe::preamble() } else { String::new() };
        let can_fault = source.can_fault || cuts_loops;
        let footprint = &compiled.footprint();
        let overflow = Overflow::of(context, footprint)?;
        let is_alone = context.adapter.driver == Driver::Pocl && compiled.block() == Some([1; 3]);
        let alone = if is_alone { turned::ALONE } else { "" };
        let text = [preamble, alone, &hooks, &overflow.adapt(source.text.clone())].concat();
        dump::save(compiled.name(), "cl", || &text)?;
        let module = Arc::new(Module::build(context, &text, &options)?);
        let thread_bytes = stack::thread_bytes(footprint, overflow.copied_bytes(footprint));
        let generated = Generated { can_fault, overflow, thread_bytes, copies };
        let mut kernel = Self::new(module, &source.entry, Origin::Generated(generated))?;
        let max_threads = &mut kernel.limits.max_block_threads;
        *max_threads = (context.private_room / thread_bytes).min(*max_threads);
        Ok(kernel)
    }

    pub fn foreign(context: &Arc<Context>, modules: &Modules, code: &ForeignCode) -> Result<Self> {
        let unit = code.opencl_unit().ok_or_else(|| code.lacks("OpenCL C"))??;
        dump::save(&code.entry, "cl", || &*unit.text)?;
        // Oclgrind's log, for one, has a name of its own for the file.
        let module = modules.get(context, &unit).map_err(|error| match &unit.file {
            Some(file) => error.during(file.display()),
            None => error,
        })?;
        let mut kernel = Self::new(module, &code.entry, Origin::Foreign { params: Vec::new() })?;
        let count = kernel.arguments().last_set.len() as u32;
        kernel.origin =
            Origin::Foreign { params: (0..count).map(|i| kernel.describe(i)).collect() };
        Ok(kernel)
    }

    fn new(module: Arc<Module>, name: &str, origin: Origin) -> Result<Self> {
        let handle = module.create_kernel(name)?;
        let (api, raw, device) = (handle.api(), handle.raw(), module.context.raw_device());
        // SAFETY: the handles are valid. No `local` argument has been set, so the size is static.
        let (count, max_threads, block, static_bytes): (u32, usize, [usize; 3], usize) = unsafe {
            (
                query!(api, clGetKernelInfo(raw, sys::CL_KERNEL_NUM_ARGS))?,
                query!(api, clGetKernelWorkGroupInfo(raw, device, sys::CL_KERNEL_WORK_GROUP_SIZE))?,
                query!(
                    api,
                    clGetKernelWorkGroupInfo(raw, device, sys::CL_KERNEL_COMPILE_WORK_GROUP_SIZE)
                )?,
                query!(api, clGetKernelWorkGroupInfo(raw, device, sys::CL_KERNEL_LOCAL_MEM_SIZE))?,
            )
        };
        let (adapter, info) = (module.context.adapter, &module.context.adapter.info);
        let is_understated = match adapter.driver {
            // For a CPU, Rusticl 22 answers with the width of a vector. It can run any block.
            Driver::Rusticl => adapter.is_host_processor(),
            // This is the block that fits however many registers a kernel uses. The driver takes a
            // larger one if it fits too, and otherwise fails the launch.
            Driver::Nvidia => max_threads == 256,
            _ => false,
        };
        let max_threads = if is_understated { usize::MAX } else { max_threads };
        // An empty `local` argument still takes a byte and its padding, and all but one may be empty.
        let is_local = |&index: &u32| address_space(&handle, index) == Some(AddressSpace::Local);
        // GPU drivers keep a few bytes in front of the first, too.
        let unpadded = usize::from(info.kind != DeviceKind::Gpu);
        let placeholder_bytes = (0..count).filter(is_local).skip(unpadded).count() * LOCAL_ALIGN;
        let Some(dynamic_bytes) =
            info.max_shared_bytes.checked_sub(static_bytes + placeholder_bytes)
        else {
            return Err(error!(
                Unsupported,
                "the kernel needs {static_bytes} bytes of shared memory, and {} has {}",
                info.name,
                info.max_shared_bytes
            ));
        };
        let (block, device_threads) = match block {
            [0, 0, 0] => (None, info.max_block_threads),
            fixed => (Some(fixed), adapter.max_fixed_block_threads),
        };
        let limits = KernelLimits {
            block,
            ..KernelLimits::new(max_threads.min(device_threads), dynamic_bytes)
        };
        let last_set = Mutex::new((0..count).map(|_| Setting::default()).collect());
        // SAFETY: the handles are valid.
        let local_bytes = unsafe {
            query!(api, clGetKernelWorkGroupInfo(raw, device, sys::CL_KERNEL_PRIVATE_MEM_SIZE))
        };
        let resources = Resources {
            registers: None,
            local_bytes: local_bytes.ok(),
            static_shared_bytes: Some(static_bytes),
        };
        Ok(Self {
            handle,
            last_set,
            is_exposed: AtomicBool::new(false),
            limits,
            resources,
            origin,
            module,
        })
    }

    /// What the driver will say about a parameter, which may be nothing.
    fn describe(&self, index: u32) -> ReportedParam {
        let space = address_space(&self.handle, index);
        let type_name: Option<String> = about(&self.handle, index, sys::CL_KERNEL_ARG_TYPE_NAME);
        let byte_len = match (space, type_name.as_deref().map(OpenClType::parse)) {
            (Some(AddressSpace::Private), Some(OpenClType::Unknown)) => self.accepted_size(index),
            _ => None,
        };
        let qualifiers: u64 =
            about(&self.handle, index, sys::CL_KERNEL_ARG_TYPE_QUALIFIER).unwrap_or(0);
        let is_const = qualifiers & sys::CL_KERNEL_ARG_TYPE_CONST != 0;
        ReportedParam { byte_len, space, type_name, is_const }
    }

    /// The size of a struct or a `typedef`. No query gives it, but most drivers accept no other.
    fn accepted_size(&self, index: u32) -> Option<usize> {
        let zeros = vec![0u8; self.module.context.adapter.max_argument_bytes];
        let (api, raw) = (self.handle.api(), self.handle.raw());
        let accepts = |&size: &usize| {
            // SAFETY: no other thread has the kernel yet, and `zeros` has that many bytes.
            unsafe {
                api.clSetKernelArg(raw, index, size, zeros.as_ptr().cast()) == sys::CL_SUCCESS
            }
        };
        let mut accepted = (1..=zeros.len()).filter(accepts);
        accepted.next().filter(|_| accepted.next().is_none())
    }

    /// Locks the arguments, to be given in order.
    #[inline]
    pub fn arguments(&self) -> Arguments<'_> {
        let mut last_set = self.last_set.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_exposed.load(Ordering::Relaxed) {
            last_set.iter_mut().for_each(|setting| setting.bytes.clear());
        }
        Arguments { kernel: &self.handle, last_set, next: 0 }
    }
}

fn about<T: Answer>(kernel: &Object, index: u32, param: u32) -> Option<T> {
    // SAFETY: the kernel is valid, and the driver checks the index.
    unsafe { query!(kernel.api(), clGetKernelArgInfo(kernel.raw(), index, param)) }.ok()
}

fn address_space(kernel: &Object, index: u32) -> Option<AddressSpace> {
    Some(match about(kernel, index, sys::CL_KERNEL_ARG_ADDRESS_QUALIFIER)? {
        sys::CL_KERNEL_ARG_ADDRESS_GLOBAL => AddressSpace::Global,
        sys::CL_KERNEL_ARG_ADDRESS_CONSTANT => AddressSpace::Constant,
        sys::CL_KERNEL_ARG_ADDRESS_LOCAL => AddressSpace::Local,
        _ => AddressSpace::Private,
    })
}

impl backend::Kernel for Kernel {
    fn limits(&self) -> KernelLimits {
        self.limits
    }

    fn params(&self) -> Option<Vec<ReportedParam>> {
        match &self.origin {
            Origin::Generated(_) => None,
            Origin::Foreign { params } => Some(params.clone()),
        }
    }

    fn resources(&self) -> Resources {
        self.resources
    }

    fn has_shared_params(&self) -> bool {
        true
    }

    fn raw_handle(&self) -> RawHandle {
        self.is_exposed.store(true, Ordering::Relaxed);
        self.handle.raw_handle()
    }
}

/// Sole access to a kernel's arguments.
pub struct Arguments<'a> {
    kernel: &'a Object,
    last_set: MutexGuard<'a, Box<[Setting]>>,
    next: usize,
}

impl Arguments<'_> {
    /// The kernel, to be queued before `self` is dropped.
    #[inline]
    pub fn kernel(&self) -> Raw {
        self.kernel.raw()
    }

    /// # Safety
    ///
    /// The next parameter is a value of that size.
    #[inline]
    pub unsafe fn value(&mut self, value: &[u8]) -> Result<()> {
        // SAFETY: the caller's contract.
        unsafe { self.set(value, value.len(), value.as_ptr().cast()) }
    }

    /// # Safety
    ///
    /// The next parameter is a `global` or `constant` pointer.
    #[inline]
    pub unsafe fn buffer(&mut self, memory: Option<&Memory>) -> Result<()> {
        let setting = memory.map_or(u64::MAX, Memory::id).to_ne_bytes();
        let raw = memory.map(Memory::raw);
        let value = raw.as_ref().map_or(null(), |raw| std::ptr::from_ref(raw).cast());
        // SAFETY: the caller's contract. No value stands for a null pointer.
        unsafe { self.set(&setting, size_of::<Raw>(), value) }
    }

    /// Passes a buffer that holds `value`. Nothing writes it, so it serves until the value changes.
    ///
    /// # Safety
    ///
    /// The next parameter is a `global const` pointer.
    pub unsafe fn value_in_buffer(&mut self, context: &Arc<Context>, value: &[u8]) -> Result<()> {
        let last = &mut self.last_set[self.next];
        if last.buffer.is_none() || last.bytes != value {
            last.bytes.clear();
            // The driver keeps the old one for the launches that use it.
            last.buffer = Some(Memory::holding(context, value)?);
        }
        let raw = last.buffer.as_ref().expect("it was made above").raw();
        // SAFETY: the caller's contract.
        unsafe { self.set(value, size_of::<Raw>(), (&raw const raw).cast()) }
    }

    /// # Safety
    ///
    /// The next parameter is a `local` pointer.
    #[inline]
    pub unsafe fn local(&mut self, byte_len: usize) -> Result<()> {
        // SAFETY: the caller's contract. OpenCL refuses a size of zero.
        unsafe { self.set(&byte_len.to_ne_bytes(), byte_len.max(1), null()) }
    }

    /// # Safety
    ///
    /// `size` and `value` suit the next parameter.
    #[inline]
    unsafe fn set(&mut self, setting: &[u8], size: usize, value: *const c_void) -> Result<()> {
        let index = self.next;
        self.next += 1;
        if !setting.is_empty() && self.last_set[index].bytes == setting {
            return Ok(());
        }
        self.last_set[index].bytes.clear();
        // SAFETY: the caller's contract, and this holds the lock.
        match unsafe { self.kernel.api().clSetKernelArg(self.kernel(), index as u32, size, value) }
        {
            sys::CL_SUCCESS => self.last_set[index].bytes.extend_from_slice(setting),
            status => {
                return Err(failure(&format!("clSetKernelArg({index}, {size} bytes)"), status));
            }
        }
        Ok(())
    }
}
