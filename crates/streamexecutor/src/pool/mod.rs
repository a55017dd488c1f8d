//! The cache of parcels behind every device allocation.
//!
//! Parcels are reused whole and never split: OpenCL leaves it undefined when two queues write one
//! buffer, and a raw handle should be an allocation of its own.

mod cache;
mod pressure;

use std::sync::Arc;

use cache::Cache;
use pressure::Leaving;
pub use pressure::{LAST_PATIENCE, PATIENCE, is_full};

use crate::Result;
use crate::error::error;
use crate::order::{Backing, Context, Parcel, Pending, Rail, ledger, poll_each};
use crate::sync::{Rank, Ranked, RankedMutex};

/// The smallest parcel.
const MIN_BYTES: usize = 256;

/// Sizes for each doubling. More waste less, and are reused less often when sizes drift.
const CLASSES: usize = 8;

/// What the pool may keep however little is used.
const FLOOR_BYTES: usize = 16 << 20;

/// The same while use is growing, when what is kept is unlikely to fit again.
const GROWING_FLOOR_BYTES: usize = 4 << 20;

/// For how many allocations after a new peak use counts as growing.
const GROWING_FOR: usize = 256;

/// How much of a device's memory this library holds. Host memory and imports are not counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias = "AllocatorStats")]
pub struct MemoryStats {
    /// The bytes that live handles and graphs asked for.
    pub used_bytes: usize,
    /// The bytes taken from the driver, whether in use or kept for reuse.
    pub reserved_bytes: usize,
    /// The most that `used_bytes` has been since the last [`trim`](crate::Device::trim).
    pub peak_used_bytes: usize,
    /// The most that `reserved_bytes` has been since the last [`trim`](crate::Device::trim).
    pub peak_reserved_bytes: usize,
    /// The limit from [`set_memory_limit`](crate::Device::set_memory_limit).
    pub limit_bytes: Option<usize>,
}

#[derive(Default)]
pub struct Pool {
    state: RankedMutex<State>,
    pub leaving: Leaving,
}

#[derive(Default)]
struct State {
    cache: Cache,
    /// Counts allocations down from [`GROWING_FOR`].
    growing_for: usize,
    stats: MemoryStats,
}

impl Ranked for State {
    const RANK: Rank = Rank::Pool;
}

impl Pool {
    pub fn stats(&self) -> MemoryStats {
        self.state.lock().stats
    }

    pub fn reset_peaks(&self) {
        let stats = &mut self.state.lock().stats;
        (stats.peak_used_bytes, stats.peak_reserved_bytes) =
            (stats.used_bytes, stats.reserved_bytes);
    }

    /// Sets the limit, and frees idle parcels to meet it.
    pub fn set_limit(&self, bytes: Option<usize>) {
        let mut state = self.state.lock();
        state.stats.limit_bytes = bytes;
        let evicted = state.evict(bytes.unwrap_or(usize::MAX));
        drop(state);
        drop(evicted);
    }

    /// Counts an allocation, which has its parcel.
    pub fn add_use(&self, byte_len: usize) {
        let mut state = self.state.lock();
        state.growing_for = state.growing_for(byte_len).saturating_sub(1);
        let stats = &mut state.stats;
        stats.used_bytes += byte_len;
        stats.peak_used_bytes = stats.peak_used_bytes.max(stats.used_bytes);
        stats.peak_reserved_bytes = stats.peak_reserved_bytes.max(stats.reserved_bytes);
    }

    /// Gets a new parcel from the driver.
    pub fn reserve(&self, context: &Arc<Context>, byte_len: usize) -> Result<Arc<Parcel>> {
        let mut state = self.state.lock();
        let (reserved, capacity) = (state.stats.reserved_bytes, context.info.memory_bytes);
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
        let memory = memory.inspect_err(|_| self.state.lock().stats.reserved_bytes -= byte_len)?;
        Ok(Parcel::new(context, Backing::Device(memory), byte_len))
    }

    pub fn give_back(&self, parcel: &Arc<Parcel>, used_bytes: usize) {
        let mut state = self.state.lock();
        state.stats.used_bytes -= used_bytes;
        state.cache.put(parcel, used_bytes);
    }

    /// Stops counting a parcel that is in use.
    pub fn disown(&self, parcel: &Parcel, used_bytes: usize) {
        let stats = &mut self.state.lock().stats;
        stats.used_bytes -= used_bytes;
        stats.reserved_bytes -= parcel.byte_len;
    }

    pub fn reuse(&self, byte_len: usize, rail: Option<&Rail>) -> Option<(Arc<Parcel>, bool)> {
        let (class, mut pending) = (class_of(byte_len), Vec::new());
        let take = |pending: &mut _| {
            self.state.lock().cache.take(byte_len..=class + class / 4, rail, pending)
        };
        let found = take(&mut pending);
        if found.is_none() && !pending.is_empty() && poll_each(&pending) {
            return take(&mut pending);
        }
        found
    }

    /// Frees old parcels to make room for a new one, and lists the work to wait for instead of
    /// growing, if there is any.
    pub fn make_room(&self, byte_len: usize, class: usize, rail: Option<&Rail>) -> Vec<Pending> {
        loop {
            let mut state = self.state.lock();
            let target = state.budget(byte_len).saturating_sub(class);
            let evicted = state.evict(target);
            let is_over = state.stats.reserved_bytes > target;
            let is_growing = state.growing_for(byte_len) > 0;
            let like = class / 4..=class.saturating_mul(4);
            let sizes = if is_over { 0..=usize::MAX } else { like.clone() };
            let busy = state.cache.busy(sizes, &ledger());
            drop(state);
            drop(evicted);
            let work: Vec<_> =
                busy.iter().flat_map(|parcels| parcels.work.iter().copied()).collect();
            if is_over && poll_each(&work) {
                continue;
            }

            let batches = || busy.iter().filter(|parcels| like.contains(&parcels.byte_len));
            let bytes = batches().map(|parcels| parcels.count * parcels.byte_len).sum();
            let is_behind =
                pressure::is_behind(batches().map(|parcels| parcels.count).sum(), bytes);
            // Memory that is small beside the new parcel is not worth a wait.
            let smaller = busy.iter().filter(|parcels| parcels.used_bytes < byte_len);
            let outgrown: usize = smaller.map(|parcels| parcels.count * parcels.byte_len).sum();
            let must_shrink = is_over && is_growing && outgrown >= byte_len / 4;
            let mut awaited = Vec::new();
            for parcels in &busy {
                let is_batch = is_behind && like.contains(&parcels.byte_len);
                let is_outgrown = must_shrink && parcels.used_bytes < byte_len;
                // A stream that runs ahead with drifting sizes leaves parcels that fit nothing.
                let is_own = |work: &Pending| is_over && rail.is_some_and(|rail| work.is_on(rail));
                awaited.extend(
                    parcels.work.iter().filter(|work| is_batch || is_outgrown || is_own(work)),
                );
            }
            return awaited;
        }
    }

    /// Frees every parcel whose work has finished, and lists work that holds other unused memory.
    pub fn release_unused(&self) -> Result<Vec<Pending>> {
        loop {
            let (mut pending, mut state) = (self.leaving.work(), self.state.lock());
            let unused = state.cache.evict_all(&mut pending);
            state.stats.reserved_bytes -= bytes_of(&unused);
            drop(state);
            unused.into_iter().try_for_each(Parcel::free)?;
            if !poll_each(&pending) {
                return Ok(pending);
            }
        }
    }
}

impl State {
    /// For how many allocations use counts as growing, once `byte_len` more bytes are in use.
    fn growing_for(&self, byte_len: usize) -> usize {
        let is_peak = self.stats.used_bytes + byte_len > self.stats.peak_used_bytes;
        if is_peak { GROWING_FOR } else { self.growing_for }
    }

    /// The most that should be reserved once `byte_len` more bytes are in use.
    fn budget(&self, byte_len: usize) -> usize {
        let peak = self.stats.peak_used_bytes.max(self.stats.used_bytes + byte_len);
        match self.growing_for(byte_len) {
            0 => peak.saturating_add(peak / 2).max(FLOOR_BYTES),
            _ => peak.saturating_add(peak / 4).max(GROWING_FLOOR_BYTES),
        }
    }

    /// Takes the oldest idle parcels until at most `target` bytes are reserved.
    #[must_use = "the parcels must be dropped after the pool is unlocked"]
    fn evict(&mut self, target: usize) -> Vec<Arc<Parcel>> {
        let evicted = self.cache.evict(self.stats.reserved_bytes.saturating_sub(target));
        self.stats.reserved_bytes -= bytes_of(&evicted);
        evicted
    }
}

fn bytes_of(parcels: &[Arc<Parcel>]) -> usize {
    parcels.iter().map(|parcel| parcel.byte_len).sum()
}

/// The size of the parcel that is allocated for a request.
pub fn class_of(byte_len: usize) -> usize {
    byte_len.next_multiple_of(((1 << byte_len.ilog2()) / CLASSES).max(MIN_BYTES))
}
