//! Keeps a forked child away from what its parent was using.
//!
//! The child has none of the parent's threads, so queued work would never finish and any lock may
//! be held for ever. Drivers do not work there either. Each public call therefore starts with
//! [`check`], and no destructor gives anything back. A child that was forked before the library's
//! first use has inherited nothing, and is a process like any other.

use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use super::poll_until;
use crate::Result;
use crate::error::error;

/// How long a fork and a [`Delay`] wait for each other. Either is over in microseconds, unless it
/// needs a lock that the other's caller holds.
const PATIENCE: Duration = Duration::from_secs(2);

static IS_IN_USE: AtomicBool = AtomicBool::new(false);
static IS_CUT_OFF: AtomicBool = AtomicBool::new(false);
static FORKS: AtomicUsize = AtomicUsize::new(0);
static DELAYS: AtomicUsize = AtomicUsize::new(0);

/// Whether this process was forked from one that was using the library.
#[inline]
pub fn is_cut_off() -> bool {
    IS_CUT_OFF.load(Relaxed)
}

/// Fails if this process [is cut off](is_cut_off).
#[inline]
pub fn check() -> Result<()> {
    if is_cut_off() { Err(refusal()) } else { Ok(()) }
}

#[cold]
fn refusal() -> crate::Error {
    error!(
        Unavailable,
        "this process was forked after its parent first looked for devices, and neither drivers \
         nor queued work survive a fork; fork before that, or exec a new program"
    )
}

/// As [`check`], and cuts off the children that are forked from now on.
pub fn begin_use() -> Result<()> {
    watch();
    IS_IN_USE.store(true, SeqCst);
    check()
}

/// Ends a child whose fork was made by a user's code on a library thread, once that code returns.
/// The thread is all that the child has, and the rest of its work is the parent's.
#[inline]
pub fn end_if_cut_off() {
    #[cfg(unix)]
    if is_cut_off() {
        // SAFETY: it may be called at any time.
        unsafe { libc::_exit(0) }
    }
}

/// Makes a fork wait while it lives. It covers a short use of a lock that a child may need.
#[must_use]
pub struct Delay(());

pub fn delay() -> Delay {
    watch();
    let count = || {
        DELAYS.fetch_add(1, SeqCst);
        Delay(())
    };
    // Each side counts itself and then looks for the other, so one of them sees the other.
    let mut delay = None;
    poll_until(PATIENCE, || {
        delay = Some(count()).filter(|_| FORKS.load(SeqCst) == 0);
        delay.is_some()
    });
    delay.unwrap_or_else(count)
}

impl Drop for Delay {
    fn drop(&mut self) {
        DELAYS.fetch_sub(1, SeqCst);
    }
}

/// Installs the handlers. Threads that race install them twice, which does no harm, whereas a
/// `Once` that was running at a fork would block the child.
#[cfg(unix)]
fn watch() {
    extern "C" fn before() {
        FORKS.fetch_add(1, SeqCst);
        poll_until(PATIENCE, || DELAYS.load(SeqCst) == 0);
    }
    extern "C" fn in_parent() {
        FORKS.fetch_sub(1, SeqCst);
    }
    extern "C" fn in_child() {
        FORKS.store(0, SeqCst);
        DELAYS.store(0, SeqCst);
        IS_CUT_OFF.store(IS_IN_USE.load(SeqCst), SeqCst);
    }
    static IS_WATCHING: AtomicBool = AtomicBool::new(false);
    if !IS_WATCHING.load(SeqCst) {
        // SAFETY: the handlers use only atomics, the clock and sleep, which any fork allows.
        let status = unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
        IS_WATCHING.store(status == 0, SeqCst);
    }
}

#[cfg(not(unix))]
fn watch() {}

/// A value that a child which [is cut off](is_cut_off) does not drop.
#[derive(Clone)]
pub struct ParentOwned<T>(ManuallyDrop<T>);

impl<T> ParentOwned<T> {
    pub fn new(value: T) -> Self {
        Self(ManuallyDrop::new(value))
    }
}

impl<T> Deref for ParentOwned<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Drop for ParentOwned<T> {
    #[inline]
    fn drop(&mut self) {
        if !is_cut_off() {
            // SAFETY: this is the value's last use.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}
