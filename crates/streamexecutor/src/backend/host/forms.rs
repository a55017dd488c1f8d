//! Choosing between a kernel's gangs and its single threads, by timing both.
//!
//! Which is faster depends on the data, such as the lengths of a sparse matrix's rows, and on how
//! fast the processor gathers. Both give the same results.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Instant;

use crate::codegen::{Failure, HostCode, HostEntry, HostLaunch, most_merged};

/// The first calls are all trials.
const FIRST_TRIALS: u32 = 8;

/// After them, each form is tried once in so many calls, times how much slower one is. Fewer follows
/// a change of data sooner, and runs the slower form more often.
const PERIOD: u32 = 32;

/// The most threads in a trial, unless a block has more.
const TRIAL_THREADS: usize = 2048;

/// A launch of fewer blocks makes no trial of single threads, unless a block is as quick as this:
/// one slow block could hold the whole launch up.
const MANY_BLOCKS: usize = 256;
const QUICK_NANOS: f32 = 200_000.0;

pub struct Forms {
    code: HostCode,
    calls: AtomicU32,
    /// The bits of each form's recent nanoseconds for a thread. Updates may be lost.
    costs: [AtomicU32; 2],
}

impl Forms {
    pub fn new(code: HostCode) -> Self {
        Self { code, calls: AtomicU32::new(0), costs: Default::default() }
    }

    /// How many threads side by side there are to make gangs of.
    pub fn width(&self, launch: &HostLaunch<'_>) -> usize {
        launch.block[0] * most_merged(launch.block, self.code.merged_width).min(launch.grid[0])
    }

    /// Has `run` run the blocks in order, each with one of the entries.
    #[inline]
    pub fn run(
        &self,
        mut blocks: Range<usize>,
        threads: usize,
        blocks_in_grid: usize,
        mut run: impl FnMut(HostEntry, Range<usize>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let HostCode { gangs, single: Some(single), .. } = self.code else {
            return run(self.code.gangs, blocks);
        };
        let call = self.calls.fetch_add(1, Relaxed);
        let (gangs_cost, single_cost) = (self.cost(0), self.cost(1));
        let lead = (gangs_cost / single_cost).max(single_cost / gangs_cost);
        let period = PERIOD * if lead.is_finite() { (lead as u32).clamp(1, 32) } else { 1 };
        let is_affordable = call.is_multiple_of(2)
            || blocks_in_grid >= MANY_BLOCKS
            || gangs_cost > 0.0 && gangs_cost * (threads as f32) < QUICK_NANOS;
        if (call < FIRST_TRIALS || call % period < 2) && is_affordable {
            let (form, count) =
                (call as usize % 2, TRIAL_THREADS.div_ceil(threads).min(blocks.len()));
            let start = Instant::now();
            run([gangs, single][form], blocks.start..blocks.start + count)?;
            self.record(form, start.elapsed().as_nanos() as f32 / (count * threads) as f32);
            blocks.start += count;
        }
        if blocks.is_empty() {
            return Ok(());
        }
        run(if self.prefers_single() { single } else { gangs }, blocks)
    }

    fn cost(&self, form: usize) -> f32 {
        f32::from_bits(self.costs[form].load(Relaxed))
    }

    fn prefers_single(&self) -> bool {
        self.cost(1) > 0.0 && self.cost(1) < self.cost(0)
    }

    /// A trial may be held up by anything, but nothing hurries it. So a cost rises slowly.
    fn record(&self, form: usize, new: f32) {
        let cost = match self.cost(form) {
            0.0 => new,
            old if new < old => old + (new - old) * 0.75,
            old => old + (new.min(2.0 * old) - old) * 0.25,
        };
        self.costs[form].store(cost.to_bits(), Relaxed);
    }
}
