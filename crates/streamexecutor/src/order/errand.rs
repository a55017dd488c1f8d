//! Running another library's destructor, which may wait for a lock such as Python's GIL.
//!
//! The lock's holder may be waiting for queued work, so an errand never runs on a thread that such
//! work needs.

use std::cell::{Cell, RefCell};
use std::sync::{PoisonError, RwLock};

use super::crew::Job;
use crate::process::{exit, fork};
use crate::sync::spawn;

thread_local! {
    static POSTPONEMENTS: Cell<usize> = const { Cell::new(0) };
    static POSTPONED: RefCell<Vec<Job>> = const { RefCell::new(Vec::new()) };
}

/// Whether library threads have stopped running errands. One that runs has a read lock.
static IS_STOPPED: RwLock<bool> = RwLock::new(false);

/// Runs a job on this thread if it is a user's, and otherwise on a thread of its own. A job that
/// cannot be run is dropped.
pub fn run(job: Job) {
    if fork::is_cut_off() {
        return;
    }
    if exit::is_library_thread() {
        let unless_stopped = move || {
            let is_stopped = IS_STOPPED.read().unwrap_or_else(PoisonError::into_inner);
            if let (false, Some(_pass)) = (*is_stopped, exit::pass()) {
                job();
            }
        };
        if let Err(error) = spawn(unless_stopped) {
            log::warn!("another library's memory is not given back: {error}");
        }
    } else if POSTPONEMENTS.get() > 0 {
        _ = POSTPONED.try_with(|jobs| jobs.borrow_mut().push(job));
    } else {
        job();
    }
}

/// Waits for the errands that library threads are running, and has them run no more.
pub fn stop() {
    if !fork::is_cut_off() {
        *IS_STOPPED.write().unwrap_or_else(PoisonError::into_inner) = true;
    }
}

/// Holds this thread's errands back while it lives, since other work may be waiting for the thread.
pub(super) struct Postponement(());

pub(super) fn postpone() -> Postponement {
    POSTPONEMENTS.set(POSTPONEMENTS.get() + 1);
    Postponement(())
}

impl Drop for Postponement {
    fn drop(&mut self) {
        POSTPONEMENTS.set(POSTPONEMENTS.get() - 1);
        if POSTPONEMENTS.get() == 0 {
            POSTPONED.try_with(RefCell::take).into_iter().flatten().for_each(run);
        }
    }
}
