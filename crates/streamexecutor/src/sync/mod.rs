//! Locks, panics and the library's own threads.

mod rank;

use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use rank::{Rank, Ranked, RankedGuard, RankedMutex};

use crate::Result;
use crate::error::error;
use crate::process::{fork, start_thread};

/// How long a library thread waits for another job. Longer saves spawns and keeps more stacks.
const KEEP_IDLE: Duration = Duration::from_secs(2);

/// How long a thread looks for the next job, or for a callback to return, before it sleeps. A sleep
/// and a wake-up cost tens of microseconds, and looking takes a share of a core.
const LINGER: Duration = Duration::from_micros(50);

/// As much as a main thread has, because a callback may load a kernel and so run a compiler.
const STACK_BYTES: usize = 8 << 20;

/// Locks without minding poison, so that dropping a handle during a panic does not abort.
#[inline]
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    debug_assert!(!fork::is_cut_off(), "a thread of the parent may hold this lock for ever");
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Looks until `find` finds something, for a short time, and offers the core between looks.
pub fn linger<T>(mut find: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let found = find();
        if found.is_some() || start.elapsed() > LINGER {
            return found;
        }
        std::thread::yield_now();
    }
}

/// Runs a user's code on a library thread, and gives the message of its panic.
#[inline]
pub fn catch_panic<T>(code: impl FnOnce() -> T) -> Result<T, String> {
    let result = catch_unwind(AssertUnwindSafe(code));
    fork::end_if_cut_off();
    result.map_err(panic_message)
}

#[cold]
fn panic_message(payload: Box<dyn Any + Send>) -> String {
    let owned = payload.downcast_ref::<String>().map(String::as_str);
    let message = owned.or(payload.downcast_ref::<&str>().copied()).unwrap_or("no message").into();
    // The payload is a user's value too, so dropping it can panic again.
    std::mem::forget(catch_unwind(AssertUnwindSafe(|| drop(payload))));
    message
}

struct Jobs {
    waiting: VecDeque<Box<dyn FnOnce() + Send>>,
    /// Threads that are not running a job. There are never fewer than jobs waiting.
    idle: usize,
    /// One of those is awake, and takes a job without being told.
    is_lingering: bool,
}

static JOBS: Mutex<Jobs> =
    Mutex::new(Jobs { waiting: VecDeque::new(), idle: 0, is_lingering: false });
static JOB_ADDED: Condvar = Condvar::new();

/// Runs a job that may block for any time, on a thread that it has to itself.
pub fn spawn(job: impl FnOnce() + Send + 'static) -> Result<()> {
    let mut jobs = lock(&JOBS);
    if jobs.idle == jobs.waiting.len() {
        let thread =
            std::thread::Builder::new().name("streamexecutor".into()).stack_size(STACK_BYTES);
        start_thread(thread, serve)
            .map_err(|cause| error!(Driver, "cannot start a thread: {cause}"))?;
        jobs.idle += 1;
    }
    jobs.waiting.push_back(Box::new(job));
    let needs_waking = jobs.waiting.len() > usize::from(jobs.is_lingering);
    drop(jobs);
    if needs_waking {
        JOB_ADDED.notify_one();
    }
    Ok(())
}

fn serve() {
    let mut jobs = lock(&JOBS);
    loop {
        let waited = JOB_ADDED.wait_timeout_while(jobs, KEEP_IDLE, |jobs| jobs.waiting.is_empty());
        jobs = waited.unwrap_or_else(PoisonError::into_inner).0;
        jobs.idle -= 1;
        let Some(job) = jobs.waiting.pop_front() else { return };
        drop(jobs);
        job();
        jobs = lock(&JOBS);
        jobs.idle += 1;
        if !jobs.is_lingering {
            jobs.is_lingering = true;
            drop(jobs);
            let added = linger(|| JOBS.try_lock().ok().filter(|jobs| !jobs.waiting.is_empty()));
            jobs = added.unwrap_or_else(|| lock(&JOBS));
            jobs.is_lingering = false;
        }
    }
}
