//! Finding and opening devices.
//!
//! Memory, kernels, graphs and streams each keep their [`Device`], so the calls that make them are
//! in their own modules.

mod platform;

use std::any::TypeId;
use std::collections::HashMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock, Weak};

pub use platform::Platform;

use crate::error::error;
use crate::order::{Context, Loaded, Variables};
use crate::pool::Pool;
use crate::process::fork::{self, ParentOwned};
use crate::sync::lock;
use crate::{DeviceInfo, DeviceKind, RawHandle, Result, backend};

/// A GPU, or the host's processors. Clones are cheap, and equal.
///
/// Its driver context is made on first use, and is released when the last handle to anything of
/// the device has gone. It displays as the name that [`open`](Self::open) takes.
///
/// ```
/// use streamexecutor::Device;
///
/// let device = Device::best()?;
/// println!("{device} is {}", device.info().name);
/// assert_eq!(device.upload(&[1, 2, 3])?.to_vec()?, [1, 2, 3]);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias("StreamExecutor", "PlatformDevice", "context"))]
pub struct Device(Arc<ParentOwned<Shared>>);

struct Shared {
    platform: Platform,
    ordinal: usize,
    info: DeviceInfo,
    kernels: KernelCache,
    modules: Modules,
    pool: Pool,
    context: OnceLock<Arc<Context>>,
    opening: Mutex<()>,
}

/// A device's generated kernels. Each has its own lock, so compiling one holds up no other.
type KernelCache = Mutex<HashMap<TypeId, Arc<Mutex<Option<Arc<Loaded>>>>>>;

/// The variables of a device's foreign modules, by handle. They stay while work is queued on them.
type Modules = Mutex<HashMap<RawHandle, Arc<Variables>>>;

/// Finds a device again while it has handles, without keeping it open.
#[derive(Default)]
struct WeakDevice(Weak<ParentOwned<Shared>>);

impl WeakDevice {
    fn get_or_insert_with(&mut self, make: impl FnOnce() -> Device) -> Device {
        let device = self.0.upgrade().map_or_else(make, Device);
        self.0 = Arc::downgrade(&device.0);
        device
    }
}

impl Device {
    pub(crate) fn new(platform: Platform, ordinal: usize, info: DeviceInfo) -> Self {
        let (kernels, modules, pool, context, opening) = Default::default();
        let shared = Shared { platform, ordinal, info, kernels, modules, pool, context, opening };
        Self(Arc::new(ParentOwned::new(shared)))
    }

    /// The device that `STREAMEXECUTOR_DEVICE` names if that is set. Otherwise the first GPU that
    /// can run kernels, CUDA before OpenCL, and failing that the host.
    pub fn best() -> Result<Self> {
        if let Some(name) = std::env::var_os("STREAMEXECUTOR_DEVICE").filter(|v| !v.is_empty()) {
            return Self::open(&name.to_string_lossy())
                .map_err(|error| error.during("STREAMEXECUTOR_DEVICE"));
        }
        let works = |gpu: &Self| {
            let compiler = gpu.platform().backend().check_compiler(gpu.ordinal());
            let opened = compiler.and_then(|()| gpu.context().map(drop));
            opened.inspect_err(|reason| log::warn!("passing over {gpu}: {reason}")).is_ok()
        };
        let devices = Platform::all().into_iter().flat_map(|platform| platform.devices());
        let mut gpus = devices.filter(|device| device.info().kind == DeviceKind::Gpu);
        gpus.find(works).map_or_else(|| Self::open("host"), Ok)
    }

    /// The device with a name such as `"host"`, `"opencl:1"` or `"cuda:0"`, in any letter case.
    /// A platform's name alone means its first device.
    ///
    /// `"debug"` is a slow device that finds races and reads of unwritten memory. It is in neither
    /// [`all`](Self::all) nor the choice of [`best`](Self::best).
    pub fn open(name: &str) -> Result<Self> {
        let find = || {
            let (platform, ordinal) = name.trim().split_once(':').unwrap_or((name.trim(), "0"));
            let platform = Platform::by_name(platform)?;
            let ordinal: usize = ordinal.parse().map_err(|_| {
                error!(InvalidArgument, "{ordinal:?} is not a device's number, as in \"cuda:0\"")
            })?;
            let devices = platform.try_devices()?;
            let device = devices.get(ordinal).ok_or_else(|| {
                let names: Vec<_> = devices.iter().map(Self::to_string).collect();
                error!(Unavailable, "{platform} has only {}", names.join(", "))
            })?;
            device.context()?;
            Ok(device.clone())
        };
        find().map_err(|error: crate::Error| error.during(format_args!("cannot open {name:?}")))
    }

    /// The devices of every platform.
    pub fn all() -> Vec<Self> {
        Platform::all().iter().flat_map(Platform::devices).collect()
    }

    /// The platform that it belongs to.
    pub fn platform(&self) -> Platform {
        self.0.platform
    }

    /// Its place in the platform's list of devices.
    pub fn ordinal(&self) -> usize {
        self.0.ordinal
    }

    /// Its properties and limits.
    #[inline]
    #[doc(alias("getName", "GetDeviceDescription"))]
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    pub(crate) fn context(&self) -> Result<&Arc<Context>> {
        fork::check()?;
        if let Some(context) = self.0.context.get() {
            return Ok(context);
        }
        let _opening = lock(&self.0.opening);
        match self.0.context.get() {
            Some(context) => Ok(context),
            None => Ok(self.attach(self.platform().backend().open(self.ordinal())?)),
        }
    }

    /// Gives a new device its back end.
    pub(crate) fn attach(&self, backend: Box<dyn backend::Device>) -> &Arc<Context> {
        let open = || Context::new(self.to_string(), self.info().clone(), backend.into());
        self.0.context.get_or_init(|| Arc::new(open()))
    }

    pub(crate) fn backend(&self) -> Result<&dyn backend::Device> {
        Ok(&*self.context()?.backend)
    }

    pub(crate) fn pool(&self) -> &Pool {
        &self.0.pool
    }

    pub(crate) fn modules(&self) -> &Modules {
        &self.0.modules
    }

    pub(crate) fn kernels(&self) -> &KernelCache {
        &self.0.kernels
    }
}

impl PartialEq for Device {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

impl Hash for Device {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.platform().name().to_ascii_lowercase().as_str() {
            only @ ("host" | "debug") => f.pad(only),
            platform => f.pad(&format!("{platform}:{}", self.ordinal())),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self}, {:?})", self.info().name)
    }
}
