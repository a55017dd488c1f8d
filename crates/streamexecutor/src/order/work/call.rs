//! A call of another library, which takes a kernel's place in a launch.

use std::sync::Arc;

use crate::backend::{self, KernelLimits};
use crate::error::error;
use crate::order::{Bound, Context};
use crate::sync::catch_panic;
use crate::{RawHandle, Result};

/// Queues work on a driver's stream. It gets the launch's arguments.
pub type Enqueue = Box<dyn Fn(RawHandle, &[Bound<'_>]) -> Result<()> + Send + Sync>;

pub struct Call {
    /// Present until it is dropped.
    enqueue: Option<Enqueue>,
    context: Arc<Context>,
}

impl Call {
    pub fn new(context: Arc<Context>, enqueue: Enqueue) -> Self {
        Self { enqueue: Some(enqueue), context }
    }

    /// Has the library queue its work. After an error it may have queued some.
    pub fn issue(&self, stream: &dyn backend::Stream, args: &[Bound<'_>]) -> Result<()> {
        let enqueue = self.enqueue.as_ref().expect("it has not been dropped");
        let queued = self.context.enter(|| catch_panic(|| enqueue(stream.raw_handle(), args)))?;
        let flushed = stream.flush();
        queued.map_err(|message| error!(Fault, "a library call panicked: {message}"))?.and(flushed)
    }
}

impl backend::Kernel for Call {
    fn limits(&self) -> KernelLimits {
        KernelLimits::new(1, 0)
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.context.drop_inside(self.enqueue.take());
    }
}
