//! Finds accesses to one place that nothing orders.
//!
//! Two accesses are ordered if one thread makes both, or if a barrier of their block lies between
//! them. Blocks run one at a time. So of all the earlier accesses of one kind, two are enough to
//! tell whether any is unordered with a later one: one from an earlier block, or else those of two
//! threads since the last barrier. What is kept therefore does not grow with the launch.

use crate::kernel::{MAX_BLOCK_THREADS, SiteId};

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
}

/// An earlier access.
pub struct Earlier {
    pub kind: Kind,
    pub block: usize,
    pub thread: usize,
    pub site: SiteId,
}

/// The block that runs, and the barriers that it has passed, in one number.
#[derive(Clone, Copy)]
pub struct Clock {
    now: u64,
    /// Those that the blocks' numbers leave free. No run gets to the 2^40th block.
    barrier_bits: u32,
}

impl Clock {
    pub fn new(blocks: usize) -> Self {
        Self { now: 0, barrier_bits: (blocks as u64 | 1).leading_zeros().max(24) }
    }

    pub fn start_block(&mut self, block: usize) {
        self.now = (block as u64) << self.barrier_bits;
    }

    pub fn pass_barrier(&mut self) {
        let barriers = (1 << self.barrier_bits) - 1;
        self.now = self.now & !barriers | self.now.wrapping_add(1) & barriers;
    }

    fn is_this_block(self, time: u64) -> bool {
        (time ^ self.now) >> self.barrier_bits == 0
    }
}

/// Up to two accesses of one time, by different threads. Each is its site and thread, plus one.
#[derive(Clone, Copy, Default)]
struct Sample {
    time: u64,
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
    fn get(&self, place: usize) -> Option<Sample> {
        let sample = self.0.get(place / PAGE)?.as_ref()?[place % PAGE];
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
        clock: Clock,
    ) -> Result<(), Earlier> {
        let is_per_block = self.is_per_block;
        let is_ordered = |sample: Sample| match clock.is_this_block(sample.time) {
            true => sample.time != clock.now,
            false => is_per_block,
        };
        let check = |samples: &Samples, kind| {
            let Some(sample) = samples.get(place).filter(|sample| !is_ordered(*sample)) else {
                return Ok(());
            };
            let is_another = |access: &u32| {
                *access != 0 && (sample.time != clock.now || thread_of(*access) != thread)
            };
            sample.accesses.into_iter().find(is_another).map_or(Ok(()), |access| {
                let (block, thread) =
                    ((sample.time >> clock.barrier_bits) as usize, thread_of(access));
                Err(Earlier {
                    kind,
                    block,
                    thread,
                    site: SiteId((access - 1) as usize / MAX_BLOCK_THREADS),
                })
            })
        };
        // First, because after an atomic a store of what an earlier one stored counts as a change.
        if kind != Kind::Atomic {
            check(&self.atomics, Kind::Atomic)?;
        }
        check(if kind == Kind::Repeat { &self.replaced } else { &self.stores }, Kind::Change)?;
        if kind != Kind::Read {
            check(&self.reads, Kind::Read)?;
        }

        let sample = match kind {
            Kind::Read => self.reads.get_mut(place),
            Kind::Atomic => self.atomics.get_mut(place),
            Kind::Change | Kind::Repeat => self.stores.get_mut(place),
        };
        let access = (site.0 * MAX_BLOCK_THREADS + thread + 1) as u32;
        let alone = Sample { time: clock.now, accesses: [access, 0] };
        if sample.accesses[0] != 0 && kind == Kind::Change {
            *self.replaced.get_mut(place) = std::mem::replace(sample, alone);
        } else if sample.accesses[0] == 0 || is_ordered(*sample) {
            *sample = alone;
        } else if sample.time == clock.now && thread_of(sample.accesses[0]) != thread {
            sample.accesses[1] = access;
        }
        Ok(())
    }
}
