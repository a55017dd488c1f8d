//! Waiting on the host for submissions to finish.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::{Arc, MutexGuard, PoisonError};
use std::time::Instant;

use super::backlog::Work;
use super::lane::{Lane, Point, Queue};
use super::retire::Outcome;
use crate::Result;
use crate::error::error;

thread_local! {
    /// The lanes that are held up by the user's code that this thread is running, outermost first.
    static HELD: RefCell<Vec<Arc<Lane>>> = const { RefCell::new(Vec::new()) };
}

/// Runs a user's code that holds `lane` up, so that its waits are checked for deadlock.
pub(super) fn holding<T>(lane: &Arc<Lane>, code: impl FnOnce() -> T) -> T {
    struct Release<'a>(&'a Lane);
    impl Drop for Release<'_> {
        fn drop(&mut self) {
            self.0.lock().in_callback_since = None;
            _ = HELD.try_with(|held| held.borrow_mut().pop());
        }
    }
    lane.lock().in_callback_since = Some(Instant::now());
    _ = HELD.try_with(|held| held.borrow_mut().push(lane.clone()));
    let _release = Release(lane);
    code()
}

pub(super) fn held_lanes() -> Vec<Arc<Lane>> {
    HELD.try_with(|held| held.borrow().clone()).unwrap_or_default()
}

impl Point {
    /// Waits until the point has retired. A fault is not an error here: see [`Point::status`].
    ///
    /// It fails only in a callback, if the point cannot be reached until that returns.
    pub fn wait(&self) -> Result<()> {
        if !self.is_retired() {
            drop(self.wait_until_issued()?);
            self.wait_for_device();
        }
        Ok(())
    }

    /// Waits for as much of the point as the device already has, and so never for a callback.
    pub fn wait_for_device(&self) {
        if let Some((seq, outcome)) = self.finish_on_device() {
            self.lane.retire(seq, outcome);
        }
    }

    /// Waits as [`Point::wait_for_device`] does, and gives what there is to retire.
    pub(super) fn finish_on_device(&self) -> Option<(u64, Outcome)> {
        let (lane, mut queue) = (&self.lane, self.lane.lock());
        let (seq, issued) = (self.seq.min(queue.issued), queue.issued);
        if lane.retired() >= seq {
            return None;
        }
        let marker = lane.marker_after(&mut queue, seq);
        drop(queue);
        Some(match marker {
            Ok(marker) => (marker.seq, marker.event.synchronize().map(|()| marker.event.fault())),
            // Without an event, draining the stream is the one way left to know.
            Err(_) => (issued, lane.stream.synchronize()),
        })
    }

    /// Sees to it that a later wait for the point covers no work that is queued from now on.
    pub(super) fn mark(&self) {
        if let Ok(mut queue) = self.lane.queue.try_lock()
            && (self.lane.retired() + 1..=queue.issued).contains(&self.seq)
        {
            // The wait records a marker itself if this one is missing.
            _ = self.lane.marker_after(&mut queue, self.seq);
        }
    }

    /// Retires what has finished, without blocking, and says whether the point is among it.
    pub fn poll(&self) -> bool {
        let lane = &self.lane;
        while !self.is_retired() {
            // The lock's holder may be inside a driver call that waits for room in its queue.
            let Ok(mut queue) = lane.queue.try_lock() else { return false };
            let next = lane.retired() + 1;
            if next > queue.issued {
                break;
            }
            let Ok(marker) = lane.marker_after(&mut queue, next) else {
                let issued = queue.issued;
                drop(queue);
                lane.retire(issued, lane.stream.synchronize());
                continue;
            };
            drop(queue);
            match marker.event.is_done() {
                Ok(false) => break,
                reached => lane.retire(marker.seq, reached.map(|_| marker.event.fault())),
            }
        }
        self.is_retired()
    }

    pub(super) fn wait_until_issued(&self) -> Result<MutexGuard<'_, Queue>> {
        let queue = self.lane.lock();
        if queue.issued >= self.seq {
            return Ok(queue);
        }
        drop(queue);
        let held = held_lanes();
        if held.is_empty() {
            return Ok(self.sleep_until_issued());
        }
        // Publishing before checking lets one of two callbacks that wait for each other see it.
        held.iter().for_each(|own| own.lock().blocked_on.push(self.clone()));
        let waited = self.check_not_behind_caller().map(|()| drop(self.sleep_until_issued()));
        held.iter().for_each(|own| own.lock().blocked_on.clear());
        waited.map(|()| self.lane.lock())
    }

    /// Fails if the point cannot be reached until the code that this thread is running returns.
    pub fn check_not_behind_caller(&self) -> Result<()> {
        let held = held_lanes();
        if !held.is_empty()
            && self.is_behind(|lane, _| held.iter().any(|own| Arc::ptr_eq(own, lane)))
        {
            return Err(error!(
                InvalidArgument,
                "a callback cannot wait for its own stream, or for work that is queued behind it"
            ));
        }
        Ok(())
    }

    fn sleep_until_issued(&self) -> MutexGuard<'_, Queue> {
        let mut queue = self.lane.lock();
        while queue.issued < self.seq {
            queue.wake_at = queue.wake_at.min(self.seq);
            queue = self.lane.issued_more.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
        queue
    }

    /// Whether the point waits, through any chain of lanes, for the thread that holds a lane which
    /// `is_sought` picks.
    pub(super) fn is_behind(&self, is_sought: impl Fn(&Arc<Lane>, &Queue) -> bool) -> bool {
        let (mut open, mut visited) = (vec![self.clone()], HashMap::new());
        while let Some(point) = open.pop() {
            let furthest = visited.entry(Arc::as_ptr(&point.lane)).or_insert(0);
            let queue = point.lane.lock();
            if point.seq <= queue.issued.max(*furthest) {
                continue;
            }
            if is_sought(&point.lane, &queue) {
                return true;
            }
            *furthest = point.seq;
            open.extend(queue.blocked_on.iter().cloned());
            for step in queue.backlog.iter().take_while(|step| step.ticket.seq <= point.seq) {
                if let Work::Wait { point, .. } = &step.work {
                    open.push(point.clone());
                }
            }
        }
        false
    }
}

impl Lane {
    /// Waits for everything submitted, and for what other libraries queued. Returns the fault.
    pub fn synchronize(self: &Arc<Self>) -> Result<()> {
        let queue = self.lock();
        let (booked, mut issued) = (queue.booked, queue.issued);
        drop(queue);
        if issued < booked {
            issued = self.at(booked).wait_until_issued()?.issued;
        }
        self.retire(issued, self.stream.synchronize());
        self.status()
    }
}
