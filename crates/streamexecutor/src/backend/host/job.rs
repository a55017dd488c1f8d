//! Sharing a range of work between threads.

use std::ops::Range;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};

use super::kernel::Locals;
use super::slices::{Body, End, Slices};
use super::sync::{AtomicPtr, AtomicUsize, Condvar, Mutex, WORKER_SPIN, lock, spin_until, wait};
use super::urgency::Tally;
use crate::Priority;

/// Helpers may join.
const OPEN: usize = 1;
/// The owner is asleep until the last helper leaves.
const ASLEEP: usize = 2;
/// A thread has given items up. This spares the owner the lock.
const GIVEN_UP: usize = 4;
/// Two bits have the task's priority, for helpers to choose by before they may read the task.
const PRIORITY: usize = 8;
/// The rest of the state counts helpers.
const HELPER: usize = 32;

/// The smallest chunk is this fraction of one thread's share. Smaller evens out the end, and
/// costs more trips to the shared counter.
const FINEST_SHARE: usize = 32;

/// What helpers read from the owner's stack.
pub struct Task<'a> {
    pub body: Body<'a>,
    pub items: Range<usize>,
    pub max_slice: usize,
    pub threads: usize,
    pub priority: Priority,
}

/// The place where one thread at a time offers work to the others.
#[derive(Default)]
pub struct Job {
    state: AtomicUsize,
    next: AtomicUsize,
    task: AtomicPtr<()>,
    /// Items that threads took and then left for other work. The owner sleeps on this lock too.
    given_up: Mutex<Vec<Range<usize>>>,
    helpers_left: Condvar,
}

impl Job {
    /// Runs a task, with any helpers that come, and adds the items that were given up to `left`.
    ///
    /// `announce` is called once helpers can come, and `open_jobs` counts the job for as long as
    /// they can. The owner heeds `leave` only when it has no helper to go in its place.
    pub fn run(
        &self,
        task: &Task<'_>,
        locals: &mut Locals,
        open_jobs: &Tally,
        announce: impl FnOnce(),
        mut leave: impl FnMut() -> bool,
        left: &mut Vec<Range<usize>>,
    ) {
        self.task.store(std::ptr::from_ref(task).cast_mut().cast(), Relaxed);
        self.next.store(task.items.start, Relaxed);
        open_jobs.add(task.priority);
        self.state.store(OPEN | (PRIORITY * task.priority as usize), Release);
        announce();
        if !self.work(task, locals, || leave() && self.state.load(Relaxed) < HELPER) {
            self.give_up(self.next.swap(task.items.end, Relaxed)..task.items.end);
        }
        self.close(task, open_jobs);
        if !spin_until(WORKER_SPIN, || self.state.load(Acquire) < HELPER) {
            let mut bed = lock(&self.given_up);
            while self.state.fetch_or(ASLEEP, AcqRel) >= HELPER {
                bed = wait(&self.helpers_left, bed);
            }
        }
        if self.state.load(Relaxed) & GIVEN_UP != 0 {
            left.append(&mut lock(&self.given_up));
        }
    }

    /// Works on the task, if it is open and has `priority`, until it ends or `leave` is true. Says
    /// whether it was.
    pub fn help(
        &self,
        priority: Priority,
        locals: &mut Locals,
        open_jobs: &Tally,
        leave: impl Fn() -> bool,
    ) -> bool {
        let suits = |state| state & OPEN != 0 && state % HELPER / PRIORITY == priority as usize;
        let join = |state| suits(state).then_some(state + HELPER);
        if self.state.fetch_update(Acquire, Relaxed, join).is_err() {
            return false;
        }
        // SAFETY: the task was stored before the job opened, and `run` does not return, ending the
        // borrow, while this helper is counted.
        let task = unsafe { &*self.task.load(Relaxed).cast::<Task<'_>>() };
        if self.work(task, locals, leave) {
            self.close(task, open_jobs);
        }
        let state = self.state.fetch_sub(HELPER, Release);
        if state / HELPER == 1 && state & ASLEEP != 0 {
            drop(lock(&self.given_up));
            self.helpers_left.notify_one();
        }
        true
    }

    /// Takes chunks that shrink towards the end, and says whether it stayed until none was left.
    fn work(&self, task: &Task<'_>, locals: &mut Locals, mut leave: impl FnMut() -> bool) -> bool {
        let (end, threads) = (task.items.end, task.threads);
        let finest = (task.items.len() / (threads * FINEST_SHARE)).max(1);
        let end_from = |start: usize| {
            let left = end - start;
            start + (left / (2 * threads)).max(finest).min(left)
        };
        let take = |start| (start < end).then(|| end_from(start));
        let mut slices = Slices::new(task.body, task.max_slice);
        while let Ok(start) = self.next.fetch_update(Relaxed, Relaxed, take) {
            match slices.run(start..end_from(start), locals, &mut leave) {
                End::Finished => {}
                End::Stopped => self.next.store(end, Relaxed),
                End::Left(rest) => {
                    self.give_up(rest);
                    return false;
                }
            }
        }
        true
    }

    fn give_up(&self, items: Range<usize>) {
        if !items.is_empty() {
            lock(&self.given_up).push(items);
            self.state.fetch_or(GIVEN_UP, Relaxed);
        }
    }

    fn close(&self, task: &Task<'_>, open_jobs: &Tally) {
        if self.state.fetch_and(!OPEN, AcqRel) & OPEN != 0 {
            open_jobs.remove(task.priority);
        }
    }
}
