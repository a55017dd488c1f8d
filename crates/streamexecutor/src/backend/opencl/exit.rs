//! Lets queued work finish before the process exits.
//!
//! PoCL and Mesa compile a kernel with LLVM on their own threads when it is launched, and crash if
//! `exit` destroys LLVM's statics meanwhile.

use std::ptr::null;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::driver::{Object, call};
use super::event::Signal;
use super::platform::{Adapter, Driver};
use crate::Result;
use crate::process::{exit, poll_until};

/// How long exiting waits: enough for a compile, but not for a kernel that never ends.
const PATIENCE: Duration = Duration::from_secs(10);

static QUEUES: Mutex<Vec<Weak<Object>>> = Mutex::new(Vec::new());

/// Has the process wait for this queue, if it is still alive at exit.
pub fn watch(adapter: &Adapter, queue: &Arc<Object>) {
    // OpenCL does not promise that calls work during exit, so other drivers are left alone.
    if !(adapter.is_host_processor() || matches!(adapter.driver, Driver::Pocl | Driver::Rusticl)) {
        return;
    }
    exit::finish_with(drain);
    let mut queues = QUEUES.lock().unwrap_or_else(PoisonError::into_inner);
    if queues.len() == queues.capacity() {
        queues.retain(|queue| queue.strong_count() > 0);
    }
    queues.push(Arc::downgrade(queue));
}

fn drain() {
    let queues = std::mem::take(&mut *QUEUES.lock().unwrap_or_else(PoisonError::into_inner));
    let queues: Vec<_> = queues.iter().filter_map(Weak::upgrade).collect();
    if !queues.is_empty() {
        // The driver's own thread-locals on this thread have already been destroyed.
        _ = thread::Builder::new().spawn(move || wait_for(&queues)).map(JoinHandle::join);
    }
}

fn wait_for(queues: &[Arc<Object>]) {
    let deadline = Instant::now() + PATIENCE;
    for queue in queues {
        let Ok(end) = mark_end(queue) else { continue };
        poll_until(deadline.saturating_duration_since(Instant::now()), || !end.is_pending());
    }
}

fn mark_end(queue: &Object) -> Result<Signal> {
    let (api, queue) = (queue.api(), queue.raw());
    // SAFETY: the queue is valid, and a marker stores its event.
    unsafe {
        let end = Signal::of(api, |event| {
            call!(api, clEnqueueMarkerWithWaitList(queue, 0, null(), event))
        })?;
        call!(api, clFlush(queue)).map(|()| end)
    }
}
