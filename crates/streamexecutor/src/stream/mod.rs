//! Queues of work.

mod boxes;
mod launch;
mod monitor;
mod recording;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Pod;
pub use monitor::Monitor;
pub use recording::Recording;

use crate::error::error;
use crate::graph::Recorder;
use crate::memory::{Destination, Source, check_copy, shortest_period};
use crate::order::{Callback, Context, Op, Rail, Use, Uses, check_disjoint};
use crate::process::fork::{self, ParentOwned};
use crate::trace::Track;
use crate::{Device, DeviceMemory, Event, Graph, Priority, Result, backend};

/// A queue of work on one device. Its calls return at once, and the work runs in their order.
///
/// - Work that conflicts with earlier work on another stream, or with a blocking call, waits for
///   it without being told to.
/// - A bad call fails at once, queues nothing and leaves the stream usable.
/// - A fault in queued work sticks. Later calls return it, later kernels and callbacks are
///   dropped, and what they would have written cannot be read, by the host or by a kernel of any
///   stream. Make a new stream to carry on.
/// - Queued work keeps what it uses alive, so any handle may be dropped at any time, the stream's
///   included.
/// - A caller that gets more than 4,096 submissions ahead of the device may be held back.
///
/// ```
/// let device = streamexecutor::Device::best()?;
/// let stream = device.create_stream()?;
/// let (mut a, mut b) = (device.alloc::<u32>(3)?, device.zeros::<u32>(5)?);
/// stream.fill(&mut a, 7)?.copy(&a, b.slice_mut(1..4)?)?;
/// assert_eq!(b.to_vec()?, [0, 7, 7, 7, 0]);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
#[doc(alias("queue", "CommandQueue"))]
pub struct Stream {
    device: Device,
    context: Arc<Context>,
    target: ParentOwned<Target>,
}

enum Target {
    Live(Arc<Rail>),
    Recording(Recorder),
}

impl Device {
    /// Makes a queue of work.
    #[doc(alias = "createStream")]
    pub fn create_stream(&self) -> Result<Stream> {
        self.create_stream_with_priority(Priority::Normal)
    }

    /// Makes a queue whose work starts before or after that of other streams.
    pub fn create_stream_with_priority(&self, priority: Priority) -> Result<Stream> {
        (self.backend().and_then(|device| device.create_stream(priority)))
            .and_then(|stream| Stream::from_backend(self, stream))
            .map_err(|error| error.during("create_stream"))
    }
}

impl Stream {
    fn new(device: &Device, target: impl FnOnce() -> Target) -> Result<Self> {
        let context = device.context()?.clone();
        Ok(Self { device: device.clone(), context, target: ParentOwned::new(target()) })
    }

    pub(crate) fn from_backend(
        device: &Device,
        mut stream: Box<dyn backend::Stream>,
    ) -> Result<Self> {
        let context = device.context()?;
        let track = Track::start(&context.name, &context.clocks, &mut *stream)?;
        let open = || Target::Live(Rail::open(context.backend.clone(), stream, track));
        let stream = Self::new(device, open)?;
        stream.rail("create_stream")?.reserve()?;
        Ok(stream)
    }

    /// The device that runs its work.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Copies between device memory, of any devices, and [`HostMemory`](crate::HostMemory).
    ///
    /// The lengths must be equal. To copy a part, slice each side.
    #[doc(alias("thenCopyH2D", "thenCopyD2H", "thenCopyD2D", "ThenMemcpy"))]
    pub fn copy<T: Pod>(&self, from: impl Source<T>, to: impl Destination<T>) -> Result<&Self> {
        let (from, to) = (from.source(), to.destination());
        check_copy::<T>("copy", from.byte_len, to.byte_len)?;
        self.submit_transfer("copy", to.byte_len, &Op::Copy { from, to })
    }

    /// Sets every element to `value`.
    #[doc(alias("ThenMemset32", "ThenMemZero", "memset"))]
    pub fn fill<T: Pod>(&self, to: impl Destination<T>, value: T) -> Result<&Self> {
        let (to, pattern) = (to.destination(), shortest_period(bytemuck::bytes_of(&value)));
        if to.parcel.is_device_memory() && !to.parcel.is_on(&*self.context.backend) {
            return Err(self.other_device("fill: the memory", &to.parcel.context.name));
        }
        self.submit_transfer("fill", to.byte_len, &Op::Fill { to, pattern })
    }

    /// Runs a function on a library thread after the earlier work, and before the later.
    ///
    /// It holds up only this stream and work that depends on it. It may call this library, but a
    /// wait for work that is behind it fails. A panic becomes the stream's fault.
    #[doc(alias("ThenDoHostCallback", "cuLaunchHostFunc"))]
    pub fn callback(&self, function: impl FnOnce() + Send + 'static) -> Result<&Self> {
        let function = Box::new(|_: &Rail| {
            function();
            Ok(())
        });
        let callback = Callback { name: "callback", uses: Vec::new(), function };
        self.rail("callback")?.call(callback, None::<fn() -> bool>)?;
        Ok(self)
    }

    /// Makes later work wait for an event of any device. A fault before it becomes this stream's.
    #[doc(alias = "ThenWaitFor")]
    pub fn wait(&self, event: &Event) -> Result<&Self> {
        self.rail("wait")?.follow(&event.point)?;
        Ok(self)
    }

    /// Queues all the work of a graph, as one submission.
    pub fn replay(&self, graph: &Graph) -> Result<&Self> {
        if *graph.device() != self.device {
            return Err(self.other_device("replay: the graph", &graph.device().to_string()));
        }
        fork::check()?;
        if let Target::Recording(recorder) = &*self.target {
            return recorder.splice(graph).map(|()| self);
        }
        // SAFETY: each launch was checked for this device when it was recorded.
        unsafe { self.submit(&Op::Replay(&graph.program), graph.program.uses()) }
    }

    /// Allocates `len` elements with unspecified values, in stream order.
    ///
    /// Unlike [`Device::alloc`], it reuses dropped memory that this stream's queued work still uses.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<DeviceMemory<T>> {
        DeviceMemory::allocate("alloc", len, |byte_len| {
            fork::check()?;
            let (lease, is_pending) = match &*self.target {
                Target::Live(rail) => {
                    rail.status()?;
                    self.device.lease(byte_len, Some(rail))?
                }
                Target::Recording(recorder) => (recorder.alloc(&self.device, byte_len)?, false),
            };
            if is_pending {
                let whole = lease.span(lease.parcel.byte_len);
                self.submit_transfer("alloc", whole.byte_len, &Op::Renew(whole))?;
            }
            Ok(lease)
        })
    }

    /// Allocates `len` zeros, in stream order.
    pub fn zeros<T: Pod>(&self, len: usize) -> Result<DeviceMemory<T>> {
        let mut memory = self.alloc(len)?;
        self.fill(&mut memory, T::zeroed())?;
        Ok(memory)
    }

    /// An event that stands for the work queued so far.
    #[doc(alias = "ThenRecordEvent")]
    pub fn record(&self) -> Result<Event> {
        self.rail("record")?.record(None).map(|point| Event::new(point, None))
    }

    /// An event that also notes the device's time, for [`Event::elapsed_since`].
    ///
    /// ```
    /// # let device = streamexecutor::Device::best()?;
    /// # let (stream, mut memory) = (device.create_stream()?, device.alloc::<u8>(1 << 20)?);
    /// let start = stream.record_timed()?;
    /// let end = stream.fill(&mut memory, 1)?.record_timed()?;
    /// stream.fill(&mut memory, 2)?; // Neither waited for nor timed.
    /// println!("{:?}", end.elapsed_since(&start)?);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    pub fn record_timed(&self) -> Result<Event> {
        self.record_with(self.timer("record_timed")?)
    }

    fn timer(&self, call: &str) -> Result<Arc<dyn backend::Event>> {
        self.rail(call)?.backend().create_event(true).map(Arc::from)
    }

    fn record_with(&self, timer: Arc<dyn backend::Event>) -> Result<Event> {
        let point = self.rail("record_timed")?.record(Some(timer.clone()))?;
        Ok(Event::new(point, Some(timer)))
    }

    /// Waits for the work queued so far, and returns the stream's fault.
    #[doc(alias = "blockHostUntilDone")]
    pub fn synchronize(&self) -> Result<()> {
        self.rail("synchronize")?.synchronize()
    }

    /// Returns the stream's fault if one has happened yet. It does not block.
    #[doc(alias("isOK", "getStatus"))]
    pub fn status(&self) -> Result<()> {
        fork::check()?;
        let Target::Live(rail) = &*self.target else { return Ok(()) };
        rail.end().poll();
        rail.status()
    }

    /// Waits for the work that `queue` adds, and returns how long it took by the device's clock.
    ///
    /// ```
    /// # let device = streamexecutor::Device::best()?;
    /// # let stream = device.create_stream()?;
    /// let mut memory = device.alloc::<u8>(1 << 20)?;
    /// let time = stream.time(|stream| stream.fill(&mut memory, 1))?;
    /// println!("{:.1} GB/s", memory.len() as f64 / time.as_secs_f64() / 1e9);
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    #[doc(alias("Timer", "ThenStartTimer", "ThenStopTimer"))]
    pub fn time<'s, T>(&'s self, queue: impl FnOnce(&'s Self) -> Result<T>) -> Result<Duration> {
        // Both first, so that making the second is not timed.
        let (start, end) = (self.timer("time")?, self.timer("time")?);
        let start = self.record_with(start)?;
        queue(self)?;
        self.record_with(end)?.elapsed_since(&start)
    }

    /// The rail, for a call that a recording cannot take.
    pub(crate) fn rail(&self, call: &str) -> Result<&Arc<Rail>> {
        fork::check()?;
        match &*self.target {
            Target::Live(rail) => Ok(rail),
            Target::Recording(_) => Err(error!(
                InvalidArgument,
                "{call}: a recording takes only launches, copies, fills, allocations and replays; \
                 make this call on the stream that replays the graph"
            )),
        }
    }

    fn submit_transfer(&self, call: &str, byte_len: usize, op: &Op<'_>) -> Result<&Self> {
        if byte_len == 0 {
            return self.submit_nothing();
        }
        let mut room = Uses::new();
        let uses = op.uses(&mut room);
        check_disjoint(uses).map_err(|error| error.during(call))?;
        // SAFETY: the op is not a launch.
        unsafe { self.submit(op, uses) }
    }

    fn submit_nothing(&self) -> Result<&Self> {
        fork::check()?;
        if let Target::Live(rail) = &*self.target {
            rail.status()?;
        }
        Ok(self)
    }

    /// # Safety
    ///
    /// As for [`Rail::submit`].
    #[inline]
    unsafe fn submit(&self, op: &Op<'_>, uses: &[Use]) -> Result<&Self> {
        fork::check()?;
        match &*self.target {
            // SAFETY: the contract is the same.
            Target::Live(rail) => unsafe { rail.submit(op, uses) }?,
            Target::Recording(recorder) => recorder.push(op, uses)?,
        }
        Ok(self)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Target::Live(rail) = &*self.target
            && !fork::is_cut_off()
        {
            rail.close();
        }
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream").field("device", &self.device).finish_non_exhaustive()
    }
}
