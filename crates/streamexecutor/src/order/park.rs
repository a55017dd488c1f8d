//! Library jobs that wait for a point without keeping a thread each.
//!
//! A few wait in the driver, which wakes them soonest. The rest are put aside, and one thread polls
//! for them all.

use std::collections::BTreeMap;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::crew::{self, Job, SHIFT};
use super::rail::Point;
use crate::sync::{lock, spawn};

/// The jobs that may wait in a driver at once. The rest of a shift is left for callbacks.
const MAX_BLOCKED: usize = SHIFT / 2;

/// The pause between two polls of a point is an eighth of its wait so far, within these bounds.
const PAUSES: [Duration; 2] = [Duration::from_micros(100), Duration::from_millis(20)];

struct Parked {
    point: Point,
    since: Instant,
    resume: Job,
}

struct Park {
    blocked: usize,
    /// By the time of the next poll, then by a number that tells them apart.
    polled: BTreeMap<(Instant, u64), Parked>,
    last_key: u64,
    has_poller: bool,
}

static PARK: Mutex<Park> =
    Mutex::new(Park { blocked: 0, polled: BTreeMap::new(), last_key: 0, has_poller: false });
static PARKED: Condvar = Condvar::new();

impl Point {
    /// Runs a job on a library thread once the point has retired.
    pub(super) fn then(self, job: impl FnOnce() + Send + 'static) {
        crew::run(Box::new(move || self.run_when_retired(Box::new(job))));
    }

    fn run_when_retired(self, job: Job) {
        if self.is_retired() {
            job();
        } else if let Some(resume) = self.clone().reach(move || self.run_when_retired(job)) {
            resume();
        }
    }

    /// Gives `resume` back if the point has retired, perhaps after a wait for the device. Otherwise
    /// the caller must return, and `resume` is run once it is worth asking again.
    pub(super) fn reach<F: FnOnce() + Send + 'static>(&self, resume: F) -> Option<F> {
        if self.is_retired() {
            return Some(resume);
        }
        let mut queue = self.rail.lock();
        if queue.issued < self.seq {
            queue.wake_at = queue.wake_at.min(self.seq);
            queue.parked.entry(self.seq).or_default().push(Box::new(resume));
            return None;
        }
        drop(queue);
        if lock(&PARK).blocked >= MAX_BLOCKED && self.poll() {
            return Some(resume);
        }
        let mut park = lock(&PARK);
        if park.blocked >= MAX_BLOCKED && (park.has_poller || spawn(poll).is_ok()) {
            park.has_poller = true;
            park.add(Parked {
                point: self.clone(),
                since: Instant::now(),
                resume: Box::new(resume),
            });
            PARKED.notify_one();
            return None;
        }
        park.blocked += 1;
        drop(park);
        self.wait_for_device();
        lock(&PARK).blocked -= 1;
        Some(resume)
    }
}

impl Park {
    fn add(&mut self, parked: Parked) {
        let pause = (parked.since.elapsed() / 8).clamp(PAUSES[0], PAUSES[1]);
        self.last_key += 1;
        self.polled.insert((Instant::now() + pause, self.last_key), parked);
    }
}

fn poll() {
    let mut park = lock(&PARK);
    while let Some(first) = park.polled.first_entry() {
        let pause = first.key().0.saturating_duration_since(Instant::now());
        if !pause.is_zero() {
            park = PARKED.wait_timeout(park, pause).unwrap_or_else(PoisonError::into_inner).0;
            continue;
        }
        let parked = first.remove();
        drop(park);
        if parked.point.poll() {
            let Parked { point, resume, .. } = parked;
            drop(point);
            crew::run(resume);
        } else {
            lock(&PARK).add(parked);
        }
        park = lock(&PARK);
    }
    park.has_poller = false;
}
