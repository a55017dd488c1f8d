//! The scheduler under loom, which tries the interleavings and reorderings of the real code.
//!
//! A lost wake-up shows as a deadlock, and a missing ordering as a data race on a `Cell`.

use std::sync::Arc;

use loom::cell::UnsafeCell;
use loom::thread;

use super::batch::Step;
use super::engine::Engine;
use super::job::{Job, Task};
use super::kernel::{Code, Kernel, Locals};
use super::queue::Queue;
use super::slices::Body;
use super::urgency::Tally;
use crate::Priority;
use crate::backend::{Command, ForeignBlock, KernelLimits, Launch};

/// Stands for an element of device memory.
#[derive(Default)]
struct Cell(UnsafeCell<u32>);

// SAFETY: loom fails the test at any access that is not ordered after the last.
unsafe impl Sync for Cell {}

impl Cell {
    fn append(&self, digit: u32) -> u32 {
        // SAFETY: as above.
        let value = self.0.with_mut(|value| unsafe { &mut *value });
        *value = *value * 10 + digit;
        *value
    }
}

struct Rig {
    engine: Arc<Engine>,
    cells: Arc<[Cell; 2]>,
    /// Kernel `n` appends the digit `n + 1` to the first cell. The third also stops the workers.
    kernels: [Kernel; 3],
}

impl Rig {
    fn new(workers: usize) -> Self {
        let (engine, cells) = (Arc::new(Engine::new(workers)), Arc::<[Cell; 2]>::default());
        let kernels = [1, 2, 3].map(|digit| {
            let (engine, cells) = (engine.clone(), cells.clone());
            let append = move |_: &ForeignBlock<'_>| {
                cells[0].append(digit);
                if digit == 3 {
                    engine.stop();
                }
            };
            Kernel {
                code: Code::Foreign(Arc::new(append)),
                limits: KernelLimits::new(1, 0),
                static_shared_bytes: 0,
            }
        });
        Self { engine, cells, kernels }
    }

    fn queue(&self) -> Arc<Queue> {
        Queue::new(self.engine.clone(), Priority::Normal, 0)
    }

    fn launch(&self, queue: &Arc<Queue>, digit: usize) {
        let kernel = &self.kernels[digit - 1];
        let launch = Launch { kernel, grid: [1; 3], block: [1; 3], shared_bytes: 0, args: &[] };
        queue.push(|batch| batch.push(&Command::Launch(launch), 1));
    }

    /// Runs `caller` beside worker 0, and then stops that.
    fn beside_a_worker(&self, caller: impl FnOnce()) {
        let engine = self.engine.clone();
        let worker = thread::spawn(move || engine.serve(0));
        caller();
        self.engine.stop();
        worker.join().unwrap();
    }

    /// Queues 1 on one queue, and 2 and 3 behind it on another, which it returns.
    fn wait_across_queues(&self) -> Arc<Queue> {
        let (first, second) = (self.queue(), self.queue());
        // The wait comes first, so a lone worker that blocked on it would never finish.
        second.push(|batch| batch.push_step(Step::Wait(first.clone(), 1)));
        self.launch(&second, 2);
        self.launch(&second, 3);
        self.launch(&first, 1);
        second
    }
}

/// Each thread more multiplies the cases, so a test's own thread plays one of the parts.
fn explore(preemptions: usize, test: fn()) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound.get_or_insert(preemptions);
    model.check(test);
}

#[test]
fn a_push_wakes_a_worker_and_its_end_wakes_the_caller() {
    explore(2, || {
        let rig = Rig::new(1);
        let queue = rig.queue();
        rig.beside_a_worker(|| {
            rig.launch(&queue, 1);
            rig.launch(&queue, 2);
            queue.wait_for(2);
            assert_eq!(rig.cells[0].append(0), 120);
        });
    });
}

#[test]
fn sleepers_that_want_different_steps_all_wake() {
    explore(1, || {
        let rig = Rig::new(1);
        let (queue, cells) = (rig.queue(), rig.cells.clone());
        rig.launch(&queue, 1);
        rig.launch(&queue, 2);
        let other = queue.clone();
        let early = thread::spawn(move || other.wait_for(1));
        rig.beside_a_worker(|| {
            queue.wait_for(2);
            early.join().unwrap();
            assert_eq!(cells[0].append(0), 120);
        });
    });
}

#[test]
fn a_wait_parks_its_queue_and_frees_the_only_worker() {
    explore(2, || {
        let rig = Rig::new(1);
        rig.beside_a_worker(|| {
            rig.wait_across_queues().wait_for(3);
            assert_eq!(rig.cells[0].append(0), 1230);
        });
    });
}

#[test]
fn a_parked_queue_resumes_in_order_on_either_worker() {
    explore(2, || {
        let rig = Rig::new(2);
        rig.wait_across_queues();
        rig.beside_a_worker(|| rig.engine.serve(1));
        assert_eq!(rig.cells[0].append(0), 1230);
    });
}

/// Runs a job of two items for each digit, with a worker that may help.
fn share_jobs(digits: &[u32], expected: u32) {
    let rig = Rig::new(2);
    let cells = &rig.cells;
    rig.beside_a_worker(|| {
        rig.engine.as_caller(|owner| {
            for &digit in digits {
                owner.share(2, 1, &|items, _| {
                    cells[items].iter().all(|cell| cell.append(digit) > 0)
                });
            }
        });
        assert_eq!(cells.each_ref().map(|cell| cell.append(0)), [expected; 2]);
    });
}

#[test]
fn each_item_of_a_job_runs_once_before_its_owner_returns() {
    explore(2, || share_jobs(&[1], 10));
}

#[test]
fn a_late_helper_does_not_mix_two_jobs_up() {
    explore(1, || share_jobs(&[1, 2], 120));
}

#[test]
fn what_threads_give_up_reaches_the_owner_and_has_not_run() {
    explore(2, || {
        let shared = Arc::new((Job::default(), Tally::default()));
        let (other, priority) = (shared.clone(), Priority::Normal);
        let helper = thread::spawn(move || {
            other.0.help(priority, &mut Locals::default(), &other.1, || true);
        });
        let (cells, mut left) = (<[Cell; 4]>::default(), Vec::new());
        let body: Body<'_> = &|items, _| cells[items].iter().all(|cell| cell.append(1) > 0);
        // The first chunk has two items, and slices of one keep the clock out of the model.
        let task = Task { body, items: 0..4, max_slice: 1, threads: 1, priority };
        shared.0.run(&task, &mut Locals::default(), &shared.1, || (), || true, &mut left);
        left.into_iter().for_each(|items| _ = body(items, &mut Locals::default()));
        assert_eq!(cells.each_ref().map(|cell| cell.append(0)), [10; 4]);
        helper.join().unwrap();
    });
}
