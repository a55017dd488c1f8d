//! The worker threads' loop, and how they sleep and wake.
//!
//! A thread that makes work publishes it, fences, and looks for sleepers. A worker counts itself
//! asleep, fences, and looks for work. One of the two sees the other.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::job::{Job, Task};
use super::kernel::Locals;
use super::queue::Queue;
use super::sync::{
    AtomicBool, AtomicUsize, Condvar, Mutex, Padded, WORKER_SPIN, back_off, fence, lock,
    spin_until, wait,
};
use super::urgency::{Tally, Urgency};
use super::worker::Worker;
use crate::Priority;

pub struct Engine {
    /// One for each worker, and a last one for a caller that copies on its own thread.
    jobs: Vec<Padded<Job>>,
    caller_job: Mutex<()>,
    signals: Padded<Signals>,
    /// Queues with work and no worker, most urgent first.
    ready: Mutex<VecDeque<Arc<Queue>>>,
    /// Sleepers that no wake-up has been given for. It changes only with `wake_ups` locked.
    asleep: Padded<AtomicUsize>,
    wake_ups: Mutex<usize>,
    woken: Condvar,
}

/// What idle workers poll.
#[derive(Default)]
struct Signals {
    /// That of the first ready queue.
    ready: Urgency,
    open_jobs: Tally,
    /// Where to look first for an open job.
    last_job: AtomicUsize,
    stopping: AtomicBool,
}

impl Engine {
    pub fn new(threads: usize) -> Self {
        Self {
            jobs: (0..=threads).map(|_| Padded::default()).collect(),
            caller_job: Mutex::default(),
            signals: Padded::default(),
            ready: Mutex::new(VecDeque::with_capacity(16)),
            asleep: Padded::default(),
            wake_ups: Mutex::default(),
            woken: Condvar::new(),
        }
    }

    pub fn threads(&self) -> usize {
        self.jobs.len() - 1
    }

    /// The life of worker `index`.
    pub fn serve(&self, index: usize) {
        let mut worker = Worker::new(self, Some(index));
        loop {
            if let Some(queue) = self.take_ready() {
                worker.take_up(queue.priority);
                queue.run(&mut worker);
            } else if let Some(priority) = self.signals.open_jobs.most_urgent() {
                self.help(priority, &mut worker.locals);
            } else if self.signals.stopping.load(Relaxed) {
                return;
            } else if !spin_until(WORKER_SPIN, || self.has_work()) {
                self.sleep();
            }
        }
    }

    /// Lets the workers end. Every queue is empty.
    pub fn stop(&self) {
        self.signals.stopping.store(true, Relaxed);
        self.wake(self.threads());
    }

    /// Lets the calling thread run copies, which need no deep stack, with the workers' help.
    pub fn as_caller(&self, run: impl FnOnce(&mut Worker<'_>)) {
        let claim = self.caller_job.try_lock().ok();
        let job = claim.as_ref().map(|_| self.threads());
        run(&mut Worker::new(self, job));
    }

    /// Gives a queue that has work to the next free worker.
    pub fn schedule(&self, queue: Arc<Queue>) {
        let mut ready = lock(&self.ready);
        let place = ready.partition_point(|other| other.priority >= queue.priority);
        ready.insert(place, queue);
        self.signals.ready.set(ready.front().map(|first| first.priority));
        drop(ready);
        self.wake(1);
    }

    fn take_ready(&self) -> Option<Arc<Queue>> {
        if !self.has_ready_queue() {
            return None;
        }
        let mut ready = lock(&self.ready);
        let queue = ready.pop_front();
        self.signals.ready.set(ready.front().map(|first| first.priority));
        queue
    }

    /// The highest priority among the queues that have work and no worker.
    #[inline]
    pub fn most_urgent_ready(&self) -> Option<Priority> {
        self.signals.ready.get()
    }

    #[inline]
    pub fn has_ready_queue(&self) -> bool {
        self.most_urgent_ready().is_some()
    }

    #[inline]
    pub fn has_work(&self) -> bool {
        self.has_ready_queue()
            || self.signals.open_jobs.most_urgent().is_some()
            || self.signals.stopping.load(Relaxed)
    }

    /// Offers a task to the other workers as job `index`. See [`Job::run`].
    pub fn run_job(
        &self,
        index: usize,
        task: &Task<'_>,
        locals: &mut Locals,
        leave: impl FnMut() -> bool,
        left: &mut Vec<Range<usize>>,
    ) {
        self.signals.last_job.store(index, Relaxed);
        let announce = || self.wake(task.threads - 1);
        self.jobs[index].run(task, locals, &self.signals.open_jobs, announce, leave, left);
    }

    /// Helps with one job, but leaves it for a more urgent one, or a queue that has no worker at all.
    fn help(&self, priority: Priority, locals: &mut Locals) {
        let Signals { open_jobs, last_job, .. } = &*self.signals;
        let (before, from_last) = self.jobs.split_at(last_job.load(Relaxed));
        let leave = || self.has_ready_queue() || open_jobs.most_urgent() > Some(priority);
        let help = |job: &Padded<Job>| job.help(priority, locals, open_jobs, leave);
        if !from_last.iter().chain(before).any(help) {
            back_off();
        }
    }

    fn sleep(&self) {
        let mut wake_ups = lock(&self.wake_ups);
        self.asleep.fetch_add(1, Relaxed);
        fence(SeqCst);
        if self.has_work() {
            self.asleep.fetch_sub(1, Relaxed);
            return;
        }
        while *wake_ups == 0 {
            wake_ups = wait(&self.woken, wake_ups);
        }
        *wake_ups -= 1;
    }

    #[inline]
    fn wake(&self, wanted: usize) {
        fence(SeqCst);
        if self.asleep.load(Relaxed) == 0 {
            return;
        }
        let mut wake_ups = lock(&self.wake_ups);
        let asleep = self.asleep.load(Relaxed);
        let count = wanted.min(asleep);
        self.asleep.store(asleep - count, Relaxed);
        *wake_ups += count;
        drop(wake_ups);
        if count == asleep {
            self.woken.notify_all();
        } else {
            (0..count).for_each(|_| self.woken.notify_one());
        }
    }
}
