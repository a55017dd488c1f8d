//! What a platform implements. Pass a [`Platform`] to `Platform::register` to add one.
//!
//! A back end is thin and untyped. The runtime above it checks every argument, orders streams
//! against each other, pools memory, keeps objects alive while queued work uses them, and runs
//! callbacks. So a back end may rely on these:
//!
//! - Sizes, grids and blocks are not zero, and are within the limits that it reported.
//! - Objects handed to it are its own, and of the same device unless a method says otherwise.
//! - No object is dropped before the queued work that uses it has been seen to finish. The
//!   exception is a timed event, which may be dropped before it is reached.
//! - Its queues never wait for the host. Work behind a callback stays in the runtime until the
//!   callback returns, so a driver call that drains the device cannot deadlock.
//!
//! In return, objects work from any thread and may be dropped in any order, so each keeps its
//! driver context alive. Dropping logs a failure and does not panic.

mod boxes;
mod command;
mod compiled;
mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
pub(crate) mod debug;
pub(crate) mod dump;
pub(crate) mod foreign;
pub(crate) mod host;
#[cfg(feature = "loader")]
#[doc(hidden)]
pub mod loader;
#[cfg(feature = "loader")]
mod nvidia;
#[cfg(feature = "opencl")]
pub(crate) mod opencl;
mod task;

use std::any::Any;
use std::ptr::NonNull;
use std::time::Duration;

pub use boxes::{BoxShape, Pitch};
pub use command::{Arg, Command, Launch, Place, Region};
pub use compiled::Compiled;
pub use foreign::{AddressSpace, ForeignBlock, ForeignCode, HostFunction, ReportedParam, Variable};
pub use ir::FaultRecord;
pub use ir::c::Source;
/// The kernels' IR, with its passes, its C writers and its interpreter.
pub use streamexecutor_ir as ir;
pub use task::{HostTask, Workers};

use crate::error::error;
use crate::{DeviceInfo, Error, Priority, RawHandle, Resources, Result};

/// The alignment of elements that memory can hold. Addressable allocations have at least this.
pub const MAX_ALIGN: usize = 128;

/// The runtime's tags are in `1..TAG_LIMIT`. A back end may use the rest inside its own graphs.
pub const TAG_LIMIT: u32 = 1 << 31;

/// The [`FaultRecord::site`] of a launch in which the driver left a loop that had not ended.
pub(crate) const LOOP_CUT_SHORT: u32 = u32::MAX;

/// About the most submissions that one thread can have unfinished on a stream.
pub(crate) const MAX_IN_FLIGHT: usize = 6 * 1024;

/// The submissions that a new stream makes room for, so that queueing them does not allocate.
///
/// Where there are many streams, each starts small and grows on demand. Otherwise going from one to
/// the next would miss the cache on a dozen distant pages.
pub(crate) fn initial_capacity(open_streams: usize) -> usize {
    if open_streams <= 32 { MAX_IN_FLIGHT } else { 16 }
}

/// The most parameters of a generated kernel. A launch with no more needs no heap.
#[cfg(any(feature = "cuda", feature = "opencl"))]
const INLINE_ARGS: usize = 16;

/// A driver and its devices.
pub trait Platform: Send + Sync + 'static {
    /// The name that selects it, in any letter case. It has no colon.
    fn name(&self) -> &str;

    /// Describes the devices, without making contexts. The first success is kept.
    ///
    /// A missing driver is an `Unavailable` error that lists what was tried.
    fn probe(&self) -> Result<Vec<DeviceInfo>>;

    /// Opens a device of the list, when it is first used. It is dropped with its last handle, and
    /// may then be opened again.
    fn open(&self, ordinal: usize) -> Result<Box<dyn Device>>;

    /// Says why a device cannot compile generated kernels, if it cannot. `Device::best` skips it.
    fn check_compiler(&self, _ordinal: usize) -> Result<()> {
        Ok(())
    }

    /// Opens a device within a context that another library made, and does not take the context.
    ///
    /// # Safety
    ///
    /// `context` is a context of that device, and outlives the result and all made from it.
    unsafe fn import_context(
        &self,
        _ordinal: usize,
        _context: RawHandle,
    ) -> Result<Box<dyn Device>> {
        Err(unsupported("imported contexts"))
    }
}

/// An open device.
///
/// # Safety
///
/// Safe code relies on it, and on every object that it returns, to behave as documented here.
///
/// Any safe [`Platform`] can describe a device that it gets hold of, and anyone can call the safe
/// methods. So a back end whose soundness rests on its [`DeviceInfo`], or on the promises at the top
/// of this module, keeps its types private and exports only a function that registers them.
pub unsafe trait Device: Any + Send + Sync {
    /// Makes an in-order queue that is not implicitly ordered against any other.
    fn create_stream(&self, priority: Priority) -> Result<Box<dyn Stream>>;

    /// Allocates device memory, or fails with `OutOfMemory`. Its bytes are arbitrary, but reading
    /// them is defined.
    fn alloc(&self, byte_len: usize) -> Result<Box<dyn Memory>>;

    /// Allocates page-locked host memory, aligned to [`MAX_ALIGN`]. The runtime initializes it.
    /// With `None`, the runtime uses ordinary memory.
    fn alloc_host(&self, _byte_len: usize) -> Result<Option<Box<dyn Pinned>>> {
        Ok(None)
    }

    /// Page-locks ordinary memory until the result is dropped. With `None`, it is used as it is.
    ///
    /// # Safety
    ///
    /// The bytes are one allocation that outlives the result. They may share a page with others.
    unsafe fn register_host(
        &self,
        _start: NonNull<u8>,
        _byte_len: usize,
    ) -> Result<Option<Box<dyn Pinned>>> {
        Ok(None)
    }

    /// Whether [`Device::load`] uses [`Compiled::source`]. Then it may be called again for a
    /// kernel, with C that leaves out the checks which a launch can be proved to pass.
    fn compiles_c(&self) -> bool {
        false
    }

    /// What that leaner C is made for.
    fn lean_target(&self) -> ir::lean::Target {
        ir::lean::Target::Any
    }

    /// Readies a `#[kernel]` function to be launched. The runtime keeps the result.
    fn load(&self, _kernel: &Compiled) -> Result<Box<dyn Kernel>> {
        Err(unsupported("generated kernels"))
    }

    /// Loads an existing kernel from whichever form of it suits the device.
    fn load_foreign(&self, _code: &ForeignCode) -> Result<Box<dyn Kernel>> {
        Err(unsupported("foreign kernels"))
    }

    /// Makes a kernel that calls `task` once for each launch, whose grid is one thread.
    fn load_task(&self, _task: HostTask) -> Result<Box<dyn Kernel>> {
        Err(unsupported("workers for a Rust function; only the host device has"))
    }

    /// Whether this device's streams can wait for events of `other`, and copy to and from its
    /// memory. Otherwise the runtime does both through the host. `other` may be of any platform.
    fn is_peer(&self, _other: &dyn Device) -> bool {
        false
    }

    /// Whether two streams must not use one allocation at once when either writes it, even if
    /// their ranges are disjoint.
    fn orders_whole_buffers(&self) -> bool {
        false
    }

    /// The driver's handle of the device.
    fn raw_handle(&self) -> RawHandle {
        RawHandle::NULL
    }

    /// The driver's handle of the context.
    fn raw_context(&self) -> RawHandle {
        RawHandle::NULL
    }

    /// Calls `code`, which calls other libraries, with the context current on this thread if the
    /// driver has such a notion. After an error it has not been called.
    fn with_context(&self, code: &mut dyn FnMut()) -> Result<()> {
        code();
        Ok(())
    }

    /// Wraps a queue that another library made, and does not take it.
    ///
    /// # Safety
    ///
    /// `stream` is an in-order queue of this context, and outlives the result.
    unsafe fn import_stream(&self, _stream: RawHandle) -> Result<Box<dyn Stream>> {
        Err(unsupported("imported streams"))
    }

    /// Wraps memory that another library made. The result frees it only if `owned`.
    ///
    /// # Safety
    ///
    /// `memory` is `byte_len` bytes or more of this context. If `owned`, nothing else will free it;
    /// if not, it outlives the result.
    unsafe fn import_memory(
        &self,
        _memory: RawHandle,
        _byte_len: usize,
        _owned: bool,
    ) -> Result<Box<dyn Memory>> {
        Err(unsupported("imported allocations"))
    }
}

/// An allocation on a device. Dropping frees it.
pub trait Memory: Any + Send + Sync {
    /// The driver's handle.
    fn raw_handle(&self) -> RawHandle;

    /// Says that its contents no longer matter, since it is about to get a new owner. No work on
    /// it is unfinished.
    fn discard(&self) {}

    /// Frees it, and returns the failure that dropping would log.
    fn free(self: Box<Self>) -> Result<()> {
        Ok(())
    }

    /// Gives up ownership, so that the handle stays valid.
    fn into_raw(self: Box<Self>) -> RawHandle {
        Box::leak(self).raw_handle()
    }
}

/// Page-locked host memory. Dropping frees it or, if it was registered, unlocks it.
///
/// Streams of any device may be asked to copy to and from it.
pub trait Pinned: Send + Sync {
    /// Its first byte.
    fn start(&self) -> NonNull<u8>;
}

/// A loaded kernel. Several threads may launch it at once, on different streams.
pub trait Kernel: Any + Send + Sync {
    /// What its launches are checked against. Asked once.
    fn limits(&self) -> KernelLimits;

    /// The parameters of a foreign kernel, if the driver reports them.
    fn params(&self) -> Option<Vec<ReportedParam>> {
        None
    }

    /// Whether each [`Arg::Shared`] is one of those parameters, rather than part of one region.
    fn has_shared_params(&self) -> bool {
        false
    }

    /// What it takes of the device, as far as the platform says.
    fn resources(&self) -> Resources {
        Resources::default()
    }

    /// How many blocks a compute unit runs at once. Both sizes are within the kernel's limits.
    fn blocks_per_unit(&self, _block_threads: usize, _shared_bytes: usize) -> Result<usize> {
        Err(unsupported("occupancy figures"))
    }

    /// A foreign kernel's compiled code, if the host can reach its variables: a handle that all its
    /// kernels give, and memory that keeps it loaded and has nothing but those variables.
    fn module(&self) -> Option<(RawHandle, Box<dyn Memory>)> {
        None
    }

    /// Finds a variable of that module, or fails with `InvalidArgument`.
    fn variable(&self, _name: &str) -> Result<Variable> {
        Err(unsupported("variables that the host can reach; pass a slice to the kernel instead"))
    }

    /// The driver's handle.
    fn raw_handle(&self) -> RawHandle {
        RawHandle::NULL
    }
}

/// The limits of one kernel on one device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelLimits {
    /// The most threads in a block.
    pub max_block_threads: usize,
    /// The most that [`Launch::shared_bytes`] may be, given the kernel's static shared memory.
    pub max_dynamic_shared_bytes: usize,
    /// The only block that the kernel accepts, if the driver knows of one. Only then may
    /// `max_block_threads` be more than the device's.
    pub block: Option<[usize; 3]>,
    /// The most blocks along each axis, if that is not [`DeviceInfo::max_grid`].
    pub max_grid: Option<[usize; 3]>,
    /// Whether all the blocks of its launches run at once, as [`ForeignCode::is_cooperative`] asks.
    /// A grid then has no more than [`Kernel::blocks_per_unit`] for each compute unit.
    pub is_cooperative: bool,
}

impl KernelLimits {
    /// The limits of a kernel that accepts a block of any shape.
    pub fn new(max_block_threads: usize, max_dynamic_shared_bytes: usize) -> Self {
        Self {
            max_block_threads,
            max_dynamic_shared_bytes,
            block: None,
            max_grid: None,
            is_cooperative: false,
        }
    }
}

/// An in-order queue, with its own fault gate. Queued work starts without further calls.
///
/// The unsafe methods are *queueing calls*: the runtime makes one at a time on each stream. One
/// that fails has queued nothing that touches the caller's memory. The safe methods may run at
/// the same time as any other.
pub trait Stream: Any + Send + Sync {
    /// Queues a command, copying what it borrows. A [`Fault`] names it by `tag`.
    ///
    /// # Safety
    ///
    /// This is a queueing call. The command's kernel and memory stay valid, and nothing conflicts
    /// with its accesses, until it finishes. A launch's arguments match its kernel.
    unsafe fn submit(&self, command: &Command<'_>, tag: u32) -> Result<()>;

    /// Runs a copy or a fill on a stream with no unfinished work, and waits for it. Host memory in
    /// it may be pageable, and is not touched after the call returns, even with an error.
    ///
    /// # Safety
    ///
    /// As for [`Stream::submit`].
    unsafe fn run(&self, command: &Command<'_>) -> Result<()> {
        // SAFETY: the caller's contract is that of `submit`.
        unsafe { self.submit(command, 1) }?;
        self.synchronize().map(drop)
    }

    /// The same as [`Memory::discard`] for a range, once the work queued so far has finished.
    ///
    /// # Safety
    ///
    /// As for submitting a fill of the range.
    unsafe fn discard(&self, _region: Region<'_>) -> Result<()> {
        Ok(())
    }

    /// Makes an event for this stream to record. Only `timed` ones are asked for times.
    fn create_event(&self, timed: bool) -> Result<Box<dyn Event>>;

    /// Makes `event` stand for all the work queued so far, other libraries' included.
    ///
    /// # Safety
    ///
    /// This is a queueing call. This stream made the event. If it was recorded before, that has
    /// finished, as have all waits for it, and no other thread is using it. The exception is
    /// that of [`Stream::waits_copy_events`].
    unsafe fn record(&self, event: &dyn Event) -> Result<()>;

    /// Makes later work wait for `event`, without blocking the caller or passing on a fault.
    ///
    /// # Safety
    ///
    /// This is a queueing call. The event was recorded on this device or a peer, and lives until
    /// the wait has finished.
    unsafe fn wait(&self, event: &dyn Event) -> Result<()>;

    /// Whether a wait keeps to the work that its event stood for at the time. If so, the runtime
    /// may [`record`](Stream::record) an event that it only passes to `wait` again at once.
    fn waits_copy_events(&self) -> bool {
        false
    }

    /// Whether it has [`Stream::inherit_fault`]. Otherwise, a kernel that reads what a kernel of
    /// another stream may spoil is held back until the host has seen that one finish.
    fn inherits_faults(&self) -> bool {
        false
    }

    /// Queues a step that faults under `tag` if the first fault of `source` has one of `tags`.
    ///
    /// # Safety
    ///
    /// This is a queueing call. `source` is another stream of this device, and outlives the step.
    /// This stream has been made to wait for the commands with those tags.
    unsafe fn inherit_fault(&self, _source: &dyn Stream, _tags: Tags, _tag: u32) -> Result<()> {
        Err(unsupported("inherited faults"))
    }

    /// Starts the work that another library has queued, if the driver could hold it back.
    fn flush(&self) -> Result<()> {
        Ok(())
    }

    /// Waits for the work queued before the call, and returns the stream's first fault.
    ///
    /// An error means that the work is lost. It must no longer touch memory.
    fn synchronize(&self) -> Result<Option<Fault>>;

    /// Prepares commands for replay, in order, on this stream alone. With `None`, the runtime
    /// submits them one by one.
    ///
    /// # Safety
    ///
    /// This is a queueing call, though it queues nothing. What the commands use outlives the
    /// result's replays, and each launch's arguments match its kernel.
    unsafe fn build_graph(&self, _commands: &[Command<'_>]) -> Result<Option<Box<dyn Graph>>> {
        Ok(None)
    }

    /// Queues a graph. A [`Fault`] names its command number `i` by the tag `first_tag + i`. If it
    /// cannot tell replays apart, it names the earliest that may have faulted.
    ///
    /// # Safety
    ///
    /// As for submitting each of its commands. This stream built the graph.
    unsafe fn replay(&self, _graph: &dyn Graph, _first_tag: u32) -> Result<()> {
        Err(unsupported("native graphs"))
    }

    /// The driver's handle.
    fn raw_handle(&self) -> RawHandle {
        RawHandle::NULL
    }
}

/// A point in one stream. It is recorded before any of these calls, and may be recorded again.
///
/// As with [`Stream::synchronize`], an error means that the work before it is lost.
pub trait Event: Any + Send + Sync {
    /// Whether it has been reached. Asking repeatedly gives `true` in the end.
    fn is_done(&self) -> Result<bool>;

    /// Waits until it is reached.
    fn synchronize(&self) -> Result<()>;

    /// The stream's first fault, if it came before this point. A later one may be reported too.
    ///
    /// Called only once the event has been reached, which the runtime may have learnt from a
    /// stream that waited for it. It should need no driver call.
    fn fault(&self) -> Option<Fault>;

    /// The device's time from `start` to this, or zero if this came first.
    ///
    /// Both are timed, reached and of one device, and either may have outlived its stream. If they
    /// are of two streams that have no clock in common, this is an error.
    fn elapsed_since(&self, start: &dyn Event) -> Result<Duration>;
}

/// Commands that a stream has prepared for replay. It may outlive the stream.
pub trait Graph: Any + Send + Sync {}

/// The first launch that failed on a stream. Later generated kernels on it do nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// A check in a generated kernel failed. The record has the launch's tag.
    Check(FaultRecord),
    /// The back end found something wrong in a generated kernel, such as a race.
    Found {
        /// The launch's tag, and the site, block and thread.
        record: FaultRecord,
        /// What was found, and where.
        message: String,
    },
    /// A kernel failed in another way, such as a panic in a host function.
    Other {
        /// The launch's tag.
        tag: u32,
        /// What happened.
        message: String,
    },
}

impl Fault {
    /// The tag of the command that failed.
    pub fn tag(&self) -> u32 {
        match self {
            Fault::Check(record) | Fault::Found { record, .. } => record.tag,
            Fault::Other { tag, .. } => *tag,
        }
    }
}

/// The tags of consecutive commands of a stream. They start again from 1 before [`TAG_LIMIT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tags {
    /// That of the earliest.
    pub first: u32,
    /// That of the latest, which is less than `first` if they started again.
    pub last: u32,
}

impl Tags {
    pub(crate) fn new(first: u32, last: u32) -> Self {
        Self { first, last }
    }

    /// Whether one of the commands has `tag`.
    pub fn contains(self, tag: u32) -> bool {
        tag.wrapping_sub(self.first) <= self.last.wrapping_sub(self.first)
    }
}

/// Gets a back end's own type back from one of this module's trait objects.
///
/// # Panics
///
/// If the object is of another type, which the runtime never passes.
#[inline]
pub fn downcast<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("a back end is given only its own objects")
}

fn unsupported(feature: &str) -> Error {
    error!(Unsupported, "this platform has no {feature}")
}
