//! Buffers, and host memory that the driver has pinned.

use std::ffi::c_void;
use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::device::Context;
use super::driver::{Class, Object, call, check, check_room, create, finish, query};
use super::event::Signal;
use super::sys::{self, Raw};
use crate::backend::{self, MAX_ALIGN, Region, downcast};
use crate::error::error;
use crate::{RawHandle, Result};

/// One buffer.
pub struct Memory {
    buffer: Object,
    /// Never repeats, whereas a driver soon reuses the handle of a freed buffer.
    id: u64,
    /// A sub-buffer, which only an import can be, cannot have sub-buffers of its own.
    is_sub_buffer: bool,
    _context: Arc<Context>,
}

impl Memory {
    pub fn alloc(context: &Arc<Context>, byte_len: usize) -> Result<Self> {
        let memory = Self::alloc_lazily(context, byte_len)?;
        if !context.adapter.is_host_processor() {
            memory.commit(context)?;
        }
        Ok(memory)
    }

    /// A buffer that the driver may find room for as late as its first use.
    pub fn alloc_lazily(context: &Arc<Context>, byte_len: usize) -> Result<Self> {
        // SAFETY: there is no host pointer.
        let buffer = unsafe { create_buffer(context, 0, byte_len, null_mut()) }?;
        Ok(Self::new(context, buffer, false))
    }

    /// A buffer that starts as a copy of `bytes`.
    pub fn holding(context: &Arc<Context>, bytes: &[u8]) -> Result<Self> {
        // OpenCL has no empty buffers.
        let bytes = if bytes.is_empty() { &[0] } else { bytes };
        let host = bytes.as_ptr().cast_mut().cast();
        // SAFETY: with this flag the driver only reads the bytes, and only during the call.
        let buffer =
            unsafe { create_buffer(context, sys::CL_MEM_COPY_HOST_PTR, bytes.len(), host) }?;
        Ok(Self::new(context, buffer, false))
    }

    /// # Safety
    ///
    /// `raw` is a buffer. If `owned`, the caller gives up a reference to it on success.
    pub unsafe fn import(
        context: &Arc<Context>,
        raw: Raw,
        byte_len: usize,
        owned: bool,
    ) -> Result<Self> {
        let api = context.api();
        // SAFETY: `raw` is a buffer.
        let (owner, size, parent): (Raw, usize, Raw) = unsafe {
            (
                query!(api, clGetMemObjectInfo(raw, sys::CL_MEM_CONTEXT))?,
                query!(api, clGetMemObjectInfo(raw, sys::CL_MEM_SIZE))?,
                query!(api, clGetMemObjectInfo(raw, sys::CL_MEM_ASSOCIATED_MEMOBJECT))?,
            )
        };
        if owner != context.raw() {
            return Err(error!(InvalidArgument, "the buffer is not of this device's context"));
        }
        if size < byte_len {
            return Err(error!(InvalidArgument, "the buffer has {size} bytes, not {byte_len}"));
        }
        // SAFETY: the reference adopted is the caller's, or the one just added.
        let buffer = unsafe {
            if !owned {
                call!(api, clRetainMemObject(raw))?;
            }
            Object::adopt(api, Class::Buffer, raw)
        };
        Ok(Self::new(context, buffer, !parent.is_null()))
    }

    fn new(context: &Arc<Context>, buffer: Object, is_sub_buffer: bool) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        Self { buffer, id, is_sub_buffer, _context: Arc::clone(context) }
    }

    /// Makes the driver find room now, so that a full device fails the allocation, where the pool
    /// can trim and retry, rather than some later command.
    fn commit(&self, context: &Context) -> Result<()> {
        let (api, queue) = (context.api(), context.service_queue.raw());
        let flags = sys::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        // SAFETY: the queue and the one buffer are valid and of one context. The call stores an event.
        let migration = unsafe {
            Signal::of(api, |event| {
                let status =
                    api.clEnqueueMigrateMemObjects(queue, 1, &self.raw(), flags, 0, null(), event);
                check_room("clEnqueueMigrateMemObjects", status)
            })
        }?;
        // A driver that finds room only when the command runs reports a failure in its status.
        migration.wait().or_else(|error| {
            check_room("making room on the device", migration.status()?.min(sys::CL_COMPLETE))?;
            Err(error)
        })
    }

    /// The allocation that a region is part of.
    #[inline]
    pub fn of<'a>(region: &Region<'a>) -> &'a Self {
        downcast(region.memory)
    }

    #[inline]
    pub fn raw(&self) -> Raw {
        self.buffer.raw()
    }

    #[inline]
    pub fn id(&self) -> u64 {
        self.id
    }

    /// A buffer that aliases the region, if the driver allows one to start there.
    pub fn sub_buffer(context: &Arc<Context>, region: &Region<'_>) -> Result<Option<Self>> {
        let parent = Self::of(region);
        let is_aligned = region.byte_offset.is_multiple_of(context.adapter.sub_buffer_align);
        if parent.is_sub_buffer || !is_aligned {
            return Ok(None);
        }
        let (kind, range) =
            (sys::CL_BUFFER_CREATE_TYPE_REGION, [region.byte_offset, region.byte_len]);
        // SAFETY: the parent is valid, and `range` has the layout of a `cl_buffer_region`.
        let buffer = unsafe {
            create!(context.api(), Buffer, clCreateSubBuffer(parent.raw(), 0, kind, &range))
        }?;
        Ok(Some(Self::new(context, buffer, true)))
    }
}

impl backend::Memory for Memory {
    fn raw_handle(&self) -> RawHandle {
        self.buffer.raw_handle()
    }

    fn free(self: Box<Self>) -> Result<()> {
        self.buffer.release()
    }

    fn into_raw(self: Box<Self>) -> RawHandle {
        self.buffer.into_raw_handle()
    }
}

/// # Safety
///
/// `host` is valid for what `flags` tell the driver to do with it.
unsafe fn create_buffer(
    context: &Context,
    flags: u64,
    byte_len: usize,
    host: *mut c_void,
) -> Result<Object> {
    let flags = flags | sys::CL_MEM_READ_WRITE;
    let (api, mut status) = (context.api(), 0);
    // SAFETY: the caller's contract, and a call that succeeds returns a new reference.
    unsafe {
        let raw = api.clCreateBuffer(context.raw(), flags, byte_len, host, &mut status);
        check_room("clCreateBuffer", status).map(|()| Object::adopt(api, Class::Buffer, raw))
    }
}

/// A buffer in host memory that stays mapped. OpenCL has no call that pins memory, but drivers pin
/// these, and copy straight to and from addresses inside them.
pub struct Pinned {
    mapped: NonNull<u8>,
    start: NonNull<u8>,
    buffer: Object,
    context: Arc<Context>,
}

// SAFETY: the addresses are only handed out, and a mapping belongs to no thread.
unsafe impl Send for Pinned {}
// SAFETY: as for `Send`.
unsafe impl Sync for Pinned {}

impl Pinned {
    /// New pinned memory, or `None` where ordinary memory has to do.
    pub fn alloc(context: &Arc<Context>, byte_len: usize) -> Option<Self> {
        let padded = byte_len.checked_add(MAX_ALIGN - 1)?;
        // SAFETY: there is no host pointer.
        let mut pinned =
            unsafe { Self::new(context, sys::CL_MEM_ALLOC_HOST_PTR, padded, null_mut()) }?;
        let address = pinned.mapped.addr().get();
        // SAFETY: the mapping has that much padding.
        pinned.start = unsafe { pinned.mapped.add(address.next_multiple_of(MAX_ALIGN) - address) };
        Some(pinned)
    }

    /// Pins existing memory, if that is possible and of use.
    ///
    /// # Safety
    ///
    /// The bytes outlive the result.
    pub unsafe fn register(
        context: &Arc<Context>,
        start: NonNull<u8>,
        byte_len: usize,
    ) -> Option<Self> {
        // SAFETY: the caller's contract. Such a buffer is mapped at the address that it was given.
        unsafe { Self::new(context, sys::CL_MEM_USE_HOST_PTR, byte_len, start.as_ptr().cast()) }
    }

    /// # Safety
    ///
    /// As for [`create_buffer`].
    unsafe fn new(
        context: &Arc<Context>,
        flags: u64,
        byte_len: usize,
        host: *mut c_void,
    ) -> Option<Self> {
        if context.adapter.is_host_processor() {
            return None;
        }
        // SAFETY: the caller's contract.
        let mapping = unsafe { create_buffer(context, flags, byte_len, host) }
            .and_then(|buffer| Ok((map(context, &buffer, byte_len)?, buffer)));
        // Copies work with ordinary memory too, only more slowly.
        let (mapped, buffer) =
            mapping.inspect_err(|error| log::warn!("cannot pin {byte_len} bytes: {error}")).ok()?;
        let mapped = NonNull::new(mapped.cast())?;
        Some(Self { mapped, start: mapped, buffer, context: Arc::clone(context) })
    }
}

fn map(context: &Context, buffer: &Object, byte_len: usize) -> Result<*mut c_void> {
    let (queue, access) = (context.service_queue.raw(), sys::CL_MAP_READ | sys::CL_MAP_WRITE);
    let mut status = 0;
    // SAFETY: the handles are valid, and the driver checks the range.
    let mapped = unsafe {
        context.api().clEnqueueMapBuffer(
            queue,
            buffer.raw(),
            sys::CL_TRUE,
            access,
            0,
            byte_len,
            0,
            null(),
            null_mut(),
            &mut status,
        )
    };
    check("clEnqueueMapBuffer", status).map(|()| mapped)
}

impl backend::Pinned for Pinned {
    fn start(&self) -> NonNull<u8> {
        self.start
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        let (api, queue) = (self.context.api(), self.context.service_queue.raw());
        let (buffer, mapped) = (self.buffer.raw(), self.mapped.as_ptr().cast());
        // SAFETY: this is the buffer's one mapping. Unmapping may read registered memory, so it has
        // to finish before its owner frees that.
        let queued = unsafe {
            call!(api, clEnqueueUnmapMemObject(queue, buffer, mapped, 0, null(), null_mut()))
        };
        if let Err(error) = queued.and_then(|()| finish(&self.context.service_queue)) {
            log::error!("{error}");
        }
    }
}
