//! Waiting for work in order to get its memory back. A callback may hold that work back for ever,
//! since it may be waiting for the caller.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::ledger::{Pending, ledger};
use super::rail::{Point, Queue, Rail};
use super::wait::held_rails;

/// The first and the longest pause between two looks.
const PAUSES: [Duration; 2] = [Duration::from_micros(50), Duration::from_millis(2)];

/// When to give up on work behind a callback.
#[derive(Clone, Copy)]
pub struct Patience {
    /// For how long the callback must have run.
    pub callback: Duration,
    /// For how long the caller must have waited, in case the callback is just ending.
    pub wait: Duration,
}

/// Retires what has finished of some work, without blocking, and says whether any of it has.
pub fn poll_each(work: &[Pending]) -> bool {
    let points = ledger().points(work);
    for rail in points.chunk_by(|a, b| Arc::ptr_eq(&a.rail, &b.rail)) {
        let last = &rail[rail.len() - 1];
        if !last.poll() {
            last.mark();
        }
    }
    points.len() < work.len() || points.iter().any(Point::is_retired)
}

/// Waits until any of some work has retired, and says whether any has.
///
/// It gives up on work behind the caller, or behind a callback once its `patience` is spent.
pub fn wait_for_any(work: &[Pending], patience: Patience) -> bool {
    let mut points = ledger().points(work);
    if points.len() < work.len() {
        return true;
    }
    points.dedup_by_key(|point| point.rail.index);
    let (held, began, mut pause) = (held_rails(), Instant::now(), PAUSES[0]);
    let is_stuck = |rail: &Arc<Rail>, queue: &Queue| {
        queue.in_callback_since.is_some_and(|start| start.elapsed() >= patience.callback)
            && began.elapsed() >= patience.wait
            || held.iter().any(|own| Arc::ptr_eq(own, rail))
    };
    loop {
        if let [only] = &points[..] {
            only.wait_for_device();
        }
        if points.iter().any(Point::poll) {
            return true;
        }
        if points.iter().all(|point| point.is_behind(is_stuck)) {
            return false;
        }
        std::thread::sleep(pause);
        pause = PAUSES[1].min(2 * pause);
    }
}
