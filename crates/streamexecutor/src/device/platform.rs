//! The registry of platforms.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{LazyLock, Mutex, PoisonError};

use super::{Device, WeakDevice};
use crate::error::error;
use crate::process::fork;
use crate::sync::lock;
use crate::{DeviceInfo, Result, backend};

static PLATFORMS: LazyLock<Mutex<Vec<Platform>>> = LazyLock::new(|| Mutex::new(builtin()));

/// It is found by its name alone.
static DEBUG: LazyLock<Platform> =
    LazyLock::new(|| Platform::new(backend::debug::platform(backend::host::memory_bytes)));

/// A fork waits for this, so that a child can use the list too.
fn with_platforms<T>(work: impl FnOnce(&mut Vec<Platform>) -> T) -> T {
    let _delay = fork::delay();
    work(&mut PLATFORMS.lock().unwrap_or_else(PoisonError::into_inner))
}

fn builtin() -> Vec<Platform> {
    vec![
        #[cfg(feature = "cuda")]
        Platform::new(backend::cuda::platform()),
        #[cfg(feature = "opencl")]
        Platform::new(backend::opencl::platform()),
        Platform::new(backend::host::platform()),
    ]
}

/// A driver and its devices: CUDA, OpenCL, the host, or one that was [registered](Self::register).
///
/// ```
/// use streamexecutor::Platform;
///
/// for platform in Platform::all() {
///     match platform.status() {
///         Ok(()) => println!("{platform}: {:?}", platform.devices()),
///         Err(reason) => println!("{platform}: {reason}"),
///     }
/// }
/// ```
#[derive(Clone, Copy)]
#[doc(alias = "PlatformManager")]
pub struct Platform(&'static Entry);

struct Entry {
    backend: Box<dyn backend::Platform>,
    /// Empty until a probe finds devices. Each is open only while it has handles.
    devices: Mutex<Vec<(DeviceInfo, WeakDevice)>>,
}

impl Platform {
    fn new(backend: impl backend::Platform) -> Self {
        Self(Box::leak(Box::new(Entry { backend: Box::new(backend), devices: Mutex::default() })))
    }

    /// Every platform in this build but that of the debug device, whether or not it has devices.
    /// No driver is loaded yet.
    pub fn all() -> Vec<Self> {
        with_platforms(|platforms| platforms.clone())
    }

    /// The platform with a name such as `"CUDA"`, `"OpenCL"`, `"Host"` or `"Debug"`, in any letter case.
    #[doc(alias = "getPlatformByName")]
    pub fn by_name(name: &str) -> Result<Self> {
        let all = with_platforms(|platforms| [&platforms[..], &[*DEBUG]].concat());
        all.iter().find(|platform| platform.is_named(name)).copied().ok_or_else(|| {
            let known: Vec<_> =
                all.iter().map(|platform| platform.name().to_ascii_lowercase()).collect();
            error!(Unavailable, "no platform is named {name:?}; there are {}", known.join(", "))
        })
    }

    /// Adds a platform for the rest of the process. See [`backend`] for how to write one.
    #[doc(alias = "RegisterPlatform")]
    pub fn register(backend: impl backend::Platform) -> Result<Self> {
        let name = backend.name().to_owned();
        if name.is_empty() || name.contains(':') {
            return Err(error!(InvalidArgument, "register: {name:?} is empty or has a colon"));
        }
        with_platforms(|platforms| {
            if platforms.iter().chain([&*DEBUG]).any(|platform| platform.is_named(&name)) {
                return Err(error!(
                    InvalidArgument,
                    "register: a platform is already named {name:?}"
                ));
            }
            Ok(*platforms.push_mut(Self::new(backend)))
        })
    }

    /// Its name, in its usual letter case.
    pub fn name(&self) -> &'static str {
        self.0.backend.name()
    }

    fn is_named(&self, name: &str) -> bool {
        self.name().eq_ignore_ascii_case(name)
    }

    /// Its devices. If the driver is missing there are none, and [`status`](Self::status) says why.
    #[doc(alias("getDevice", "getDeviceCount"))]
    pub fn devices(&self) -> Vec<Device> {
        self.try_devices().unwrap_or_default()
    }

    /// Succeeds if the platform has a device, and otherwise gives the reason.
    pub fn status(&self) -> Result<()> {
        self.try_devices().map(drop)
    }

    pub(crate) fn try_devices(&self) -> Result<Vec<Device>> {
        fork::begin_use()?;
        let mut devices = lock(&self.0.devices);
        if devices.is_empty() {
            let found = self.0.backend.probe()?;
            devices.extend(found.into_iter().map(|info| (info, WeakDevice::default())));
        }
        if devices.is_empty() {
            return Err(error!(Unavailable, "{self} reports no devices"));
        }
        let handles = devices.iter_mut().enumerate().map(|(ordinal, (info, weak))| {
            weak.get_or_insert_with(|| Device::new(*self, ordinal, info.clone()))
        });
        Ok(handles.collect())
    }

    pub(crate) fn backend(&self) -> &'static dyn backend::Platform {
        &*self.0.backend
    }
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Platform {}

impl Hash for Platform {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

impl fmt::Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Platform {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Platform").field(&self.name()).finish()
    }
}
