//! The cache of blocks behind every device allocation.
//!
//! Blocks are reused whole and never split: OpenCL leaves it undefined when two queues write one
//! buffer, and a raw handle should be an allocation of its own.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use super::{Backing, Block, Lease};
use crate::error::error;
use crate::order::{Lane, Point, Points, ledger};
use crate::process::fork;
use crate::sync::lock;
use crate::{Device, ErrorKind, Result};

/// The smallest block.
const MIN_BYTES: usize = 256;

/// Sizes for each doubling. More waste less, and are reused less often when sizes drift.
const CLASSES: usize = 8;

/// What the pool may keep however little is used.
const FLOOR_BYTES: usize = 16 << 20;

/// The blocks tried at each end of a size's list. More find reuse behind a busy stream's blocks,
/// and make allocation slower.
const SEARCH: usize = 8;

/// How much of a device's memory this library holds. Host memory and imports are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "AllocatorStats")]
pub struct MemoryStats {
    /// The bytes that live handles and graphs asked for.
    pub used_bytes: usize,
    /// The bytes taken from the driver, whether in use or kept for reuse.
    pub reserved_bytes: usize,
    /// The most that `used_bytes` has been since the last [`Device::trim`].
    pub peak_used_bytes: usize,
    /// The most that `reserved_bytes` has been since the last [`Device::trim`].
    pub peak_reserved_bytes: usize,
    /// The limit from [`Device::set_memory_limit`].
    pub limit_bytes: Option<usize>,
}

#[derive(Default)]
pub struct Pool(Mutex<State>);

#[derive(Default)]
struct State {
    /// By size, then oldest first, each with the time at which it came back.
    free: BTreeMap<usize, VecDeque<(u64, Arc<Block>)>>,
    clock: u64,
    stats: MemoryStats,
}

impl Device {
    /// How much of the device's memory is in use, and how much is kept for reuse.
    pub fn memory_stats(&self) -> MemoryStats {
        if fork::is_cut_off() { MemoryStats::default() } else { lock(&self.pool().0).stats }
    }

    /// Gives the driver back all memory that is kept for reuse and has no unfinished work, and
    /// starts the peaks of [`memory_stats`](Self::memory_stats) afresh.
    pub fn trim(&self) -> Result<()> {
        fork::check()?;
        let released = self.pool().release_unused(|point| _ = point.poll());
        let stats = &mut lock(&self.pool().0).stats;
        (stats.peak_used_bytes, stats.peak_reserved_bytes) =
            (stats.used_bytes, stats.reserved_bytes);
        released.map_err(|error| error.during("trim"))
    }

    /// Limits [`MemoryStats::reserved_bytes`]. An allocation that would pass the limit, even after
    /// unused memory is given back, fails with `OutOfMemory`.
    pub fn set_memory_limit(&self, bytes: Option<usize>) {
        if fork::is_cut_off() {
            return;
        }
        let mut state = lock(&self.pool().0);
        state.stats.limit_bytes = bytes;
        let evicted = state.evict(bytes.unwrap_or(usize::MAX), &mut Points::new());
        drop(state);
        drop(evicted);
    }

    /// Finds storage, and says whether it has unretired work, which can only be on `lane`.
    pub(crate) fn lease(
        &self,
        byte_len: usize,
        lane: Option<&Arc<Lane>>,
    ) -> Result<(Arc<Lease>, bool)> {
        fork::check()?;
        if byte_len == 0 {
            return Ok((Lease::unpooled(self, Backing::Empty, 0)?, false));
        }
        let (pool, largest) = (self.pool(), self.info().max_alloc_bytes.min(isize::MAX as usize));
        if byte_len > largest {
            return Err(error!(
                OutOfMemory,
                "{byte_len} bytes are over the limit of {largest} for one allocation on {self}, \
                 which has {} in all",
                self.info().memory_bytes
            ));
        }
        let (block, is_pending) = match pool.reuse(byte_len, lane.map(|lane| &**lane)) {
            Some(reused) => reused,
            None => (self.grow(byte_len, class_of(byte_len).min(largest), lane)?, false),
        };
        let mut state = lock(&pool.0);
        let stats = &mut state.stats;
        stats.used_bytes += byte_len;
        stats.peak_used_bytes = stats.peak_used_bytes.max(stats.used_bytes);
        stats.peak_reserved_bytes = stats.peak_reserved_bytes.max(stats.reserved_bytes);
        drop(state);
        Ok((Lease::pooled(self, block, byte_len), is_pending))
    }

    /// Gets a new block from the driver, of `class` bytes if there is room.
    fn grow(&self, byte_len: usize, class: usize, lane: Option<&Arc<Lane>>) -> Result<Arc<Block>> {
        self.pool().make_room(byte_len, class, lane);
        let is_full = |result: &Result<_>| {
            result.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory)
        };
        let mut result = self.reserve(class);
        if is_full(&result) {
            self.pool().release_unused(|point| _ = point.poll())?;
            result = self.reserve(byte_len);
        }
        if is_full(&result) && lane.is_some() {
            self.pool().release_unused(Point::wait_for_device)?;
            result = self.reserve(byte_len);
        }
        result.map_err(|error| {
            let MemoryStats { used_bytes, reserved_bytes, .. } = self.memory_stats();
            error.during(format_args!(
                "cannot get {byte_len} bytes on {self}, with {used_bytes} in use and \
                 {reserved_bytes} reserved"
            ))
        })
    }

    fn reserve(&self, byte_len: usize) -> Result<Arc<Block>> {
        let (context, mut state) = (self.context()?, lock(&self.pool().0));
        let (reserved, capacity) = (state.stats.reserved_bytes, self.info().memory_bytes);
        let total = reserved.saturating_add(byte_len);
        if let Some(limit) = state.stats.limit_bytes.filter(|&limit| total > limit) {
            return Err(error!(OutOfMemory, "`set_memory_limit` set a limit of {limit}"));
        }
        if total > capacity {
            return Err(error!(OutOfMemory, "the device has {capacity} in all"));
        }
        state.stats.reserved_bytes = total;
        drop(state);
        let memory = context.backend.alloc(byte_len);
        let memory =
            memory.inspect_err(|_| lock(&self.pool().0).stats.reserved_bytes -= byte_len)?;
        Ok(Block::new(context, Backing::Device(memory), byte_len))
    }
}

impl Pool {
    pub(super) fn give_back(&self, block: &Arc<Block>, used_bytes: usize) {
        let mut state = lock(&self.0);
        state.stats.used_bytes -= used_bytes;
        state.clock += 1;
        let entry = (state.clock, block.clone());
        state.free.entry(block.byte_len).or_default().push_back(entry);
    }

    /// Stops counting a block that is in use.
    pub(super) fn disown(&self, block: &Block, used_bytes: usize) {
        let stats = &mut lock(&self.0).stats;
        stats.used_bytes -= used_bytes;
        stats.reserved_bytes -= block.byte_len;
    }

    fn reuse(&self, byte_len: usize, lane: Option<&Lane>) -> Option<(Arc<Block>, bool)> {
        let mut pending = Points::new();
        let found = lock(&self.0).take(byte_len, lane, &mut pending);
        if found.is_some() || pending.is_empty() {
            return found;
        }
        pending.drain(..).for_each(|point| _ = point.poll());
        lock(&self.0).take(byte_len, lane, &mut pending)
    }

    /// Frees old blocks, so that with a new one the pool has at most 1.5 times its peak use.
    ///
    /// A stream that runs ahead with drifting sizes leaves blocks that are pending and fit nothing.
    /// Only waiting can free those, so its own allocations do, though never for a callback.
    fn make_room(&self, byte_len: usize, class: usize, lane: Option<&Arc<Lane>>) {
        let evict = || {
            let (mut pending, mut state) = (Points::new(), lock(&self.0));
            let peak = state.stats.peak_used_bytes.max(state.stats.used_bytes + byte_len);
            let budget = peak.saturating_add(peak / 2).max(FLOOR_BYTES);
            let evicted = state.evict(budget.saturating_sub(class), &mut pending);
            drop(state);
            drop(evicted);
            pending
        };
        while evict().iter().filter(|point| point.poll()).count() > 0 {}
        while let Some(own) =
            evict().into_iter().find(|point| lane.is_some_and(|own| Arc::ptr_eq(own, &point.lane)))
        {
            own.wait_for_device();
            if !own.is_retired() {
                break;
            }
        }
    }

    /// Frees every block whose work has retired after `advance` is called on it.
    fn release_unused(&self, advance: impl Fn(&Point)) -> Result<()> {
        let mut pending = Points::new();
        {
            let (state, ledger) = (lock(&self.0), ledger());
            let blocks = state.free.values().flatten();
            blocks.for_each(|(_, block)| ledger.add_pending(block.slot, &mut pending));
        }
        pending.iter().for_each(advance);
        let mut unused = Vec::new();
        {
            let (mut state, ledger) = (lock(&self.0), ledger());
            state.free.retain(|_, blocks| {
                let (idle, busy): (VecDeque<_>, _) =
                    blocks.drain(..).partition(|(_, block)| ledger.is_idle(block.slot, None));
                unused.extend(idle.into_iter().map(|(_, block)| block));
                *blocks = busy;
                !blocks.is_empty()
            });
            state.stats.reserved_bytes -= unused.iter().map(|block| block.byte_len).sum::<usize>();
        }
        unused.into_iter().try_for_each(Block::free)
    }
}

impl State {
    /// Takes a block of about the size that only `lane` can still be using. The work that ruled
    /// others out is added to `pending`.
    fn take(
        &mut self,
        byte_len: usize,
        lane: Option<&Lane>,
        pending: &mut Points,
    ) -> Option<(Arc<Block>, bool)> {
        let (class, mut ledger) = (class_of(byte_len), ledger());
        for (_, blocks) in self.free.range_mut(byte_len..=class + class / 4) {
            // The newest are still in cache, and the oldest are the likeliest to be idle.
            let newest = blocks.len().saturating_sub(SEARCH);
            for index in (newest..blocks.len()).rev().chain(0..newest.min(SEARCH)) {
                let slot = blocks[index].1.slot;
                if ledger.is_idle(slot, lane) {
                    let is_pending = !ledger.is_idle(slot, None);
                    if !is_pending {
                        ledger.clean(slot);
                    }
                    return blocks.remove(index).map(|(_, block)| (block, is_pending));
                }
                ledger.add_pending(slot, pending);
            }
        }
        None
    }

    /// Takes the oldest idle blocks until at most `target` bytes are reserved. If that is not
    /// reached, the work in the way is added to `pending`.
    #[must_use = "the blocks must be dropped after the pool is unlocked"]
    fn evict(&mut self, target: usize, pending: &mut Points) -> Vec<Arc<Block>> {
        let (mut evicted, ledger) = (Vec::new(), ledger());
        while self.stats.reserved_bytes > target {
            let oldest = (self.free.values_mut())
                .filter(|blocks| blocks.front().is_some_and(|(_, b)| ledger.is_idle(b.slot, None)))
                .min_by_key(|blocks| blocks[0].0);
            let Some((_, block)) = oldest.and_then(VecDeque::pop_front) else {
                let fronts = self.free.values().filter_map(VecDeque::front);
                fronts.for_each(|(_, block)| ledger.add_pending(block.slot, pending));
                break;
            };
            self.stats.reserved_bytes -= block.byte_len;
            evicted.push(block);
        }
        evicted
    }
}

/// The size of the block that is allocated for a request.
fn class_of(byte_len: usize) -> usize {
    byte_len.next_multiple_of(((1 << byte_len.ilog2()) / CLASSES).max(MIN_BYTES))
}
