//! A stream's steps, on their way from its caller to a worker.
//!
//! The caller appends to one batch while the worker runs the other, and they swap under a lock.
//! Exactly one party has a scheduled queue: the ready list, a worker, or a queue that it waits for.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::batch::{Batch, Step};
use super::engine::Engine;
use super::sync::{
    AtomicU64, CALLER_SPIN, Condvar, Mutex, Padded, WORKER_SPIN, fence, lock, pause_until,
    spin_until, wait,
};
use super::worker::{Bookmark, Worker};
use crate::Priority;
use crate::backend::Fault;

/// The steps that a queue runs before it makes way for one that has no worker. More is cheaper,
/// and less fair.
const STEPS_PER_TURN: usize = 8;

/// How long a worker that has caught up leaves the inbox alone, unless someone is waiting. Taking
/// steps one by one would cost the caller several cache misses for each. Longer starts work later.
const GATHER: Duration = Duration::from_micros(4);

pub struct Queue {
    engine: Arc<Engine>,
    pub priority: Priority,
    pub fault: OnceLock<Fault>,
    inbox: Padded<Mutex<Inbox>>,
    /// Steps ever pushed. It changes only with the inbox locked.
    pushed: Padded<AtomicU64>,
    /// The count that a thread last waited for. It is only a hint.
    wanted: Padded<AtomicU64>,
    /// Locked by the worker that has the queue. The next one waits only for it to return.
    running: Padded<Mutex<Running>>,
    /// Steps ever finished.
    finished: Padded<AtomicU64>,
    /// The least count that a sleeper or a parked queue waits for. It changes only with `parked`
    /// locked.
    wake_at: Padded<AtomicU64>,
    parked: Mutex<Vec<(u64, Arc<Queue>)>>,
    finished_more: Condvar,
}

struct Inbox {
    batch: Batch,
    is_scheduled: bool,
}

struct Running {
    batch: Batch,
    next: usize,
    /// Where that step goes on, if it has paused.
    bookmark: Option<Bookmark>,
    finished: u64,
}

impl Queue {
    /// A queue that holds `capacity` usual launches without allocating.
    pub fn new(engine: Arc<Engine>, priority: Priority, capacity: usize) -> Arc<Self> {
        let batch = || Batch::with_capacity(capacity);
        Arc::new(Self {
            engine,
            priority,
            fault: OnceLock::new(),
            inbox: Padded(Mutex::new(Inbox { batch: batch(), is_scheduled: false })),
            pushed: Padded::default(),
            wanted: Padded::default(),
            running: Padded(Mutex::new(Running {
                batch: batch(),
                next: 0,
                bookmark: None,
                finished: 0,
            })),
            finished: Padded::default(),
            wake_at: Padded(AtomicU64::new(u64::MAX)),
            parked: Mutex::new(Vec::with_capacity(4)),
            finished_more: Condvar::new(),
        })
    }

    /// Queues the one step that `add` appends.
    #[inline]
    pub fn push(self: &Arc<Self>, add: impl FnOnce(&mut Batch)) {
        let mut inbox = lock(&self.inbox);
        add(&mut inbox.batch);
        self.pushed.store(self.pushed.load(Relaxed) + 1, Relaxed);
        let was_scheduled = std::mem::replace(&mut inbox.is_scheduled, true);
        drop(inbox);
        if !was_scheduled {
            self.engine.schedule(self.clone());
        }
    }

    pub fn pushed(&self) -> u64 {
        self.pushed.load(Relaxed)
    }

    pub fn has_finished(&self, count: u64) -> bool {
        self.finished.load(Acquire) >= count
    }

    /// Blocks a caller until `count` steps have finished.
    pub fn wait_for(&self, count: u64) {
        self.wanted.store(count, Relaxed);
        if spin_until(CALLER_SPIN, || self.has_finished(count)) {
            return;
        }
        let mut parked = lock(&self.parked);
        while !self.watch(count) {
            parked = wait(&self.finished_more, parked);
        }
    }

    /// Asks for a wake-up at `count`, and says whether it is reached already. `parked` is locked.
    fn watch(&self, count: u64) -> bool {
        self.wake_at.store(self.wake_at.load(Relaxed).min(count), Relaxed);
        fence(SeqCst);
        self.has_finished(count)
    }

    /// Takes `waiter` until `count` steps have finished, unless they have.
    fn park(&self, count: u64, waiter: &Arc<Queue>) -> bool {
        let mut parked = lock(&self.parked);
        let must_wait = !self.watch(count);
        self.wanted.store(count, Relaxed);
        if must_wait {
            parked.push((count, waiter.clone()));
        }
        must_wait
    }

    #[inline]
    fn set_finished(&self, count: u64) {
        self.finished.store(count, Release);
        fence(SeqCst);
        if self.wake_at.load(Relaxed) > count {
            return;
        }
        let mut parked = lock(&self.parked);
        for (_, waiter) in parked.extract_if(.., |(wanted, _)| *wanted <= count) {
            waiter.engine.clone().schedule(waiter);
        }
        // Sleepers that want more ask again.
        let next = parked.iter().map(|(wanted, _)| *wanted).min();
        self.wake_at.store(next.unwrap_or(u64::MAX), Relaxed);
        drop(parked);
        self.finished_more.notify_all();
    }

    /// Runs steps until there are none, one must wait, or another queue should have a turn.
    pub fn run(self: Arc<Self>, worker: &mut Worker<'_>) {
        let mut running = lock(&self.running);
        for turn in 0usize.. {
            if running.next == running.batch.len() && !self.refill(&mut running) {
                return;
            }
            let waiting = self.engine.most_urgent_ready();
            let has_paused = turn > 0 && running.bookmark.is_some();
            if has_paused
                || waiting > Some(self.priority)
                || (turn >= STEPS_PER_TURN && waiting.is_some())
            {
                drop(running);
                return self.engine.schedule(self.clone());
            }
            let Running { batch, next, bookmark, finished } = &mut *running;
            if let Step::Wait(other, count) = batch.step(*next)
                && !other.has_finished(*count)
                && other.park(*count, &self)
            {
                return;
            }
            // SAFETY: the batch is sealed, and the stream's contract keeps what its steps use valid
            // and unshared until they are counted as finished.
            worker.resume(bookmark, |worker| unsafe {
                batch.run_step(*next, 0, &self.fault, worker)
            });
            if bookmark.is_none() {
                (*next, *finished) = (*next + 1, *finished + 1);
                self.set_finished(*finished);
            }
        }
    }

    /// Swaps in the steps pushed since. With none, the queue is no longer scheduled.
    fn refill(&self, running: &mut Running) -> bool {
        running.batch.clear();
        running.next = 0;
        // Staying with the queue spares its next step the trip through the ready list.
        let passes =
            |count: &AtomicU64| count.load(Relaxed) > running.finished || self.engine.has_work();
        if !pause_until(GATHER, || passes(&self.wanted)) {
            spin_until(WORKER_SPIN, || passes(&self.pushed));
        }
        let mut inbox = lock(&self.inbox);
        inbox.is_scheduled = inbox.batch.len() > 0;
        std::mem::swap(&mut inbox.batch, &mut running.batch);
        drop(inbox);
        running.batch.seal();
        running.batch.len() > 0
    }
}
