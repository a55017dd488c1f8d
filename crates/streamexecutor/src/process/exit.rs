//! Keeps the library's threads out of drivers once the process has begun to exit.
//!
//! `exit` destroys a driver's statics while other threads still run. An `atexit` handler is too
//! late for statics that were made after it, since those go first. With glibc the exiting thread's
//! thread-locals go before them all, so the main thread is given one when the program starts. The
//! handlers cover `exit` on other threads and on other systems.

#![cfg_attr(not(all(feature = "cuda", feature = "opencl", target_os = "linux")), allow(dead_code))]

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use super::{fork, poll_until};

/// How long exiting waits for calls in progress. One may be a wait for a kernel that never ends.
const PATIENCE: Duration = Duration::from_secs(3);

static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
static PASSES: AtomicUsize = AtomicUsize::new(0);
static LAST_STEP: OnceLock<fn()> = OnceLock::new();

thread_local! {
    static IS_OURS: Cell<bool> = const { Cell::new(false) };
}

unsafe extern "C" {
    safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
}

// SAFETY: the section holds pointers to C functions, and this one needs nothing that `main` sets up.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[unsafe(link_section = ".init_array")]
#[used]
static AT_START: extern "C" fn() = {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            begin();
        }
    }
    thread_local!(static GUARD: Guard = const { Guard });
    extern "C" fn arm() {
        // A shared library may be loaded by any thread, whose end is not the process's.
        // SAFETY: the call takes no arguments. glibc's wrapper is newer than Rust requires.
        if unsafe { libc::syscall(libc::SYS_gettid) } == std::process::id().into() {
            GUARD.with(|_| ());
        }
    }
    arm
};

extern "C" fn begin() {
    if fork::is_cut_off() || HAS_BEGUN.swap(true, SeqCst) {
        return;
    }
    poll_until(PATIENCE, || PASSES.load(SeqCst) == 0);
    if let Some(step) = LAST_STEP.get() {
        step();
    }
}

/// Makes sure that the exit is noticed before the statics that exist now are destroyed.
pub fn watch() {
    atexit(begin);
}

/// As [`watch`], and has `step` run once the library's threads are out. Only the first call counts.
pub fn finish_with(step: fn()) {
    if LAST_STEP.set(step).is_ok() {
        watch();
    }
}

#[inline]
pub fn has_begun() -> bool {
    HAS_BEGUN.load(SeqCst)
}

/// Marks this thread as one of the library's.
pub(super) fn claim_thread() {
    IS_OURS.set(true);
}

pub fn is_library_thread() -> bool {
    IS_OURS.get()
}

/// Makes the exit wait for a call that a library thread is making to a driver.
#[must_use]
pub struct Pass {
    is_counted: bool,
}

/// `None` on a library thread once the exit has begun. A user's threads are not counted, so that a
/// launch writes nothing that they share.
#[inline]
pub fn pass() -> Option<Pass> {
    if !IS_OURS.get() {
        return Some(Pass { is_counted: false });
    }
    PASSES.fetch_add(1, SeqCst);
    Some(Pass { is_counted: true }).filter(|_| !has_begun())
}

/// The error of a call that was given no pass.
#[cold]
pub fn refusal() -> crate::Error {
    crate::error::error!(Unavailable, "the process is exiting, so the driver is no longer called")
}

impl Drop for Pass {
    #[inline]
    fn drop(&mut self) {
        if self.is_counted {
            PASSES.fetch_sub(1, SeqCst);
        }
    }
}
