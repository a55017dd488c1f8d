//! Waiting on the host for submissions to finish.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use super::backlog::Work;
use super::rail::{Locked, Point, Queue, Rail};
use super::retire::Outcome;
use crate::Result;
use crate::error::error;
use crate::sync::linger;

thread_local! {
    /// The rails that are held up by the user's code that this thread is running, outermost first.
    static HELD: RefCell<Vec<Arc<Rail>>> = const { RefCell::new(Vec::new()) };
}

/// Runs a user's code that holds `rail` up, so that its waits are checked for deadlock.
pub(super) fn holding<T>(rail: &Arc<Rail>, code: impl FnOnce() -> T) -> T {
    struct Release<'a>(&'a Rail);
    impl Drop for Release<'_> {
        fn drop(&mut self) {
            self.0.lock().in_callback_since = None;
            _ = HELD.try_with(|held| held.borrow_mut().pop());
        }
    }
    rail.lock().in_callback_since = Some(Instant::now());
    _ = HELD.try_with(|held| held.borrow_mut().push(rail.clone()));
    let _release = Release(rail);
    code()
}

/// Whether this thread holds up a rail. Only then can [`Point::wait`] fail.
pub fn is_in_callback() -> bool {
    !held_rails().is_empty()
}

pub(super) fn held_rails() -> Vec<Arc<Rail>> {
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
            self.rail.retire(seq, outcome);
        }
    }

    /// Waits as [`Point::wait_for_device`] does, and gives what there is to retire.
    pub(super) fn finish_on_device(&self) -> Option<(u64, Outcome)> {
        let (rail, mut queue) = (&self.rail, self.rail.lock());
        let (seq, issued) = (self.seq.min(queue.issued), queue.issued);
        if rail.retired() >= seq {
            return None;
        }
        let marker = rail.marker_after(&mut queue, seq);
        drop(queue);
        Some(match marker {
            Ok(marker) => (marker.seq, marker.event.synchronize().map(|()| marker.event.fault())),
            // Without an event, draining the stream is the one way left to know.
            Err(_) => (issued, rail.stream.synchronize()),
        })
    }

    /// Sees to it that a later wait for the point covers no work that is queued from now on.
    pub(super) fn mark(&self) {
        if let Some(mut queue) = self.rail.queue.try_lock()
            && (self.rail.retired() + 1..=queue.issued).contains(&self.seq)
        {
            // The wait records a marker itself if this one is missing.
            _ = self.rail.marker_after(&mut queue, self.seq);
        }
    }

    /// Retires what has finished, without blocking, and says whether the point is among it.
    pub fn poll(&self) -> bool {
        let rail = &self.rail;
        while !self.is_retired() {
            // The lock's holder may be inside a driver call that waits for room in its queue.
            let Some(mut queue) = rail.queue.try_lock() else { return false };
            let next = rail.retired() + 1;
            if next > queue.issued {
                break;
            }
            let Ok(marker) = rail.marker_after(&mut queue, next) else {
                let issued = queue.issued;
                drop(queue);
                rail.retire(issued, rail.stream.synchronize());
                continue;
            };
            drop(queue);
            match marker.event.is_done() {
                Ok(false) => break,
                reached => rail.retire(marker.seq, reached.map(|_| marker.event.fault())),
            }
        }
        self.is_retired()
    }

    pub(super) fn wait_until_issued(&self) -> Result<Locked<'_>> {
        let queue = self.rail.lock();
        if queue.issued >= self.seq {
            return Ok(queue);
        }
        drop(queue);
        let held = held_rails();
        if held.is_empty() {
            return Ok(self.sleep_until_issued());
        }
        // Publishing before checking lets one of two callbacks that wait for each other see it.
        held.iter().for_each(|own| own.lock().blocked_on.push(self.clone()));
        let waited = self.check_not_behind_caller().map(|()| drop(self.sleep_until_issued()));
        held.iter().for_each(|own| own.lock().blocked_on.clear());
        waited.map(|()| self.rail.lock())
    }

    /// Fails if the point cannot be reached until the code that this thread is running returns.
    pub fn check_not_behind_caller(&self) -> Result<()> {
        let held = held_rails();
        if !held.is_empty()
            && self.is_behind(|rail, _| held.iter().any(|own| Arc::ptr_eq(own, rail)))
        {
            return Err(error!(
                InvalidArgument,
                "a callback cannot wait for its own stream, or for work that is queued behind it"
            ));
        }
        Ok(())
    }

    fn sleep_until_issued(&self) -> Locked<'_> {
        let issued = linger(|| self.rail.queue.try_lock().filter(|queue| queue.issued >= self.seq));
        let mut queue = issued.unwrap_or_else(|| self.rail.lock());
        while queue.issued < self.seq {
            queue.wake_at = queue.wake_at.min(self.seq);
            queue = queue.wait(&self.rail.issued_more);
        }
        queue
    }

    /// Whether the point waits, through any chain of rails, for the thread that holds a rail which
    /// `is_sought` picks.
    pub(super) fn is_behind(&self, is_sought: impl Fn(&Arc<Rail>, &Queue) -> bool) -> bool {
        let (mut open, mut visited) = (vec![self.clone()], HashMap::new());
        while let Some(point) = open.pop() {
            let furthest = visited.entry(Arc::as_ptr(&point.rail)).or_insert(0);
            let queue = point.rail.lock();
            if point.seq <= queue.issued.max(*furthest) {
                continue;
            }
            if is_sought(&point.rail, &queue) {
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

impl Rail {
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
