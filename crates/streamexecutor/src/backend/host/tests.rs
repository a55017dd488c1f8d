//! Making way. Waiting is counted in the long grids' blocks, so a busy machine changes nothing.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::thread;
use std::time::Duration;

use super::batch::{Batch, Step};
use super::engine::Engine;
use super::kernel::{Code, Kernel};
use super::queue::Queue;
use crate::Priority::{self, High, Low, Normal};
use crate::backend::{Command, ForeignBlock, KernelLimits, Launch};

const BLOCKS: usize = 8000;

/// Far fewer blocks than a first chunk has.
const TOO_MANY: usize = 200;

fn kernel(run: impl Fn(usize) + Send + Sync + 'static) -> Kernel {
    let run = move |block: &ForeignBlock<'_>| run(block.block_idx[0]);
    Kernel {
        code: Code::Foreign(Arc::new(run)),
        limits: KernelLimits::new(1, 0),
        static_shared_bytes: 0,
    }
}

fn launch(kernel: &Kernel, blocks: usize) -> Command<'_> {
    Command::Launch(Launch {
        kernel,
        grid: [blocks, 1, 1],
        block: [1; 3],
        shared_bytes: 0,
        args: &[],
    })
}

fn with_workers(threads: usize, test: impl FnOnce(&Arc<Engine>)) {
    let engine = Arc::new(Engine::new(threads));
    for index in 0..threads {
        let engine = engine.clone();
        thread::spawn(move || engine.serve(index));
    }
    test(&engine);
    engine.stop();
}

fn start(engine: &Arc<Engine>, priority: Priority, add: impl FnOnce(&mut Batch)) -> Arc<Queue> {
    let queue = Queue::new(engine.clone(), priority, 0);
    queue.push(add);
    queue
}

/// Blocks that are slow until the short work has run, or has clearly been passed over.
#[derive(Default)]
struct Race {
    started: AtomicUsize,
    short_is_queued: AtomicBool,
    short_has_run: AtomicBool,
    ahead_of_short: AtomicUsize,
}

impl Race {
    fn long_block(&self) {
        self.started.fetch_add(1, SeqCst);
        let waited = usize::from(self.short_is_queued.load(SeqCst));
        if !self.short_has_run.load(SeqCst)
            && self.ahead_of_short.fetch_add(waited, SeqCst) < TOO_MANY
        {
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// Queues the short work once the long work is under way, and waits for it.
    fn join(&self, engine: &Arc<Engine>, priority: Priority, short: &Command<'_>) {
        while self.started.load(SeqCst) < 12 {
            thread::sleep(Duration::from_millis(1));
        }
        let queue = start(engine, priority, |batch| batch.push(short, 1));
        self.short_is_queued.store(true, SeqCst);
        queue.wait_for(1);
    }
}

/// Runs a one-block kernel against `streams` that each launch one grid, or replay several.
fn race(threads: usize, streams: usize, grids: &[usize], [long, short]: [Priority; 2]) {
    let race = Arc::new(Race::default());
    let counts: Vec<Arc<[AtomicUsize]>> =
        (0..streams).map(|_| (0..grids[0]).map(|_| 0.into()).collect()).collect();
    let kernel_of = |counts: &Arc<[AtomicUsize]>, place: usize| {
        let (race, counts) = (race.clone(), counts.clone());
        kernel(move |block| {
            race.long_block();
            // The grid before has finished, and this block has not run yet.
            assert!(
                counts[0].load(SeqCst) >= place && counts[counts.len() - 1].load(SeqCst) >= place
            );
            assert_eq!(counts[block].fetch_add(1, SeqCst), place);
        })
    };
    let kernels: Vec<Vec<_>> =
        counts.iter().map(|own| (0..grids.len()).map(|i| kernel_of(own, i)).collect()).collect();
    let record = |kernels: &Vec<Kernel>| {
        let mut graph = Batch::default();
        kernels.iter().zip(grids).for_each(|(kernel, &len)| graph.push(&launch(kernel, len), 0));
        graph.seal();
        graph
    };
    let graphs: Vec<_> = kernels.iter().map(record).collect();
    let finish = race.clone();
    let finish = kernel(move |_| finish.short_has_run.store(true, SeqCst));
    with_workers(threads, |engine| {
        let add = |graph: &Batch, kernels: &[Kernel], batch: &mut Batch| match kernels {
            [only] => batch.push(&launch(only, grids[0]), 1),
            _ => batch.push_step(Step::Replay { graph, first_tag: 1 }),
        };
        let queues: Vec<_> = (graphs.iter().zip(&kernels))
            .map(|(graph, kernels)| start(engine, long, |batch| add(graph, kernels, batch)))
            .collect();
        race.join(engine, short, &launch(&finish, 1));
        queues.iter().for_each(|queue| queue.wait_for(1));
        assert!(queues.iter().all(|queue| queue.fault.get().is_none()));
    });
    let case = format!("{threads} workers, {streams} streams, {long:?} against {short:?}");
    assert!(race.ahead_of_short.load(SeqCst) < TOO_MANY, "{case}");
    assert!(counts.iter().flat_map(|own| &**own).all(|n| n.load(SeqCst) == grids.len()), "{case}");
}

fn race_every_way(grids: &[usize]) {
    for (threads, streams) in [(1, 1), (2, 1), (2, 2), (2, 3), (4, 2)] {
        for priorities in [[Low, High], [Normal, Normal]] {
            race(threads, streams, grids, priorities);
        }
    }
}

#[test]
fn long_grids_make_way_and_still_run_each_block_once() {
    race_every_way(&[BLOCKS]);
}

#[test]
fn a_replay_goes_on_inside_the_grid_that_made_way() {
    race_every_way(&[BLOCKS; 3]);
}

#[test]
fn a_replay_of_many_small_kernels_makes_way_between_them() {
    race_every_way(&[1; 1000]);
}

#[test]
fn helpers_move_to_a_more_urgent_grid() {
    let (race, arrived) = (Arc::new(Race::default()), AtomicUsize::new(0));
    let (long, short) = (race.clone(), race.clone());
    let long = kernel(move |_| long.long_block());
    // Its blocks wait until three are running at once, which takes all three helpers.
    let short = kernel(move |_| {
        arrived.fetch_add(1, SeqCst);
        while arrived.load(SeqCst) < 3 && short.started.load(SeqCst) < BLOCKS {
            thread::sleep(Duration::from_millis(1));
        }
        short.short_has_run.store(true, SeqCst);
    });
    with_workers(4, |engine| {
        let queue = start(engine, Low, |batch| batch.push(&launch(&long, BLOCKS), 1));
        race.join(engine, High, &launch(&short, 3));
        queue.wait_for(1);
    });
    assert!(race.ahead_of_short.load(SeqCst) < TOO_MANY);
    assert_eq!(race.started.load(SeqCst), BLOCKS);
}
