//! The debug device, which runs `#[kernel]` functions in the [interpreter](super::ir::interpret).
//!
//! Its memory is the host's, with a bit for each byte that says whether anything has written it.

mod kernel;
mod memory;
mod stream;

use super::cpu::MAX_SHARED_BYTES;
use super::ir::MAX_BLOCK_THREADS;
use super::{Compiled, ForeignCode};
use crate::{DeviceInfo, DeviceKind, Priority, RawHandle, Result, backend};
use kernel::Kernel;
use memory::Memory;

/// `memory_bytes` gives the size of the machine's memory.
pub(crate) fn platform(memory_bytes: fn() -> usize) -> impl backend::Platform {
    Platform { memory_bytes }
}

struct Platform {
    memory_bytes: fn() -> usize,
}

impl backend::Platform for Platform {
    fn name(&self) -> &str {
        "Debug"
    }

    fn probe(&self) -> Result<Vec<DeviceInfo>> {
        let memory_bytes = (self.memory_bytes)();
        Ok(vec![DeviceInfo {
            driver: concat!("streamexecutor ", env!("CARGO_PKG_VERSION")).into(),
            memory_bytes,
            max_alloc_bytes: memory_bytes,
            max_block_threads: MAX_BLOCK_THREADS,
            max_block: [MAX_BLOCK_THREADS; 3],
            max_shared_bytes: MAX_SHARED_BYTES,
            has_f64: true,
            has_atomics64: true,
            exact_math: true,
            ..DeviceInfo::new("Interpreter that finds races", DeviceKind::Other)
        }])
    }

    fn open(&self, _ordinal: usize) -> Result<Box<dyn backend::Device>> {
        Ok(Box::new(Device))
    }
}

struct Device;

// SAFETY: a stream runs its steps in order and counts each as finished only after it has ended, and
// memory is zeroed, aligned and as long as asked.
unsafe impl backend::Device for Device {
    fn create_stream(&self, _priority: Priority) -> Result<Box<dyn backend::Stream>> {
        Ok(Box::new(stream::Stream::default()))
    }

    fn alloc(&self, byte_len: usize) -> Result<Box<dyn backend::Memory>> {
        Ok(Box::new(Memory::alloc(byte_len)?))
    }

    fn load(&self, compiled: &Compiled) -> Result<Box<dyn backend::Kernel>> {
        Ok(Box::new(Kernel::generated(compiled)?))
    }

    fn load_foreign(&self, code: &ForeignCode) -> Result<Box<dyn backend::Kernel>> {
        Ok(Box::new(Kernel::foreign(code)?))
    }

    unsafe fn import_memory(
        &self,
        memory: RawHandle,
        _byte_len: usize,
        owned: bool,
    ) -> Result<Box<dyn backend::Memory>> {
        Ok(Box::new(Memory::import(memory, owned)?))
    }
}
