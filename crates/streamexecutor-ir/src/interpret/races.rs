//! Finds accesses to one place that nothing orders.
//!
//! Blocks run one at a time. So of all the earlier accesses of one kind, two are enough to tell
//! whether any is unordered with a later one: one from an earlier block, or else those of two warps,
//! or else of two threads. What is kept therefore does not grow with the launch. Fences can order
//! those two and not a third, whose race is then missed.

use super::fences::Time;
use super::order::Order;
use crate::kernel::{MAX_BLOCK_THREADS, SiteId, WARP};

/// The places that get room together, when the first of them is touched.
const PAGE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    /// One that leaves other bits than were there.
    Change,
    /// One that leaves the same bits. It does not race with the stores that put them there.
    Repeat,
    Atomic,
    AtomicRead,
}

/// An earlier access.
pub struct Earlier {
    pub kind: Kind,
    pub block: usize,
    pub thread: usize,
    pub site: SiteId,
}

/// Up to two accesses that nothing orders. Each is its site and thread, plus one, or else zero.
#[derive(Clone, Copy, Default)]
struct Sample {
    times: [Time; 2],
    accesses: [u32; 2],
}

fn thread_of(access: u32) -> usize {
    (access - 1) as usize % MAX_BLOCK_THREADS
}

/// A [`Sample`] for each place.
#[derive(Default)]
struct Samples(Vec<Option<Box<[Sample; PAGE]>>>);

impl Samples {
    #[inline]
    fn get(&self, place: usize) -> Option<&Sample> {
        let sample = &self.0.get(place / PAGE)?.as_ref()?[place % PAGE];
        (sample.accesses[0] != 0).then_some(sample)
    }

    #[inline]
    fn get_mut(&mut self, place: usize) -> &mut Sample {
        if self.0.len() <= place / PAGE {
            self.0.resize(place / PAGE + 1, None);
        }
        &mut self.0[place / PAGE].get_or_insert_with(|| Box::new([Sample::default(); PAGE]))
            [place % PAGE]
    }
}

/// The accesses to one memory, in one launch.
#[derive(Default)]
pub struct History {
    /// Whether each block has a memory of its own.
    is_per_block: bool,
    reads: Samples,
    /// The stores of the bits that are there now.
    stores: Samples,
    /// The last stores of other bits.
    replaced: Samples,
    atomics: Samples,
    atomic_reads: Samples,
}

impl History {
    pub fn new(is_per_block: bool) -> Self {
        Self { is_per_block, ..Self::default() }
    }

    /// Notes an access, unless it races with an earlier one.
    #[inline]
    pub fn note(
        &mut self,
        place: usize,
        kind: Kind,
        thread: usize,
        site: SiteId,
        order: &mut Order,
    ) -> Result<(), Earlier> {
        let (is_per_block, now) = (self.is_per_block, order.now);
        let is_open = |order: &mut Order, sample: &Sample, slot: usize| {
            let (time, access) = (sample.times[slot], sample.accesses[slot]);
            let is_elsewhere = is_per_block && order.block_of(time) != order.block_of(now);
            access != 0 && !is_elsewhere && !order.precedes(time, thread_of(access), thread)
        };
        let mut check = |samples: &Samples, kind| {
            let Some(sample) = samples.get(place) else { return Ok(()) };
            let Some(slot) = (0..2).find(|slot| is_open(order, sample, *slot)) else {
                return Ok(());
            };
            let (block, access) = (order.block_of(sample.times[slot]), sample.accesses[slot]);
            let site = SiteId((access - 1) as usize / MAX_BLOCK_THREADS);
            Err(Earlier { kind, block, thread: thread_of(access), site })
        };
        // First, because after an atomic a store of what an earlier one stored counts as a change.
        if !matches!(kind, Kind::Atomic | Kind::AtomicRead) {
            check(&self.atomics, Kind::Atomic)?;
        }
        check(if kind == Kind::Repeat { &self.replaced } else { &self.stores }, Kind::Change)?;
        if !matches!(kind, Kind::Read | Kind::AtomicRead) {
            check(&self.reads, Kind::Read)?;
        }
        if matches!(kind, Kind::Change | Kind::Repeat) {
            check(&self.atomic_reads, Kind::AtomicRead)?;
        }

        let sample = match kind {
            Kind::Read => self.reads.get_mut(place),
            Kind::Atomic => self.atomics.get_mut(place),
            Kind::AtomicRead => self.atomic_reads.get_mut(place),
            Kind::Change | Kind::Repeat => self.stores.get_mut(place),
        };
        let access = (site.0 * MAX_BLOCK_THREADS + thread + 1) as u32;
        let alone = Sample { times: [now; 2], accesses: [access, 0] };
        if sample.accesses[0] != 0 && kind == Kind::Change {
            *self.replaced.get_mut(place) = std::mem::replace(sample, alone);
            return Ok(());
        }
        // This access stands for those that come before it.
        let kept = match [0, 1].map(|slot| is_open(order, sample, slot)) {
            [false, false] => {
                *sample = alone;
                return Ok(());
            }
            [true, true]
                if sample.times[0] >= order.barrier
                    && thread_of(sample.accesses[0]) / WARP == thread / WARP =>
            {
                1
            }
            [first, _] => usize::from(!first),
        };
        *sample =
            Sample { times: [sample.times[kept], now], accesses: [sample.accesses[kept], access] };
        Ok(())
    }
}
