//! Frees memory and modules off the caller's thread.
//!
//! `cuMemFree`, `cuMemFreeHost` and `cuModuleUnload` may wait for all the work in the context,
//! other libraries' included, and dropping a handle must not.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};
use std::{mem, thread};

use super::context::{Current, Relaxed};
use super::driver::{Driver, Handle};
use super::lock;
use super::sys::cuda::*;
use crate::Result;
use crate::process::start_thread;

pub(super) enum Resource {
    Memory(CUdeviceptr),
    Pinned(Handle<c_void>),
    Module(Handle<CUmod_st>),
}

/// What one context has still to free. The context finishes it before it ends.
pub(super) struct Releases {
    driver: &'static Driver,
    context: Handle<CUctx_st>,
    queue: Mutex<Vec<Resource>>,
    /// Held while resources taken from the queue are being freed.
    working: Mutex<()>,
}

impl Releases {
    pub(super) fn new(driver: &'static Driver, context: Handle<CUctx_st>) -> Self {
        Self { driver, context, queue: Mutex::default(), working: Mutex::default() }
    }

    /// Frees a resource soon.
    ///
    /// # Safety
    ///
    /// As for [`now`](Self::now).
    pub(super) unsafe fn later(self: &Arc<Self>, resource: Resource) {
        let mut queue = lock(&self.queue);
        queue.push(resource);
        // Otherwise the thread that was started for the first has yet to take the queue.
        if queue.len() == 1 {
            drop(queue);
            let this = Arc::clone(self);
            let builder = thread::Builder::new().name("se-cuda-release".into());
            if start_thread(builder, move || this.finish()).is_err() {
                self.finish();
            }
        }
    }

    /// # Safety
    ///
    /// The context is alive, the resource is the caller's to free, and nothing uses it any more.
    pub(super) unsafe fn now(&self, resource: Resource) -> Result<()> {
        let driver = self.driver;
        // SAFETY: the caller's contract covers each call.
        unsafe {
            // These calls need a current context, and giving up at once would leak.
            let push = || Current::push(driver, self.context.0);
            let _current = (push().or_else(|_| push()), Relaxed::new(driver));
            let release = |function, call: &dyn Fn(&Api) -> CUresult| {
                driver.check_release(function, driver.status(call))
            };
            match resource {
                Resource::Memory(address) => {
                    release("cuMemFree", &|api| (api.cuMemFree_v2)(address))
                }
                Resource::Pinned(host) => {
                    release("cuMemFreeHost", &|api| (api.cuMemFreeHost)(host.0))
                }
                Resource::Module(module) => {
                    release("cuModuleUnload", &|api| (api.cuModuleUnload)(module.0))
                }
            }
        }
    }

    pub(super) fn is_pending(&self) -> bool {
        let queued = !lock(&self.queue).is_empty();
        queued || self.working.try_lock().is_err()
    }

    /// Returns once everything handed over so far has been freed.
    pub(super) fn finish(&self) {
        // SAFETY: there are no further resources.
        unsafe { self.finish_with(Vec::new()) }
    }

    /// # Safety
    ///
    /// As for [`now`](Self::now), for each of `more`.
    pub(super) unsafe fn finish_with(&self, more: Vec<Resource>) {
        let _working = lock(&self.working);
        let queued = mem::take(&mut *lock(&self.queue));
        for resource in queued.into_iter().chain(more) {
            // SAFETY: it was handed over under this contract. The context cannot end while we hold
            // `working`, and leaves the queue empty when it does.
            if let Err(error) = unsafe { self.now(resource) } {
                log::warn!("{error}");
            }
        }
    }
}
