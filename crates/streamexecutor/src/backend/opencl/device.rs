//! An open device: one context, which no other device shares.

use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;

use super::driver::{Class, Object, call, create};
use super::fault::Mailboxes;
use super::kernel::Kernel;
use super::memory::{Memory, Pinned};
use super::module::Modules;
use super::pieces::HighStreams;
use super::platform::Adapter;
use super::stream::Stream;
use super::sys::{self, Api, Raw};
use crate::backend::{self, Compiled, ForeignCode};
use crate::{Priority, RawHandle, Result};

/// A context. Everything made in it holds it, because not every driver counts those references.
pub struct Context {
    pub adapter: &'static Adapter,
    /// For commands that must not wait behind a stream's work.
    pub service_queue: Object,
    /// The bytes that there are for the private memory of a block.
    pub private_room: usize,
    pub high_streams: HighStreams,
    handle: Object,
}

impl Context {
    fn new(adapter: &'static Adapter, handle: Object) -> Result<Arc<Self>> {
        let service_queue = create_queue(adapter, &handle, 0)?;
        let private_room =
            adapter.stack_owner.map_or(Ok(usize::MAX), |owner| owner.room(&service_queue))?;
        Ok(Arc::new(Self {
            adapter,
            service_queue,
            private_room,
            high_streams: HighStreams::default(),
            handle,
        }))
    }

    #[inline]
    pub fn api(&self) -> &'static Api {
        self.adapter.api
    }

    pub fn raw(&self) -> Raw {
        self.handle.raw()
    }

    pub fn raw_device(&self) -> Raw {
        self.adapter.device.as_ptr()
    }

    pub fn create_queue(&self, properties: u64) -> Result<Object> {
        create_queue(self.adapter, &self.handle, properties)
    }
}

fn create_queue(adapter: &Adapter, context: &Object, properties: u64) -> Result<Object> {
    let device = adapter.device.as_ptr();
    // SAFETY: both handles are valid, and the driver checks that they belong together.
    unsafe { create!(adapter.api, Queue, clCreateCommandQueue(context.raw(), device, properties)) }
}

pub struct Device {
    modules: Modules,
    mailboxes: Arc<Mailboxes>,
    context: Arc<Context>,
}

impl Device {
    pub fn open(adapter: &'static Adapter) -> Result<Self> {
        let properties = [sys::CL_CONTEXT_PLATFORM, adapter.platform.as_u64() as isize, 0];
        let (properties, device) = (properties.as_ptr(), adapter.device.as_ptr());
        // SAFETY: the properties end in zero, and name the platform of the one device.
        let context = unsafe {
            create!(
                adapter.api,
                Context,
                clCreateContext(properties, 1, &device, null(), null_mut())
            )
        }?;
        Self::new(adapter, context)
    }

    /// # Safety
    ///
    /// `context` is a context of the adapter's platform.
    pub unsafe fn import(adapter: &'static Adapter, context: Raw) -> Result<Self> {
        // SAFETY: the caller's contract, and the reference adopted is the one just added.
        let context = unsafe {
            call!(adapter.api, clRetainContext(context))?;
            Object::adopt(adapter.api, Class::Context, context)
        };
        Self::new(adapter, context)
    }

    fn new(adapter: &'static Adapter, context: Object) -> Result<Self> {
        let context = Context::new(adapter, context)?;
        let mailboxes = Arc::new(Mailboxes::new(&context));
        Ok(Self { modules: Modules::default(), mailboxes, context })
    }
}

// SAFETY: queues are in-order and flushed after every command, a launch holds its kernel's lock
// from the first argument to the enqueue, and a wait that fails drains the queue.
unsafe impl backend::Device for Device {
    fn create_stream(&self, priority: Priority) -> Result<Box<dyn backend::Stream>> {
        Ok(Box::new(Stream::create(&self.context, &self.mailboxes, priority)?))
    }

    fn alloc(&self, byte_len: usize) -> Result<Box<dyn backend::Memory>> {
        Ok(Box::new(Memory::alloc(&self.context, byte_len)?))
    }

    fn alloc_host(&self, byte_len: usize) -> Result<Option<Box<dyn backend::Pinned>>> {
        Ok(Pinned::alloc(&self.context, byte_len).map(|pinned| Box::new(pinned) as _))
    }

    unsafe fn register_host(
        &self,
        start: NonNull<u8>,
        byte_len: usize,
    ) -> Result<Option<Box<dyn backend::Pinned>>> {
        // SAFETY: the caller's contract.
        let pinned = unsafe { Pinned::register(&self.context, start, byte_len) };
        Ok(pinned.map(|pinned| Box::new(pinned) as _))
    }

    fn compiles_c(&self) -> bool {
        true
    }

    fn load(&self, kernel: &Compiled) -> Result<Box<dyn backend::Kernel>> {
        Ok(Box::new(Kernel::generated(&self.context, kernel)?))
    }

    fn load_foreign(&self, code: &ForeignCode) -> Result<Box<dyn backend::Kernel>> {
        Ok(Box::new(Kernel::foreign(&self.context, &self.modules, code)?))
    }

    fn orders_whole_buffers(&self) -> bool {
        // A driver may move a whole buffer between memories for any command that names it.
        true
    }

    fn raw_handle(&self) -> RawHandle {
        self.context.adapter.device
    }

    fn raw_context(&self) -> RawHandle {
        self.context.handle.raw_handle()
    }

    unsafe fn import_stream(&self, stream: RawHandle) -> Result<Box<dyn backend::Stream>> {
        // SAFETY: the caller's contract.
        Ok(Box::new(unsafe { Stream::import(&self.context, &self.mailboxes, stream.as_ptr()) }?))
    }

    unsafe fn import_memory(
        &self,
        memory: RawHandle,
        byte_len: usize,
        owned: bool,
    ) -> Result<Box<dyn backend::Memory>> {
        // SAFETY: the caller's contract.
        Ok(Box::new(unsafe { Memory::import(&self.context, memory.as_ptr(), byte_len, owned) }?))
    }
}
