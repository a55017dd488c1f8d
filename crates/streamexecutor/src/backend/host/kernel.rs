//! Running the blocks of a launch.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::batch::Base;
use super::forms::Forms;
use super::memory::Unshared;
use super::worker::Worker;
use crate::backend::{self, Fault, ForeignBlock, HostFunction, HostTask, KernelLimits};
use crate::codegen::{Halt, HostArg, HostLaunch, Scratch};
use crate::sync::catch_panic;
use crate::{Resources, Result};

/// The most threads that a worker runs before it looks for other work. Fewer makes way sooner where
/// blocks differ in cost, and enters the kernel more often.
const SLICE_THREADS: usize = 1 << 14;

/// Transposed code is run if the launch has so many threads along y to make gangs of.
const TRANSPOSED_WIDTH: usize = 8;

pub struct Kernel {
    pub code: Code,
    pub limits: KernelLimits,
    pub static_shared_bytes: usize,
}

pub enum Code {
    /// For an instruction set that the processor has.
    Generated {
        plain: Forms,
        transposed: Option<Forms>,
    },
    Foreign(HostFunction),
    Task(HostTask),
}

impl Code {
    fn transposed_for(&self, launch: &HostLaunch<'_>) -> Option<&Forms> {
        let Code::Generated { transposed, .. } = self else { return None };
        transposed.as_ref().filter(|forms| forms.width(&launch.transposed()) >= TRANSPOSED_WIDTH)
    }
}

pub struct Shape {
    pub grid: [usize; 3],
    pub block: [usize; 3],
    pub shared_bytes: usize,
}

/// The memory that a thread keeps for the blocks that it runs.
#[derive(Default)]
pub struct Locals {
    scratch: Scratch,
    foreign_shared: Vec<Line>,
}

#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Line([u8; backend::MAX_ALIGN]);

impl backend::Kernel for Kernel {
    fn limits(&self) -> KernelLimits {
        self.limits
    }

    fn resources(&self) -> Resources {
        Resources { static_shared_bytes: Some(self.static_shared_bytes), ..Resources::default() }
    }

    fn blocks_per_unit(&self, _block_threads: usize, _shared_bytes: usize) -> Result<usize> {
        Ok(1)
    }
}

impl Kernel {
    pub fn is_foreign(&self) -> bool {
        !matches!(self.code, Code::Generated { .. })
    }

    /// Runs every block, unless `fault` is set, and sets it at the first failure.
    ///
    /// # Safety
    ///
    /// The shape is within the kernel's limits. The arguments match it, and are its alone.
    #[inline]
    pub unsafe fn launch(
        &self,
        shape: &Shape,
        args: &[HostArg],
        bases: &[Base],
        tag: u32,
        fault: &OnceLock<Fault>,
        worker: &mut Worker<'_>,
    ) {
        if fault.get().is_some() {
            return;
        }
        if let Code::Task(task) = &self.code {
            return run_task(task, args, tag, fault, worker);
        }
        // SAFETY: blocks may run at once on any threads, by the contracts of both kinds of kernel.
        let args = unsafe { Unshared::new(args) };
        let halt = Halt::default();
        let (threads, count) = (shape.block.iter().product(), shape.grid.iter().product());
        let max_slice = SLICE_THREADS.div_ceil(threads);
        worker.share(count, max_slice, &|blocks, locals| {
            let args = args.get();
            let launch = HostLaunch { grid: shape.grid, block: shape.block, args };
            // The two number their blocks differently, so this depends on the launch alone.
            let transposed = self.code.transposed_for(&launch);
            let launch = if transposed.is_some() { launch.transposed() } else { launch };
            let run = || match &self.code {
                Code::Generated { plain, .. } => {
                    transposed.unwrap_or(plain).run(blocks, threads, count, |entry, blocks| {
                        // SAFETY: the entry suits the processor and the launch, the blocks are within
                        // the grid, `halt` outlives the call, and the caller promises the rest.
                        unsafe { entry(&launch, blocks, locals.scratch.obey(&halt)) }
                    })
                }
                Code::Task(_) => unreachable!("a task has no blocks"),
                Code::Foreign(function) => {
                    let blocks = blocks.take_while(|_| !halt.is_raised());
                    run_foreign(function, shape, args, bases, blocks, locals);
                    Ok(())
                }
            };
            let failure = match catch_panic(run) {
                Ok(Ok(())) => return !halt.is_raised(),
                Ok(Err(failure)) => {
                    let mut record = failure.record(&launch, tag);
                    if transposed.is_some() {
                        record.block.swap(0, 1);
                        record.thread.swap(0, 1);
                    }
                    Fault::Check(record)
                }
                Err(message) => Fault::Other { tag, message: format!("it panicked: {message}") },
            };
            fault.get_or_init(|| failure);
            halt.raise();
            false
        });
    }
}

#[inline(never)]
fn run_task(
    task: &HostTask,
    args: &[HostArg],
    tag: u32,
    fault: &OnceLock<Fault>,
    worker: &mut Worker<'_>,
) {
    let bytes = |arg: &HostArg| std::ptr::slice_from_raw_parts_mut(arg.ptr, arg.len);
    let args: SmallVec<[_; 16]> = args.iter().map(bytes).collect();
    if let Err(message) = catch_panic(|| task(&args, worker)) {
        fault.get_or_init(|| Fault::Other { tag, message: format!("it panicked: {message}") });
    }
}

fn run_foreign(
    function: &HostFunction,
    &Shape { grid, block, shared_bytes }: &Shape,
    args: &[HostArg],
    bases: &[Base],
    blocks: impl Iterator<Item = usize>,
    Locals { foreign_shared: shared, .. }: &mut Locals,
) {
    shared.resize(shared_bytes.div_ceil(size_of::<Line>()), Line([0; _]));
    let shared = shared.as_mut_ptr().cast::<u8>();
    let bytes = |(arg, base): (&HostArg, &Base)| {
        let start =
            if *base == Base::Shared { shared.wrapping_add(arg.ptr.addr()) } else { arg.ptr };
        std::ptr::slice_from_raw_parts_mut(start, arg.len)
    };
    let args: SmallVec<[_; 16]> = args.iter().zip(bases).map(bytes).collect();
    for index in blocks {
        let block_idx = [index % grid[0], index / grid[0] % grid[1], index / grid[0] / grid[1]];
        function(&ForeignBlock { grid, block, block_idx, args: &args });
    }
}
