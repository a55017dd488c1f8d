//! An in-order command queue with its fault gate.

use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::device::Context;
use super::driver::{Class, Object, call, drain, finish, query};
use super::event::{Clock, Event, Signal};
use super::fault::{Mailbox, Mailboxes};
use super::launch::Staging;
use super::memory::Memory;
use super::pieces::Rank;
use super::sys::{self, Raw};
use crate::backend::{self, Command, Event as _, Fault, FaultRecord, Stream as _, downcast};
use crate::error::error;
use crate::process::exit;
use crate::{Priority, RawHandle, Result};

pub struct Stream {
    pub queue: Arc<Object>,
    /// Holds the [`FaultRecord`].
    pub gate: Memory,
    /// Whether a kernel with checks has been queued. Until then the gate need not be read.
    pub may_fault: AtomicBool,
    pub rank: Rank,
    staging: Mutex<Staging>,
    clock: Clock,
    mailboxes: Arc<Mailboxes>,
    pub context: Arc<Context>,
}

impl Stream {
    pub fn create(
        context: &Arc<Context>,
        mailboxes: &Arc<Mailboxes>,
        priority: Priority,
    ) -> Result<Self> {
        let properties = sys::CL_QUEUE_PROFILING_ENABLE;
        Self::new(context, mailboxes, context.create_queue(properties)?, properties, priority)
    }

    /// # Safety
    ///
    /// `raw` is a command queue.
    pub unsafe fn import(
        context: &Arc<Context>,
        mailboxes: &Arc<Mailboxes>,
        raw: Raw,
    ) -> Result<Self> {
        let api = context.api();
        // SAFETY: `raw` is a queue, and the reference adopted is the one just added.
        let (queue, owner, device, properties): (_, Raw, Raw, u64) = unsafe {
            call!(api, clRetainCommandQueue(raw))?;
            (
                Object::adopt(api, Class::Queue, raw),
                query!(api, clGetCommandQueueInfo(raw, sys::CL_QUEUE_CONTEXT))?,
                query!(api, clGetCommandQueueInfo(raw, sys::CL_QUEUE_DEVICE))?,
                query!(api, clGetCommandQueueInfo(raw, sys::CL_QUEUE_PROPERTIES))?,
            )
        };
        if owner != context.raw() {
            return Err(error!(InvalidArgument, "the queue is not of this device's context"));
        }
        if device != context.raw_device() {
            return Err(error!(InvalidArgument, "the queue is for another device of the context"));
        }
        if properties & sys::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            return Err(error!(InvalidArgument, "the queue is out-of-order; a stream is in-order"));
        }
        Self::new(context, mailboxes, queue, properties, Priority::Normal)
    }

    fn new(
        context: &Arc<Context>,
        mailboxes: &Arc<Mailboxes>,
        queue: Object,
        properties: u64,
        priority: Priority,
    ) -> Result<Self> {
        let queue = Arc::new(queue);
        #[cfg(target_os = "linux")]
        super::exit::watch(context.adapter, &queue);
        let has_clock =
            context.adapter.has_timer && properties & sys::CL_QUEUE_PROFILING_ENABLE != 0;
        Ok(Self {
            queue,
            gate: Memory::holding(context, &[0; size_of::<FaultRecord>()])?,
            may_fault: AtomicBool::new(false),
            rank: Rank::new(context, priority),
            staging: Mutex::default(),
            clock: if has_clock { Clock::Device } else { Clock::Host },
            mailboxes: Arc::clone(mailboxes),
            context: Arc::clone(context),
        })
    }

    pub fn staging(&self) -> MutexGuard<'_, Staging> {
        self.staging.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn mark(&self, event: &Event) -> Result<()> {
        event.record(self.may_fault.load(Ordering::Relaxed), |mailbox| self.signal(mailbox))?;
        self.flush()
    }

    /// Queues a copy of the fault record, or else a command that does nothing.
    fn signal(&self, mailbox: Option<&Mailbox>) -> Result<Signal> {
        let (api, queue) = (self.context.api(), self.queue.raw());
        let (gate, size) = (self.gate.raw(), size_of::<FaultRecord>());
        // SAFETY: both calls store an event. A mailbox is neither freed nor reused before the copy
        // into it has finished.
        unsafe {
            Signal::of(api, |event| match mailbox.map(|mailbox| mailbox.as_ptr().cast()) {
                Some(to) => call!(
                    api,
                    clEnqueueReadBuffer(queue, gate, sys::CL_FALSE, 0, size, to, 0, null(), event)
                ),
                None => call!(api, clEnqueueMarkerWithWaitList(queue, 0, null(), event)),
            })
        }
    }
}

impl backend::Stream for Stream {
    unsafe fn submit(&self, command: &Command<'_>, tag: u32) -> Result<()> {
        // Exiting waits only for the work that was queued before it began.
        let _pass = exit::pass().ok_or_else(exit::refusal)?;
        // SAFETY: the caller's contract.
        unsafe {
            match command {
                Command::Launch(launch) => self.launch(launch, tag),
                Command::Copy { from, to, byte_len } => {
                    self.copy(*from, *to, *byte_len, null_mut())
                }
                Command::CopyBox { from, to, shape } => self.copy_box(*from, *to, shape),
                Command::Fill { to, pattern } => self.fill(to, pattern),
            }
        }?;
        self.flush()
    }

    unsafe fn run(&self, command: &Command<'_>) -> Result<()> {
        let Command::Copy { from, to, byte_len } = *command else {
            // SAFETY: the caller's contract.
            unsafe { self.submit(command, 1) }?;
            return self.synchronize().map(drop);
        };
        // A blocking write may return before other queues can see it, so this waits for its event.
        // SAFETY: the caller's contract, and a copy stores its event.
        let copy = unsafe {
            Signal::of(self.context.api(), |event| self.copy(from, to, byte_len, event))
        }?;
        self.flush()?;
        copy.wait().inspect_err(|_| drain(&self.queue))
    }

    fn create_event(&self, timed: bool) -> Result<Box<dyn backend::Event>> {
        Ok(Box::new(Event::new(&self.queue, &self.mailboxes, timed.then_some(self.clock))))
    }

    unsafe fn record(&self, event: &dyn backend::Event) -> Result<()> {
        self.mark(downcast(event))
    }

    unsafe fn wait(&self, event: &dyn backend::Event) -> Result<()> {
        let (queue, event) = (self.queue.raw(), downcast::<Event>(event).raw());
        // SAFETY: the event is valid and of this context, and its queue was flushed after it.
        unsafe {
            call!(self.context.api(), clEnqueueBarrierWithWaitList(queue, 1, &event, null_mut()))
        }?;
        self.flush()
    }

    /// Starts what has been queued: a driver may otherwise hold it back until somebody waits.
    #[inline]
    fn flush(&self) -> Result<()> {
        // SAFETY: the queue is valid.
        let flushed = unsafe { call!(self.context.api(), clFlush(self.queue.raw())) };
        // An error would tell the caller that nothing was queued, and waiting starts the work too.
        flushed.or_else(|_| finish(&self.queue))
    }

    fn synchronize(&self) -> Result<Option<Fault>> {
        // `clFinish` could also wait for work that another thread goes on adding.
        let event = Event::new(&self.queue, &self.mailboxes, None);
        self.mark(&event).inspect_err(|_| drain(&self.queue))?;
        event.synchronize()?;
        self.staging().clear();
        Ok(event.fault())
    }

    fn raw_handle(&self) -> RawHandle {
        self.queue.raw_handle()
    }
}
