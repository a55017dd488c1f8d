//! Waiting for other ranks, which can only be polled for.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a rank polls before it offers its core to other threads, which costs microseconds.
const SPIN: Duration = Duration::from_micros(3);

/// How long a rank polls without sleeping. A sleep lasts 60 µs or more, so this keeps it small
/// beside the wait.
const EAGER: Duration = Duration::from_millis(1);

/// The longest sleep. Longer saves power, and lets a waiting rank start later.
const LONGEST_SLEEP: Duration = Duration::from_millis(1);

/// A wait that may be long.
pub struct Wait(Instant);

impl Wait {
    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub fn so_far(&self) -> Duration {
        self.0.elapsed()
    }

    fn make_way(&self) {
        if self.so_far() > SPIN {
            std::thread::yield_now();
        }
    }

    /// Offers the core to other threads, and says how long the next look may sleep.
    pub fn pause(&self) -> Duration {
        let waited = self.so_far();
        if waited < EAGER {
            self.make_way();
            return Duration::ZERO;
        }
        LONGEST_SLEEP.min(waited / 16)
    }
}

/// Waits for ranks that are known to be on their way. They may need this core.
pub fn poll_until(mut is_done: impl FnMut() -> bool) {
    let wait = Wait::start();
    while !is_done() {
        wait.make_way();
    }
}

/// Locks without minding poison, so that a rank that panics can still tell the others.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
