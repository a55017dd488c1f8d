//! Commands, copied into storage that is reused.

use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::kernel::{Kernel, Shape};
use super::memory::{self, address};
use super::queue::Queue;
use super::worker::Worker;
use crate::backend::{
    Arg, BoxShape, Command, Fault, FaultRecord, Launch, MAX_ALIGN, Place, Tags, downcast,
};
use crate::codegen::HostArg;
use crate::sync::lock;

/// When a timed event was reached.
pub type Stamp = std::sync::Mutex<Option<Instant>>;

pub enum Step {
    Launch {
        kernel: *const Kernel,
        shape: Shape,
        args: Range<usize>,
        tag: u32,
    },
    Copy {
        from: *const u8,
        to: *mut u8,
        byte_len: usize,
    },
    CopyBox {
        from: *const u8,
        to: *mut u8,
        shape: BoxShape,
    },
    Fill {
        to: *mut u8,
        byte_len: usize,
        pattern: Range<usize>,
    },
    Replay {
        graph: *const Batch,
        first_tag: u32,
    },
    Stamp(Arc<Stamp>),
    /// Until the other queue has finished that many steps.
    Wait(Arc<Queue>, u64),
    /// Faults if one of those commands of the other queue did.
    Inherit {
        source: Arc<Queue>,
        tags: Tags,
        tag: u32,
    },
}

/// What an argument's pointer is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Address,
    /// An offset in the batch's bytes, which may move until it is sealed.
    Bytes,
    /// An offset in the shared memory of the worker that runs the block.
    Shared,
}

#[derive(Default)]
pub struct Batch {
    steps: Vec<Step>,
    /// Lengths count elements for a generated kernel, and bytes for a foreign one.
    args: Vec<HostArg>,
    bases: Vec<Base>,
    /// Values and fill patterns.
    bytes: Vec<u8>,
}

// SAFETY: the pointers are to kernels and graphs, which are `Sync`, and to memory whose use the
// runtime orders. They are followed only by `run_step`, whose caller answers for them.
unsafe impl Send for Batch {}
// SAFETY: as above.
unsafe impl Sync for Batch {}

impl Batch {
    pub fn with_capacity(launches: usize) -> Self {
        Self {
            steps: Vec::with_capacity(launches),
            args: Vec::with_capacity(8 * launches),
            bases: Vec::with_capacity(8 * launches),
            bytes: Vec::with_capacity(32 * launches),
        }
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn step(&self, index: usize) -> &Step {
        &self.steps[index]
    }

    pub fn clear(&mut self) {
        self.steps.clear();
        self.args.clear();
        self.bases.clear();
        self.bytes.clear();
    }

    pub fn push_step(&mut self, step: Step) {
        self.steps.push(step);
    }

    #[inline]
    pub fn push(&mut self, command: &Command<'_>, tag: u32) {
        let start = |place| match place {
            Place::Device(region) => address(region),
            Place::Host(start) => start,
        };
        let step = match *command {
            Command::Launch(ref launch) => self.pack(launch, tag),
            Command::Copy { from, to, byte_len } => {
                Step::Copy { from: start(from), to: start(to), byte_len }
            }
            Command::CopyBox { from, to, shape } => {
                Step::CopyBox { from: start(from), to: start(to), shape: *shape }
            }
            Command::Fill { to, pattern } => {
                Step::Fill { to: address(to), byte_len: to.byte_len, pattern: self.keep(pattern) }
            }
        };
        self.steps.push(step);
    }

    fn keep(&mut self, bytes: &[u8]) -> Range<usize> {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }

    #[inline]
    fn pack(&mut self, launch: &Launch<'_>, tag: u32) -> Step {
        let (kernel, first) = (downcast::<Kernel>(launch.kernel), self.args.len());
        let offset = std::ptr::without_provenance_mut;
        for arg in launch.args {
            let (base, ptr, len, byte_len) = match *arg {
                Arg::Value(bytes) => (Base::Bytes, offset(self.keep(bytes).start), 0, bytes.len()),
                Arg::Slice { region: Some(region), len, .. } => {
                    (Base::Address, address(region), len, region.byte_len)
                }
                Arg::Slice { region: None, .. } => (Base::Address, offset(MAX_ALIGN), 0, 0),
                Arg::Shared { byte_offset, byte_len, len } => {
                    (Base::Shared, offset(byte_offset), len, byte_len)
                }
            };
            self.args.push(HostArg { ptr, len: if kernel.is_foreign() { byte_len } else { len } });
            self.bases.push(base);
        }
        let Launch { grid, block, shared_bytes, .. } = *launch;
        let shape = Shape { grid, block, shared_bytes };
        Step::Launch { kernel, shape, args: first..self.args.len(), tag }
    }

    /// Points values at their bytes. Called once, after the last push.
    pub fn seal(&mut self) {
        for (arg, _) in self.args.iter_mut().zip(&self.bases).filter(|(_, b)| **b == Base::Bytes) {
            arg.ptr = self.bytes.as_ptr().cast_mut().wrapping_add(arg.ptr.addr());
        }
    }

    /// Runs a step, with `first_tag` added to its tag. A wait is the caller's to keep.
    ///
    /// # Safety
    ///
    /// The batch is sealed. What the step's command named is still valid, nothing conflicts with
    /// it, and a launch's arguments match its kernel.
    #[inline]
    pub unsafe fn run_step(
        &self,
        index: usize,
        first_tag: u32,
        fault: &OnceLock<Fault>,
        worker: &mut Worker<'_>,
    ) {
        // SAFETY: each call asks only what the caller promises. A graph is sealed when it is built.
        unsafe {
            match self.steps[index] {
                Step::Launch { kernel, ref shape, ref args, tag } => {
                    let (args, bases) = (&self.args[args.clone()], &self.bases[args.clone()]);
                    (*kernel).launch(shape, args, bases, first_tag + tag, fault, worker);
                }
                Step::Copy { from, to, byte_len } => memory::copy(from, to, byte_len, worker),
                Step::CopyBox { from, to, ref shape } => memory::copy_box(from, to, shape, worker),
                Step::Fill { to, byte_len, ref pattern } => {
                    memory::fill(to, byte_len, &self.bytes[pattern.clone()], worker);
                }
                Step::Replay { graph, first_tag } => {
                    let run = |i, worker: &mut _| (*graph).run_step(i, first_tag, fault, worker);
                    worker.each_command((*graph).len(), run);
                }
                Step::Stamp(ref stamp) => *lock(stamp) = Some(Instant::now()),
                Step::Wait(..) => {}
                Step::Inherit { ref source, tags, tag } => {
                    if source.fault.get().is_some_and(|first| tags.contains(first.tag())) {
                        fault.get_or_init(|| {
                            Fault::Check(FaultRecord { tag, ..Default::default() })
                        });
                    }
                }
            }
        }
    }
}
