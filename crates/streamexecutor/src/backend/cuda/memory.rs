//! Device memory and page-locked host memory.

use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::{Arc, LazyLock, Mutex};

use super::context::Context;
use super::driver::{Handle, call};
use super::lock;
use super::module::Module;
use super::release::Resource;
use super::sys::cuda::*;
use crate::backend::{self, Region, downcast};
use crate::{RawHandle, Result};

/// Memory dies with its context, so what the user has taken keeps that alive until it comes back.
static GIVEN_UP: LazyLock<Mutex<HashMap<CUdeviceptr, Arc<Context>>>> =
    LazyLock::new(Mutex::default);

pub(super) struct Memory {
    pub(super) context: Arc<Context>,
    address: CUdeviceptr,
    owned: bool,
    /// The module whose variables it stands for.
    _module: Option<Arc<Module>>,
}

impl Memory {
    pub(super) fn alloc(context: &Arc<Context>, byte_len: usize) -> Result<Self> {
        let mut address = 0;
        context.allocate(|| {
            // SAFETY: `allocate` makes the context current.
            unsafe { call!(context.driver, cuMemAlloc_v2(&mut address, byte_len)) }
        })?;
        Ok(Self { context: Arc::clone(context), address, owned: true, _module: None })
    }

    /// # Safety
    ///
    /// `address` is memory of this context, which outlives the result or, if `owned`, is given to it.
    pub(super) unsafe fn import(context: &Arc<Context>, address: CUdeviceptr, owned: bool) -> Self {
        let returned = owned.then(|| lock(&GIVEN_UP).remove(&address)).flatten();
        drop(returned);
        Self { context: Arc::clone(context), address, owned, _module: None }
    }

    /// A module's variables lie anywhere, so this starts at address zero.
    pub(super) fn of_module(module: &Arc<Module>) -> Self {
        let context = Arc::clone(&module.context);
        Self { context, address: 0, owned: false, _module: Some(Arc::clone(module)) }
    }

    /// The address of a region's first byte.
    #[inline]
    pub(super) fn address(region: &Region<'_>) -> CUdeviceptr {
        downcast::<Self>(region.memory).address + region.byte_offset as u64
    }

    /// Leaves freeing it to the caller.
    pub(super) fn disown(mut self) -> CUdeviceptr {
        self.owned = false;
        self.address
    }
}

impl backend::Memory for Memory {
    fn raw_handle(&self) -> RawHandle {
        RawHandle::from_u64(self.address)
    }

    fn free(mut self: Box<Self>) -> Result<()> {
        if !std::mem::take(&mut self.owned) {
            return Ok(());
        }
        // SAFETY: we owned it, and the runtime has seen its last use finish.
        unsafe { self.context.releases.now(Resource::Memory(self.address)) }
    }

    fn into_raw(self: Box<Self>) -> RawHandle {
        let replaced = lock(&GIVEN_UP).insert(self.address, Arc::clone(&self.context));
        // Not under the lock: ending a context waits for the device.
        drop(replaced);
        RawHandle::from_u64(self.disown())
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.owned {
            // SAFETY: we own it, and the runtime has seen its last use finish.
            unsafe { self.context.releases.later(Resource::Memory(self.address)) }
        }
    }
}

/// The end of each live [`Pinned`], by its start. They are portable, so one list serves all contexts.
static PINNED: Mutex<BTreeMap<usize, usize>> = Mutex::new(BTreeMap::new());

pub(super) struct Pinned {
    context: Arc<Context>,
    start: Handle<c_void>,
    registered: bool,
}

impl Pinned {
    pub(super) fn alloc(context: &Arc<Context>, byte_len: usize) -> Result<Self> {
        let start = alloc_host(context, byte_len, CU_MEMHOSTALLOC_PORTABLE)?;
        Ok(Self::new(context, start, byte_len, false))
    }

    /// Gives `None` if the driver will not lock these pages. Copies then stage them.
    ///
    /// # Safety
    ///
    /// The bytes outlive the result.
    pub(super) unsafe fn register(
        context: &Arc<Context>,
        start: NonNull<u8>,
        byte_len: usize,
    ) -> Result<Option<Self>> {
        let (driver, start) = (context.driver, start.as_ptr().cast());
        let _current = context.enter()?;
        // SAFETY: the bytes stay allocated until `drop` has unregistered them.
        let status = unsafe {
            driver.status(|api| {
                (api.cuMemHostRegister_v2)(start, byte_len, CU_MEMHOSTREGISTER_PORTABLE)
            })
        };
        if matches!(status, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED | CUDA_ERROR_NOT_SUPPORTED) {
            return Ok(None);
        }
        driver.check("cuMemHostRegister", status)?;
        Ok(Some(Self::new(context, Handle(start), byte_len, true)))
    }

    fn new(context: &Arc<Context>, start: Handle<c_void>, len: usize, registered: bool) -> Self {
        lock(&PINNED).insert(start.0.addr(), start.0.addr() + len);
        Self { context: Arc::clone(context), start, registered }
    }

    /// Whether this back end has locked the memory at `host`.
    pub(super) fn covers(host: *mut u8) -> bool {
        lock(&PINNED).range(..=host.addr()).next_back().is_some_and(|(_, &end)| host.addr() < end)
    }
}

impl backend::Pinned for Pinned {
    fn start(&self) -> NonNull<u8> {
        NonNull::new(self.start.0.cast()).expect("an allocation is not at address zero")
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        lock(&PINNED).remove(&self.start.0.addr());
        if self.registered {
            // This cannot be put off: the owner is about to free the bytes.
            // SAFETY: we registered this address, and its last copy has finished.
            self.context.destroy("cuMemHostUnregister", |api| unsafe {
                (api.cuMemHostUnregister)(self.start.0)
            });
        } else {
            // SAFETY: we own it, and its last copy has finished.
            unsafe { self.context.releases.later(Resource::Pinned(self.start)) }
        }
    }
}

/// Page-locked memory for the caller to free.
pub(super) fn alloc_host(context: &Context, byte_len: usize, flags: u32) -> Result<Handle<c_void>> {
    let mut start = ptr::null_mut();
    // SAFETY: `allocate` makes the context current.
    context.allocate(|| unsafe {
        call!(context.driver, cuMemHostAlloc(&mut start, byte_len, flags))
    })?;
    Ok(Handle(start))
}
