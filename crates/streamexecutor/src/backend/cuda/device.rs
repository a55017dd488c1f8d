//! An open GPU.

use std::any::Any;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};

use super::context::Context;
use super::kernel::Kernel;
use super::memory::{Memory, Pinned};
use super::module::Modules;
use super::stream::{Queue, Stream};
use crate::backend::{self, Compiled, ForeignCode};
use crate::{Priority, RawHandle, Result};

pub(super) struct Device {
    context: Arc<Context>,
    modules: Arc<Modules>,
    /// The kernel that passes faults between streams, once any generated one has been loaded.
    inherit: Arc<OnceLock<Kernel>>,
}

impl Device {
    pub(super) fn new(context: Arc<Context>) -> Self {
        Self { modules: Arc::new(Modules::new(&context)), inherit: Arc::default(), context }
    }
}

// SAFETY: each object holds the context, makes it current around its calls, and maps the trait's
// methods to driver calls with the same meaning.
unsafe impl backend::Device for Device {
    fn create_stream(&self, priority: Priority) -> Result<Box<dyn backend::Stream>> {
        Ok(Box::new(Stream::new(
            Queue::new(&self.context, priority)?,
            &self.modules,
            &self.inherit,
        )?))
    }

    fn alloc(&self, byte_len: usize) -> Result<Box<dyn backend::Memory>> {
        Ok(Box::new(Memory::alloc(&self.context, byte_len)?))
    }

    fn alloc_host(&self, byte_len: usize) -> Result<Option<Box<dyn backend::Pinned>>> {
        Ok(Some(Box::new(Pinned::alloc(&self.context, byte_len)?)))
    }

    unsafe fn register_host(
        &self,
        start: NonNull<u8>,
        byte_len: usize,
    ) -> Result<Option<Box<dyn backend::Pinned>>> {
        // SAFETY: the caller's contract is the same.
        let pinned = unsafe { Pinned::register(&self.context, start, byte_len) }?;
        Ok(pinned.map(|pinned| Box::new(pinned) as _))
    }

    fn compiles_c(&self) -> bool {
        true
    }

    fn lean_target(&self) -> backend::ir::lean::Target {
        backend::ir::lean::Target::Cuda
    }

    fn load(&self, kernel: &Compiled) -> Result<Box<dyn backend::Kernel>> {
        let kernel = Kernel::generated(&self.context, kernel)?;
        if self.inherit.get().is_none() {
            _ = self.inherit.set(kernel.inherit_fault()?);
        }
        Ok(Box::new(kernel))
    }

    fn load_foreign(&self, code: &ForeignCode) -> Result<Box<dyn backend::Kernel>> {
        Ok(Box::new(Kernel::foreign(&self.modules, code)?))
    }

    fn is_peer(&self, other: &dyn backend::Device) -> bool {
        // Events and peer copies work between any two contexts.
        (other as &dyn Any).is::<Self>()
    }

    fn raw_handle(&self) -> RawHandle {
        RawHandle::from_u64(self.context.gpu.raw as u64)
    }

    fn raw_context(&self) -> RawHandle {
        RawHandle::from_ptr(self.context.raw())
    }

    fn with_context(&self, code: &mut dyn FnMut()) -> Result<()> {
        self.context.make_current().map(|_current| code())
    }

    unsafe fn import_stream(&self, stream: RawHandle) -> Result<Box<dyn backend::Stream>> {
        // SAFETY: the caller's contract is the same.
        let queue = unsafe { Queue::borrowed(&self.context, stream) }?;
        Ok(Box::new(Stream::new(queue, &self.modules, &self.inherit)?))
    }

    unsafe fn import_memory(
        &self,
        memory: RawHandle,
        _byte_len: usize,
        owned: bool,
    ) -> Result<Box<dyn backend::Memory>> {
        // SAFETY: the caller's contract is the same.
        Ok(Box::new(unsafe { Memory::import(&self.context, memory.as_u64(), owned) }))
    }
}
