//! A context, and making it current without disturbing other libraries.

use std::marker::PhantomData;
use std::ptr;
use std::sync::{Arc, Mutex, Once, Weak};

use super::driver::{Driver, Handle, call};
use super::fault::GatePool;
use super::lock;
use super::platform::Gpu;
use super::release::{Releases, Resource};
use super::sys::cuda::*;
use crate::Result;
use crate::process::exit;

/// Every object of the back end keeps one of these alive.
pub(super) struct Context {
    pub(super) driver: &'static Driver,
    pub(super) gpu: Arc<Gpu>,
    pub(super) gates: GatePool,
    pub(super) releases: Arc<Releases>,
    raw: Handle<CUctx_st>,
    /// Whether we hold a reference to the primary context, rather than borrow a context.
    retained: bool,
    /// Those that peer access has been asked for.
    peers: Mutex<Vec<Weak<Context>>>,
}

impl Context {
    /// The primary context, which the CUDA runtime and its libraries use too.
    pub(super) fn primary(gpu: Arc<Gpu>) -> Result<Arc<Self>> {
        let mut raw = ptr::null_mut();
        // SAFETY: the driver gave us the device.
        unsafe { call!(gpu.driver, cuDevicePrimaryCtxRetain(&mut raw, gpu.raw)) }?;
        // The driver sets more of itself up with its first context.
        static WATCHED: Once = Once::new();
        WATCHED.call_once(exit::watch);
        Ok(Self::new(gpu, raw, true))
    }

    /// # Safety
    ///
    /// `raw` is a context of `gpu` that outlives the result.
    pub(super) unsafe fn borrowed(gpu: Arc<Gpu>, raw: CUcontext) -> Arc<Self> {
        Self::new(gpu, raw, false)
    }

    fn new(gpu: Arc<Gpu>, raw: CUcontext, retained: bool) -> Arc<Self> {
        let (driver, raw) = (gpu.driver, Handle(raw));
        let releases = Arc::new(Releases::new(driver, raw));
        let (gates, peers) = Default::default();
        Arc::new(Self { driver, gpu, gates, releases, raw, retained, peers })
    }

    pub(super) fn raw(&self) -> CUcontext {
        self.raw.0
    }

    /// Readies the calling thread for any call in this context, until the result is dropped.
    pub(super) fn enter(&self) -> Result<(Current, Relaxed)> {
        Ok((self.make_current()?, Relaxed::new(self.driver)?))
    }

    /// The part of [`enter`](Self::enter) that is enough for queueing work.
    #[inline]
    pub(super) fn make_current(&self) -> Result<Current> {
        // Other libraries change the current context, so it cannot be remembered.
        let mut current = ptr::null_mut();
        // SAFETY: it only writes `current`.
        unsafe { call!(self.driver, cuCtxGetCurrent(&mut current)) }?;
        if current != self.raw() {
            if !(current.is_null() && self.retained && self.gpu.ordinal == 0) {
                // SAFETY: `self` keeps the context alive.
                return unsafe { Current::push(self.driver, self.raw()) };
            }
            // The CUDA runtime would bind this very context to a thread that has none, so it can
            // stay, which saves two calls from now on. Any other would change the runtime's device.
            // SAFETY: `self` keeps the context alive.
            unsafe { call!(self.driver, cuCtxSetCurrent(self.raw())) }?;
        }
        Ok(Current { pushed: None, thread: PhantomData })
    }

    /// Destroys an object from a destructor. A failure is logged.
    pub(super) fn destroy(&self, function: &str, destroy: impl FnOnce(&Api) -> CUresult) {
        // Giving up at the first failure would leak.
        let _current = self.enter().or_else(|_| self.enter());
        if let Err(error) = self.driver.check_release(function, self.driver.status(destroy)) {
            log::warn!("{error}");
        }
    }

    /// Runs a call that waits for work. The runtime takes an error to mean that the work has
    /// stopped, which holds only if the context is lost, so a failed wait is made once more.
    pub(super) fn wait(&self, wait: impl Fn() -> Result<()>) -> Result<()> {
        let attempt = || self.enter().and_then(|_current| wait());
        attempt().inspect_err(|_| drop(attempt()))
    }

    /// Runs an allocating call, again if memory runs out while some is on its way back.
    pub(super) fn allocate<T>(&self, mut allocate: impl FnMut() -> Result<T>) -> Result<T> {
        let _current = self.enter()?;
        let pending = self.releases.is_pending();
        match allocate() {
            Err(error) if pending && error.kind() == crate::ErrorKind::OutOfMemory => {
                self.releases.finish();
                allocate()
            }
            result => result,
        }
    }

    /// Lets copies from this context, which is current, go straight to `peer` where the hardware
    /// can. They work without it, through the host, so a refusal is not an error.
    pub(super) fn connect(&self, peer: &Arc<Context>) {
        let mut peers = lock(&self.peers);
        if peers.iter().any(|known| known.as_ptr() == Arc::as_ptr(peer)) {
            return;
        }
        peers.retain(|known| known.strong_count() > 0);
        peers.push(Arc::downgrade(peer));
        let mut can = 0;
        // SAFETY: both contexts are alive, and the devices are theirs.
        let result = unsafe {
            call!(self.driver, cuDeviceCanAccessPeer(&mut can, self.gpu.raw, peer.gpu.raw))
                .and_then(|()| match can {
                    0 => Ok(()),
                    _ => Relaxed::new(self.driver).and_then(|_relaxed| {
                        call!(self.driver, cuCtxEnablePeerAccess(peer.raw(), 0))
                    }),
                })
        };
        if let Err(error) = result {
            log::debug!("{error}");
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let slabs: Vec<Resource> = self.gates.take_slabs();
        // SAFETY: every gate holds the context, so none is left to use them.
        unsafe { self.releases.finish_with(slabs) };
        if self.retained {
            // SAFETY: this matches the retain in `primary`, and nothing of ours uses the context.
            let status = unsafe {
                self.driver.status(|api| (api.cuDevicePrimaryCtxRelease_v2)(self.gpu.raw))
            };
            if let Err(error) = self.driver.check_release("cuDevicePrimaryCtxRelease", status) {
                log::warn!("{error}");
            }
        }
    }
}

/// Gives the thread its earlier context back when dropped.
#[must_use]
pub(super) struct Current {
    pushed: Option<&'static Driver>,
    thread: PhantomData<*mut ()>,
}

impl Current {
    /// # Safety
    ///
    /// The context outlives the result.
    pub(super) unsafe fn push(driver: &'static Driver, context: CUcontext) -> Result<Self> {
        // SAFETY: the caller keeps the context alive.
        unsafe { call!(driver, cuCtxPushCurrent_v2(context)) }?;
        Ok(Self { pushed: Some(driver), thread: PhantomData })
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        let Some(driver) = self.pushed else { return };
        // SAFETY: this thread pushed the context on top.
        let status = unsafe { driver.status(|api| (api.cuCtxPopCurrent_v2)(&mut ptr::null_mut())) };
        if let Err(error) = driver.check_release("cuCtxPopCurrent", status) {
            log::warn!("{error}");
        }
    }
}

/// Lets the thread wait, allocate and free while another library captures a graph. In the default
/// mode those calls fail, which would make running work look lost, and they spoil the capture.
#[must_use]
pub(super) struct Relaxed {
    driver: &'static Driver,
    earlier: CUstreamCaptureMode,
    thread: PhantomData<*mut ()>,
}

impl Relaxed {
    pub(super) fn new(driver: &'static Driver) -> Result<Self> {
        let mut mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        // SAFETY: it only swaps `mode` with the thread's.
        unsafe { call!(driver, cuThreadExchangeStreamCaptureMode(&mut mode)) }?;
        Ok(Self { driver, earlier: mode, thread: PhantomData })
    }
}

impl Drop for Relaxed {
    fn drop(&mut self) {
        let driver = self.driver;
        // SAFETY: as in `new`.
        let status = unsafe {
            driver.status(|api| (api.cuThreadExchangeStreamCaptureMode)(&mut self.earlier))
        };
        if let Err(error) = driver.check_release("cuThreadExchangeStreamCaptureMode", status) {
            log::warn!("{error}");
        }
    }
}
