//! What a fork and an exit mean for the library, and the threads that must know of both.

pub mod exit;
pub mod fork;

use std::cell::Cell;
use std::time::{Duration, Instant};
use std::{io, thread};

/// Starts a thread of the library's own.
///
/// The standard library takes a global lock as a thread starts and as it ends, and `exit` takes it
/// too. So a fork waits for both, or its child could never exit.
pub fn start_thread(
    builder: thread::Builder,
    body: impl FnOnce() + Send + 'static,
) -> io::Result<()> {
    thread_local! {
        static ENDING: Cell<Option<fork::Delay>> = const { Cell::new(None) };
    }
    let starting = fork::delay();
    let life = move || {
        drop(starting);
        exit::claim_thread();
        body();
        ENDING.with(|ending| ending.set(Some(fork::delay())));
    };
    builder.spawn(life).map(drop)
}

/// Waits for `ready`, but no longer than `patience`. It takes no lock.
pub fn poll_until(patience: Duration, mut ready: impl FnMut() -> bool) {
    let mut start = None;
    while !ready() && start.get_or_insert_with(Instant::now).elapsed() < patience {
        thread::sleep(Duration::from_micros(100));
    }
}
