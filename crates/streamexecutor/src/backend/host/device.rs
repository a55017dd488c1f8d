//! The open host device.

use std::sync::Arc;

use super::engine::Engine;
use super::forms::Forms;
use super::kernel::{Code, Kernel};
use super::memory::Memory;
use super::platform::Settings;
use super::stream::Stream;
use crate::backend::cpu::MAX_SHARED_BYTES;
use crate::backend::ir::MAX_BLOCK_THREADS;
use crate::backend::{self, Compiled, ForeignCode, HostTask, KernelLimits};
use crate::codegen::{Definition, HostCode, Isa};
use crate::error::error;
use crate::process::start_thread;
use crate::{Priority, RawHandle, Result};

/// Unoptimized code for a large kernel takes several MiB. Untouched stack costs only addresses.
const STACK_BYTES: usize = 64 << 20;

pub struct Device {
    workers: Arc<Workers>,
    isa: Isa,
}

/// The worker threads, which end after the device and its last stream.
pub struct Workers {
    pub engine: Arc<Engine>,
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.engine.stop();
    }
}

impl Device {
    pub fn open(Settings { threads, isa }: Settings) -> Result<Self> {
        let workers = Arc::new(Workers { engine: Arc::new(Engine::new(threads)) });
        for index in 0..threads {
            let engine = workers.engine.clone();
            let thread = std::thread::Builder::new().name(format!("se-worker-{index}"));
            start_thread(thread.stack_size(STACK_BYTES), move || engine.serve(index)).map_err(
                |cause| error!(Driver, "cannot start {threads} worker threads: {cause}"),
            )?;
        }
        Ok(Self { workers, isa })
    }
}

fn kernel(code: Code, static_shared_bytes: usize) -> Box<dyn backend::Kernel> {
    let limits = KernelLimits::new(MAX_BLOCK_THREADS, MAX_SHARED_BYTES - static_shared_bytes);
    Box::new(Kernel { code, limits, static_shared_bytes })
}

// SAFETY: queues run their steps in order and count each as finished only after it has ended, and
// memory is zeroed, aligned and as long as asked.
unsafe impl backend::Device for Device {
    fn create_stream(&self, priority: Priority) -> Result<Box<dyn backend::Stream>> {
        Ok(Box::new(Stream::new(self.workers.clone(), priority)))
    }

    fn alloc(&self, byte_len: usize) -> Result<Box<dyn backend::Memory>> {
        Ok(Box::new(Memory::alloc(byte_len)?))
    }

    fn load(&self, compiled: &Compiled) -> Result<Box<dyn backend::Kernel>> {
        let Definition { host, transposed, .. } = *compiled.definition();
        let host = host.ok_or_else(|| {
            error!(Unsupported, "the kernel says `no_host`, so it has no code for the host device")
        })?;
        let forms = |code: fn(Isa) -> HostCode| Forms::new(code(self.isa));
        let (plain, transposed) = (forms(host), transposed.map(forms));
        Ok(kernel(Code::Generated { plain, transposed }, compiled.shared_bytes()))
    }

    fn load_foreign(&self, code: &ForeignCode) -> Result<Box<dyn backend::Kernel>> {
        let function = code.host.clone().ok_or_else(|| code.lacks("a host function"))?;
        Ok(kernel(Code::Foreign(function), 0))
    }

    fn load_task(&self, task: HostTask) -> Result<Box<dyn backend::Kernel>> {
        Ok(kernel(Code::Task(task), 0))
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
