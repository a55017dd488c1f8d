//! Finding GPUs.

use std::ffi::{CStr, c_int};
use std::sync::{Arc, OnceLock};

use super::context::Context;
use super::device::Device;
use super::driver::{Driver, call};
use super::nvrtc::Compiler;
use super::sys::cuda::*;
use crate::error::error;
use crate::process::exit;
use crate::{DeviceInfo, DeviceKind, Error, RawHandle, Result, backend};

const OLDEST_DRIVER: (u32, u32) = (12, 0);

#[derive(Default)]
pub(super) struct Platform {
    gpus: OnceLock<Vec<Arc<Gpu>>>,
}

/// What is known of a GPU without a context.
pub(super) struct Gpu {
    pub(super) driver: &'static Driver,
    pub(super) ordinal: usize,
    pub(super) raw: CUdevice,
    pub(super) info: DeviceInfo,
    pub(super) capability: (u32, u32),
    /// The newest release of CUDA that the driver supports.
    pub(super) driver_version: (u32, u32),
    pub(super) can_cooperate: bool,
    /// The most bytes from one row of a copy to the next.
    pub(super) max_pitch: usize,
    compiler: OnceLock<Result<Compiler>>,
}

impl Platform {
    fn gpus(&self) -> Result<&[Arc<Gpu>]> {
        if let Some(gpus) = self.gpus.get() {
            return Ok(gpus);
        }
        let driver = Driver::get()?;
        let (mut version, mut count) = (0, 0);
        // SAFETY: these only write their arguments.
        unsafe {
            call!(driver, cuInit(0)).map_err(|error| error!(Unavailable, "no GPU: {error}"))?;
            call!(driver, cuDriverGetVersion(&mut version))?;
            call!(driver, cuDeviceGetCount(&mut count))?;
        }
        let (major, minor) = (version as u32 / 1000, version as u32 % 1000 / 10);
        if (major, minor) < OLDEST_DRIVER {
            return Err(error!(
                Unavailable,
                "the driver is for CUDA {major}.{minor}; install one for CUDA 12 or later \
                 (release 525 or later)"
            ));
        }
        let gpus = (0..count).map(|ordinal| Gpu::probe(driver, (major, minor), ordinal));
        let gpus = gpus.collect::<Result<_>>()?;
        exit::watch();
        Ok(self.gpus.get_or_init(|| gpus))
    }

    fn gpu(&self, ordinal: usize) -> Result<Arc<Gpu>> {
        Ok(Arc::clone(&self.gpus()?[ordinal]))
    }
}

impl backend::Platform for Platform {
    fn name(&self) -> &str {
        "CUDA"
    }

    fn probe(&self) -> Result<Vec<DeviceInfo>> {
        Ok(self.gpus()?.iter().map(|gpu| gpu.info.clone()).collect())
    }

    fn open(&self, ordinal: usize) -> Result<Box<dyn backend::Device>> {
        Ok(Box::new(Device::new(Context::primary(self.gpu(ordinal)?)?)))
    }

    fn check_compiler(&self, ordinal: usize) -> Result<()> {
        self.gpu(ordinal)?.compiler().map(drop)
    }

    unsafe fn import_context(
        &self,
        ordinal: usize,
        context: RawHandle,
    ) -> Result<Box<dyn backend::Device>> {
        // SAFETY: the caller's contract is the same.
        let context = unsafe { Context::borrowed(self.gpu(ordinal)?, context.as_ptr()) };
        Ok(Box::new(Device::new(context)))
    }
}

impl Gpu {
    fn probe(driver: &'static Driver, version: (u32, u32), ordinal: c_int) -> Result<Arc<Self>> {
        let (mut raw, mut memory_bytes, mut name) = (0, 0, [0u8; 256]);
        let mut uuid = CUuuid::default();
        // SAFETY: the ordinal is below the count, and `name` is longer than we say.
        unsafe {
            call!(driver, cuDeviceGet(&mut raw, ordinal))?;
            call!(driver, cuDeviceGetName(name.as_mut_ptr().cast(), 255, raw))?;
            call!(driver, cuDeviceGetUuid_v2(&mut uuid, raw))?;
            call!(driver, cuDeviceTotalMem_v2(&mut memory_bytes, raw))?;
        }
        let get = |attribute| -> Result<usize> {
            let mut value = 0;
            // SAFETY: the driver gave us the device.
            unsafe { call!(driver, cuDeviceGetAttribute(&mut value, attribute, raw)) }?;
            Ok(value as usize)
        };
        let capability = (
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32,
            get(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32,
        );
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let info = DeviceInfo {
            vendor: "NVIDIA".into(),
            driver: format!("CUDA {}.{}", version.0, version.1),
            compute_units: get(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
            memory_bytes,
            max_alloc_bytes: memory_bytes,
            max_block_threads: get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            max_block: [
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
            ],
            max_grid: [
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
                get(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
            ],
            max_shared_bytes: get(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            max_threads_per_unit: Some(get(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?),
            has_f64: true,
            has_atomics64: true,
            // NVRTC's defaults are --prec-div, --prec-sqrt and no --ftz.
            exact_math: true,
            compute_capability: Some(capability),
            uuid: Some(uuid.bytes),
            ..DeviceInfo::new(name, DeviceKind::Gpu)
        };
        let (ordinal, compiler) = (ordinal as usize, OnceLock::new());
        Ok(Arc::new(Self {
            driver,
            ordinal,
            raw,
            info,
            capability,
            driver_version: version,
            can_cooperate: get(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
            max_pitch: get(CU_DEVICE_ATTRIBUTE_MAX_PITCH)?,
            compiler,
        }))
    }

    /// NVRTC, which is looked for when it is first needed: PTX and binaries load without it.
    pub(super) fn compiler(&self) -> Result<&Compiler> {
        let find = || Compiler::find(self.capability, self.driver_version);
        self.compiler.get_or_init(find).as_ref().map_err(Error::clone)
    }
}
