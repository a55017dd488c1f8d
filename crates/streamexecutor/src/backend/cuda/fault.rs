//! A stream's fault gate and record.
//!
//! Kernels test a gate in device memory. The first to fault writes a record in mapped host memory,
//! so the host learns of it without a copy or a driver call.

use std::collections::VecDeque;
use std::mem::{self, offset_of};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use smallvec::SmallVec;

use super::context::Context;
use super::driver::{Handle, call};
use super::kernel::Kernel;
use super::launch::param;
use super::lock;
use super::memory::{self, Memory};
use super::release::Resource;
use super::sink::Sink;
use super::stream::Queue;
use super::sys::cuda::*;
use crate::Result;
use crate::backend::{Fault, FaultRecord, TAG_LIMIT, Tags};

/// Page-locking takes about a millisecond, so streams share allocations of this many slots.
const SLAB_SLOTS: usize = 32;
/// Whole cache lines of the GPU.
const SLOT_BYTES: usize = size_of::<Report>().next_multiple_of(128);

/// The host's part of a slot.
#[repr(C)]
struct Report {
    record: FaultRecord,
    /// How many graph replays have ended with the gate still open.
    clean_replays: u64,
}

/// Ends every graph that has a generated kernel.
///
/// A graph's tags are the same in each replay. Counting replays tells which one faulted, and
/// replacing such a tag with one that no launch has stops the faulted kernel from running again.
pub(super) const END_OF_REPLAY: (&str, &str) = (
    "end_of_replay",
    r#"extern "C" __global__ void end_of_replay(unsigned long long *gate, unsigned long long *count) {
    if (gate[0] != 0) {
        if (gate[0] >> 31) gate[0] = 0xffffffffu;
    } else {
        *(volatile unsigned long long *)count = ++gate[1];
        __threadfence_system();
    }
}
"#,
);

/// Passes a gate on. Each generated kernel's module has it, so that no launch has to load it.
///
/// The source's later kernels may close its gate meanwhile, but not with one of these tags.
pub(super) const INHERIT: (&str, &str) = (
    "se_inherit_fault",
    r#"
extern "C" __global__ void se_inherit_fault(
    unsigned *gate, volatile unsigned *record_tag, const volatile unsigned long long *source,
    unsigned long long replays, unsigned first, unsigned last, unsigned tag) {
    const unsigned closed = (unsigned)source[0];
    if (closed == 0 || *gate != 0) return;
    if (closed >> 31 ? source[1] < replays : closed - first <= last - first) {
        *gate = tag;
        *record_tag = tag;
        __threadfence_system();
    }
}
"#,
);

#[derive(Clone, Copy)]
struct Slot {
    gate: CUdeviceptr,
    report: Handle<Report>,
    /// Where the device sees `report`.
    report_address: CUdeviceptr,
}

/// The slots of a context that no stream has.
#[derive(Default)]
pub(super) struct GatePool(Mutex<Slots>);

#[derive(Default)]
struct Slots {
    free: Vec<Slot>,
    slabs: Vec<Resource>,
}

impl GatePool {
    pub(super) fn take_slabs(&mut self) -> Vec<Resource> {
        mem::take(&mut lock(&self.0).slabs)
    }

    fn take(context: &Arc<Context>) -> Result<Slot> {
        loop {
            if let Some(slot) = lock(&context.gates.0).free.pop() {
                return Ok(slot);
            }
            Self::grow(context)?;
        }
    }

    fn grow(context: &Arc<Context>) -> Result<()> {
        let _current = context.enter()?;
        let gates = Memory::alloc(context, SLAB_SLOTS * SLOT_BYTES)?;
        let host = memory::alloc_host(context, SLAB_SLOTS * SLOT_BYTES, CU_MEMHOSTALLOC_DEVICEMAP)?;
        let gates = gates.disown();
        let mut slots = lock(&context.gates.0);
        slots.slabs.extend([Resource::Memory(gates), Resource::Pinned(host)]);
        let mut mapped = 0;
        // SAFETY: the memory was allocated as mapped, in the current context.
        unsafe { call!(context.driver, cuMemHostGetDevicePointer_v2(&mut mapped, host.0, 0)) }?;
        slots.free.extend((0..SLAB_SLOTS).map(|slot| slot * SLOT_BYTES).map(|offset| Slot {
            gate: gates + offset as u64,
            report: Handle(host.0.wrapping_byte_add(offset).cast()),
            report_address: mapped + offset as u64,
        }));
        Ok(())
    }
}

pub(super) struct Gate {
    pub(super) context: Arc<Context>,
    slot: Slot,
    replays: Mutex<Replays>,
}

/// The replays that are not yet known to have ended cleanly.
#[derive(Default)]
struct Replays {
    /// How many came before these.
    forgotten: u64,
    first_tags: VecDeque<u32>,
}

impl Gate {
    /// An open gate, cleared through `idle`, a queue that has no work.
    pub(super) fn new(idle: &Queue) -> Result<Arc<Self>> {
        let context = Arc::clone(&idle.context);
        let _current = context.enter()?;
        let gate = Self { slot: GatePool::take(&context)?, context, replays: Mutex::default() };
        let Slot { gate: address, report, .. } = gate.slot;
        // SAFETY: the slot is ours alone, and its last stream's work has finished.
        unsafe {
            report.0.write_bytes(0, 1);
            call!(gate.context.driver, cuMemsetD8Async(address, 0, SLOT_BYTES, idle.raw()))?;
        }
        // The runtime does not know of this work, and might hand the slot on before it has run.
        idle.synchronize()?;
        Ok(Arc::new(gate))
    }

    /// The addresses that a generated kernel takes: the gate and the record.
    #[inline]
    pub(super) fn addresses(&self) -> [CUdeviceptr; 2] {
        [self.slot.gate, self.slot.report_address]
    }

    /// The arguments of [`END_OF_REPLAY`].
    pub(super) fn replay_addresses(&self) -> [CUdeviceptr; 2] {
        [self.slot.gate, self.slot.report_address + offset_of!(Report, clean_replays) as u64]
    }

    /// Runs `launch`, which queues a graph that ends in [`END_OF_REPLAY`], and notes its tags.
    pub(super) fn replay(&self, first_tag: u32, launch: impl FnOnce() -> Result<()>) -> Result<()> {
        {
            let mut replays = self.unfinished_replays();
            // Noted first, because another thread may see its fault before `launch` returns.
            replays.first_tags.push_back(first_tag);
        }
        launch().inspect_err(|_| _ = lock(&self.replays).first_tags.pop_back())
    }

    fn unfinished_replays(&self) -> MutexGuard<'_, Replays> {
        let mut replays = lock(&self.replays);
        let ended = self.clean_replays() - replays.forgotten;
        replays.first_tags.drain(..ended as usize);
        replays.forgotten += ended;
        replays
    }

    /// Queues `kernel`, which is [`INHERIT`].
    ///
    /// # Safety
    ///
    /// The queue is this gate's and its context is current. `source` is of that context, and
    /// outlives the kernel's run.
    pub(super) unsafe fn inherit(
        &self,
        queue: &Queue,
        kernel: &Kernel,
        source: &Gate,
        tags: Tags,
        tag: u32,
    ) -> Result<()> {
        let replays = {
            let replays = source.unfinished_replays();
            let among = replays.first_tags.partition_point(|&first| tags.contains(first));
            replays.forgotten + among as u64
        };
        let [gate, record] = self.addresses();
        let (wide, narrow) =
            ([gate, record, source.slot.gate, replays], [tags.first, tags.last, tag]);
        let mut params: SmallVec<[_; 7]> =
            wide.iter().map(param).chain(narrow.iter().map(param)).collect();
        // SAFETY: these are its parameters, since a record starts with its tag.
        unsafe { queue.start(kernel, [1; 3], [1; 3], 0, &mut params) }
    }

    pub(super) fn fault(&self) -> Option<Fault> {
        let report = self.slot.report.0;
        // SAFETY: the context keeps the slot allocated. A kernel writes the record once, with the
        // tag last and behind a fence, so the rest no longer changes when the tag is seen.
        let mut record = unsafe {
            if AtomicU32::from_ptr(&raw mut (*report).record.tag).load(Ordering::Acquire) == 0 {
                return None;
            }
            (&raw const (*report).record).read_volatile()
        };
        if let Some(command) = record.tag.checked_sub(TAG_LIMIT) {
            let replays = lock(&self.replays);
            let faulted = self.clean_replays() - replays.forgotten;
            record.tag = replays.first_tags[faulted as usize] + command;
        }
        Some(Fault::Check(record))
    }

    fn clean_replays(&self) -> u64 {
        // SAFETY: the context keeps the slot allocated, and the device writes this in one store.
        let count = unsafe { AtomicU64::from_ptr(&raw mut (*self.slot.report.0).clean_replays) };
        count.load(Ordering::Acquire)
    }
}

impl Drop for Gate {
    fn drop(&mut self) {
        lock(&self.context.gates.0).free.push(self.slot);
    }
}
