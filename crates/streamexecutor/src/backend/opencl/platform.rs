//! Lists the devices and reads their properties.

use std::ptr::null_mut;
use std::sync::OnceLock;

use super::device::Device;
use super::driver::{Answer, check, query};
use super::library;
use super::stack;
use super::sys::{self, Api, Raw, Status};
use crate::backend;
use crate::backend::ir::{MAX_BLOCK_THREADS, WARP};
use crate::error::error;
use crate::{DeviceInfo, DeviceKind, RawHandle, Result};

/// OpenCL states no limit on a grid, but drivers count its blocks in 32 bits.
const MAX_GRID: usize = i32::MAX as usize;

pub struct Platform;

impl backend::Platform for Platform {
    fn name(&self) -> &str {
        "OpenCL"
    }

    fn probe(&self) -> Result<Vec<DeviceInfo>> {
        Ok(adapters()?.iter().map(|adapter| adapter.info.clone()).collect())
    }

    fn open(&self, ordinal: usize) -> Result<Box<dyn backend::Device>> {
        Ok(Box::new(Device::open(&adapters()?[ordinal])?))
    }

    fn check_compiler(&self, ordinal: usize) -> Result<()> {
        let adapter = &adapters()?[ordinal];
        adapter.check_compiler().and(adapter.check_int64())
    }

    unsafe fn import_context(
        &self,
        ordinal: usize,
        context: RawHandle,
    ) -> Result<Box<dyn backend::Device>> {
        // SAFETY: the caller's contract.
        Ok(Box::new(unsafe { Device::import(&adapters()?[ordinal], context.as_ptr()) }?))
    }
}

/// A device before it has a context.
#[derive(Clone)]
pub struct Adapter {
    pub api: &'static Api,
    pub platform: RawHandle,
    pub device: RawHandle,
    pub info: DeviceInfo,
    /// A sub-buffer starts at a multiple of this many bytes.
    pub sub_buffer_align: usize,
    /// The size of all of a kernel's arguments.
    pub max_argument_bytes: usize,
    /// The size of a `constant` argument.
    pub max_constant_bytes: u64,
    /// The number of them.
    pub max_constant_args: usize,
    /// The most threads in the block of a kernel that fixes it.
    pub max_fixed_block_threads: usize,
    /// Whose stack a block's private memory has to fit, if anyone's.
    pub stack_owner: Option<stack::Owner>,
    /// The most threads of a launch along an axis: what the device's `size_t` holds.
    pub max_global_size: usize,
    /// Whether the compiler can be asked to round division and square root correctly.
    pub rounds_correctly: bool,
    /// Whether the times of its events are nanoseconds. Those of Rusticl 22 are constants. Apple's
    /// are ticks of the Mach clock on its own GPUs, and no query tells that.
    pub has_timer: bool,
    pub driver: Driver,
    /// Whether a kernel can ask for sub-groups that serve as warps.
    pub has_warps: bool,
    /// The build options of a kernel that has a fence, unless the device has none between blocks.
    pub fence_options: Option<&'static str>,
    has_compiler: bool,
    /// The embedded profile makes 64-bit integers optional.
    has_int64: bool,
}

/// The implementations that need treatment of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    Amd,
    Apple,
    Nvidia,
    Oclgrind,
    Pocl,
    Rusticl,
    Other,
}

impl Driver {
    fn named(platform_name: &str) -> Self {
        match platform_name {
            "AMD Accelerated Parallel Processing" => Self::Amd,
            "Apple" => Self::Apple,
            "NVIDIA CUDA" => Self::Nvidia,
            "Oclgrind" => Self::Oclgrind,
            "Portable Computing Language" => Self::Pocl,
            "rusticl" => Self::Rusticl,
            _ => Self::Other,
        }
    }
}

/// The usable devices, GPUs first, so that `opencl:0` is the one most likely to be wanted.
pub fn adapters() -> Result<&'static [Adapter]> {
    // Besides saving time, this keeps threads out of the loader's and the drivers' start-up, which
    // several of them do not guard.
    static ADAPTERS: OnceLock<Result<Vec<Adapter>>> = OnceLock::new();
    let find = || stack::with_roomy_default(find_adapters);
    ADAPTERS.get_or_init(find).as_deref().map_err(Clone::clone)
}

fn find_adapters() -> Result<Vec<Adapter>> {
    let api = library::api()?;
    // SAFETY: `list` passes a buffer of that capacity.
    let platforms = list("clGetPlatformIDs", |capacity, ids, count| unsafe {
        api.clGetPlatformIDs(capacity, ids, count)
    })?;
    let (mut adapters, mut passed_over) = (Vec::new(), Vec::new());
    for platform in platforms {
        // One broken driver must not hide the others.
        // SAFETY: the loader has just listed it.
        for found in unsafe { adapters_of(api, platform) }.unwrap_or_else(|e| vec![Err(e)]) {
            match found {
                Ok(adapter) => adapters.push(adapter),
                Err(reason) => passed_over.push(reason.to_string()),
            }
        }
    }
    passed_over.iter().for_each(|reason| log::info!("OpenCL: {reason}"));
    if adapters.is_empty() {
        if passed_over.is_empty() {
            passed_over.push("the loader lists no driver".into());
        }
        return Err(error!(
            Unavailable,
            "no OpenCL device: {}. Install your device's OpenCL driver, or PoCL for the CPU",
            passed_over.join("; ")
        ));
    }
    let (mut gpus, others): (Vec<_>, _) =
        adapters.into_iter().partition(|adapter| adapter.info.kind == DeviceKind::Gpu);
    gpus.extend(others);
    Ok(gpus)
}

/// # Safety
///
/// `platform` is one that `api` listed.
unsafe fn adapters_of(mut api: &'static Api, platform: Raw) -> Result<Vec<Result<Adapter>>> {
    // SAFETY: the caller's contract.
    let name: String = unsafe { query!(api, clGetPlatformInfo(platform, sys::CL_PLATFORM_NAME)) }?;
    if Driver::named(&name) == Driver::Oclgrind {
        // It has no locks, and does its work inside `clFlush`.
        api = Box::leak(Box::new(api.serialized()));
    }
    // SAFETY: the caller's contract, and `list` passes a buffer of that capacity.
    let devices = list("clGetDeviceIDs", |capacity, ids, count| unsafe {
        api.clGetDeviceIDs(platform, sys::CL_DEVICE_TYPE_ALL, capacity, ids, count)
    });
    let devices = devices.map_err(|error| error.during(&name))?;
    if devices.is_empty() {
        return Err(error!(Unavailable, "{name} has no device"));
    }
    let describe = |device| Listed { api, platform, device }.describe(&name);
    Ok(devices.into_iter().map(describe).collect())
}

/// Calls a `clGet*IDs` function for the count, and then for the handles.
fn list(call: &str, get: impl Fn(u32, *mut Raw, *mut u32) -> Status) -> Result<Vec<Raw>> {
    let mut count = 0;
    match get(0, null_mut(), &mut count) {
        sys::CL_PLATFORM_NOT_FOUND_KHR | sys::CL_DEVICE_NOT_FOUND => return Ok(Vec::new()),
        status => check(call, status)?,
    }
    let mut ids = vec![null_mut(); count as usize];
    if count > 0 {
        check(call, get(count, ids.as_mut_ptr(), null_mut()))?;
    }
    Ok(ids)
}

/// A device that its platform has listed.
pub(super) struct Listed {
    pub(super) api: &'static Api,
    pub(super) platform: Raw,
    pub(super) device: Raw,
}

impl Listed {
    fn get<T: Answer>(&self, param: u32) -> Result<T> {
        // SAFETY: a root device is valid for ever, and the driver writes no more than it is offered.
        unsafe { query!(self.api, clGetDeviceInfo(self.device, param)) }
    }

    fn has(&self, param: u32) -> Result<bool> {
        Ok(self.get::<u32>(param)? != sys::CL_FALSE)
    }

    fn fence_options(
        &self,
        driver: Driver,
        kind: DeviceKind,
        version: &str,
    ) -> Result<Option<&'static str>> {
        const NEEDED: u64 =
            sys::CL_DEVICE_ATOMIC_ORDER_SEQ_CST | sys::CL_DEVICE_ATOMIC_SCOPE_DEVICE;
        let is_third = parse_version(version) >= Some((3, 0));
        Ok(match driver {
            Driver::Nvidia => Some("-cl-std=CL1.2 -DSE_PTX_FENCE"),
            Driver::Pocl | Driver::Rusticl | Driver::Oclgrind if kind != DeviceKind::Gpu => {
                Some("-cl-std=CL1.2")
            }
            _ if is_third
                && self.get::<u64>(sys::CL_DEVICE_ATOMIC_FENCE_CAPABILITIES)? & NEEDED
                    == NEEDED =>
            {
                Some("-cl-std=CL3.0 -cl-uniform-work-group-size -DSE_SCOPED_FENCE")
            }
            _ if self
                .get::<String>(sys::CL_DEVICE_OPENCL_C_VERSION)?
                .starts_with("OpenCL C 2.") =>
            {
                Some("-cl-std=CL2.0 -cl-uniform-work-group-size -DSE_SCOPED_FENCE")
            }
            _ => None,
        })
    }

    pub(super) fn describe(&self, platform_name: &str) -> Result<Adapter> {
        let name: String = self.get(sys::CL_DEVICE_NAME)?;
        let version: String = self.get(sys::CL_DEVICE_VERSION)?;
        if parse_version(&version).is_none_or(|version| version < (1, 2)) {
            return Err(error!(Unsupported, "{name} has {version}, and 1.2 is needed"));
        }
        if !self.has(sys::CL_DEVICE_AVAILABLE)? {
            return Err(error!(Unavailable, "{name} is not available"));
        }
        if self.has(sys::CL_DEVICE_ENDIAN_LITTLE)? != cfg!(target_endian = "little") {
            return Err(error!(Unsupported, "{name} does not have the host's byte order"));
        }

        let kinds = sys::CL_DEVICE_TYPE_CPU | sys::CL_DEVICE_TYPE_GPU;
        let kind = match self.get::<u64>(sys::CL_DEVICE_TYPE)? & kinds {
            sys::CL_DEVICE_TYPE_CPU => DeviceKind::Cpu,
            sys::CL_DEVICE_TYPE_GPU => DeviceKind::Gpu,
            // A simulator claims to be both.
            _ => DeviceKind::Other,
        };
        let extensions: String = self.get(sys::CL_DEVICE_EXTENSIONS)?;
        let extends = |name| extensions.split_whitespace().any(|extension| extension == name);
        let f32_features: u64 = self.get(sys::CL_DEVICE_SINGLE_FP_CONFIG)?;
        let rounds_correctly = f32_features & sys::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;
        let ieee = sys::CL_FP_DENORM | sys::CL_FP_INF_NAN | sys::CL_FP_ROUND_TO_NEAREST;
        let max_block_threads =
            self.get::<usize>(sys::CL_DEVICE_MAX_WORK_GROUP_SIZE)?.min(MAX_BLOCK_THREADS);
        let max_block: Vec<usize> = self.get(sys::CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
        let driver = Driver::named(platform_name);
        let max_fixed_block_threads = match (driver, max_block.first()) {
            // AMD gives the block that it prefers as its limit, and compiles for that one unless a
            // kernel names another. The limits along the axes are its real one.
            (Driver::Amd, Some(&widest)) => widest.clamp(max_block_threads, MAX_BLOCK_THREADS),
            _ => max_block_threads,
        };
        let abilities: u64 = self.get(sys::CL_DEVICE_EXECUTION_CAPABILITIES)?;
        let is_in_process = kind == DeviceKind::Cpu && abilities & sys::CL_EXEC_NATIVE_KERNEL != 0;
        let stack_owner = (driver == Driver::Pocl && is_in_process).then(|| {
            // The device that has no threads, by its names before and after PoCL 4.
            let has_none = name.starts_with("basic") || name.starts_with("cpu-minimal");
            if has_none { stack::Owner::Caller } else { stack::Owner::Worker }
        });
        let driver_version: String = self.get(sys::CL_DRIVER_VERSION)?;

        let info = DeviceInfo {
            vendor: self.get(sys::CL_DEVICE_VENDOR)?,
            driver: format!(
                "{platform_name} {}",
                driver_version.trim_start_matches(platform_name).trim()
            ),
            compute_units: self.get::<u32>(sys::CL_DEVICE_MAX_COMPUTE_UNITS)? as usize,
            memory_bytes: self.get(sys::CL_DEVICE_GLOBAL_MEM_SIZE)?,
            max_alloc_bytes: self.get(sys::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            max_block_threads,
            max_block: [0, 1, 2]
                .map(|i| max_block.get(i).map_or(1, |&n| n.min(max_fixed_block_threads))),
            max_grid: [MAX_GRID; 3],
            max_shared_bytes: self.get(sys::CL_DEVICE_LOCAL_MEM_SIZE)?,
            has_f64: extends("cl_khr_fp64"),
            has_atomics64: extends("cl_khr_int64_base_atomics"),
            exact_math: rounds_correctly && f32_features & ieee == ieee,
            ..DeviceInfo::new(name, kind)
        };
        // AMD's driver refuses a global size past 32 bits, whatever its addresses have.
        let is_narrow = self.get::<u32>(sys::CL_DEVICE_ADDRESS_BITS)? < 64 || driver == Driver::Amd;
        let align_bits: u32 = self.get(sys::CL_DEVICE_MEM_BASE_ADDR_ALIGN)?;
        Ok(Adapter {
            api: self.api,
            platform: RawHandle::from_ptr(self.platform),
            device: RawHandle::from_ptr(self.device),
            info,
            sub_buffer_align: align_bits.div_ceil(8) as usize,
            max_argument_bytes: self.get(sys::CL_DEVICE_MAX_PARAMETER_SIZE)?,
            max_constant_bytes: self.get(sys::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE)?,
            max_constant_args: self.get::<u32>(sys::CL_DEVICE_MAX_CONSTANT_ARGS)? as usize,
            max_fixed_block_threads,
            stack_owner,
            max_global_size: if is_narrow { u32::MAX as usize } else { usize::MAX },
            rounds_correctly,
            has_timer: driver != Driver::Apple
                && self.get::<usize>(sys::CL_DEVICE_PROFILING_TIMER_RESOLUTION)? != 0,
            driver,
            // PoCL's sub-groups meet at barriers of the whole block, so they cannot part.
            has_warps: driver != Driver::Pocl
                && extends("cl_intel_subgroups")
                && extends("cl_intel_required_subgroup_size")
                && self.get::<Vec<usize>>(sys::CL_DEVICE_SUB_GROUP_SIZES_INTEL)?.contains(&WARP),
            fence_options: self.fence_options(driver, kind, &version)?,
            has_compiler: self.has(sys::CL_DEVICE_COMPILER_AVAILABLE)?,
            has_int64: self.get::<String>(sys::CL_DEVICE_PROFILE)? != "EMBEDDED_PROFILE"
                || extends("cles_khr_int64"),
        })
    }
}

impl Adapter {
    pub fn check_compiler(&self) -> Result<()> {
        if self.has_compiler {
            return Ok(());
        }
        Err(error!(Unavailable, "the OpenCL driver of {} has no compiler", self.info.name))
    }

    /// Every generated kernel needs them, for its lengths.
    pub fn check_int64(&self) -> Result<()> {
        if self.has_int64 {
            return Ok(());
        }
        Err(error!(Unsupported, "{} has no 64-bit integers (`cles_khr_int64`)", self.info.name))
    }

    /// Whether its memory is the host's, so that there is nothing to pin and nothing to run out of.
    pub fn is_host_processor(&self) -> bool {
        self.info.kind == DeviceKind::Cpu
    }
}

/// Reads `OpenCL <major>.<minor> <anything>`.
fn parse_version(text: &str) -> Option<(u32, u32)> {
    let (major, minor) = text.split_whitespace().nth(1)?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_with_or_without_the_vendors_text() {
        assert_eq!(parse_version("OpenCL 1.1 Mesa 22.3.6"), Some((1, 1)));
        assert_eq!(parse_version("OpenCL 3.0"), Some((3, 0)));
        assert_eq!(parse_version("OpenCL"), None);
    }
}
