//! The parcels that a pool keeps for reuse.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeBounds;
use std::sync::Arc;

use crate::order::{Ledger, Parcel, Pending, Rail, ledger};

/// The parcels tried at each end of a size's list. More find reuse behind a busy stream's parcels,
/// and make allocation slower.
const SEARCH: usize = 8;

struct Cached {
    parcel: Arc<Parcel>,
    /// When it came back.
    time: u64,
    /// What its last owner asked for.
    used_bytes: usize,
}

/// By size, then oldest first.
#[derive(Default)]
pub struct Cache {
    lists: BTreeMap<usize, VecDeque<Cached>>,
    clock: u64,
}

/// Parcels of one size that were dropped with work queued on them.
pub struct Busy {
    pub count: usize,
    pub byte_len: usize,
    /// What the owner of the oldest asked for.
    pub used_bytes: usize,
    /// Work on the oldest few.
    pub work: Vec<Pending>,
}

impl Cache {
    pub fn put(&mut self, parcel: &Arc<Parcel>, used_bytes: usize) {
        self.clock += 1;
        let cached = Cached { parcel: parcel.clone(), time: self.clock, used_bytes };
        self.lists.entry(parcel.byte_len).or_default().push_back(cached);
    }

    /// Takes a parcel that only `rail` can still be using, and says whether it is. The work that
    /// ruled others out is added to `pending`.
    pub fn take(
        &mut self,
        sizes: impl RangeBounds<usize>,
        rail: Option<&Rail>,
        pending: &mut Vec<Pending>,
    ) -> Option<(Arc<Parcel>, bool)> {
        let mut ledger = ledger();
        for (_, list) in self.lists.range_mut(sizes) {
            // The newest are still in cache, and the oldest are the likeliest to be idle.
            let newest = list.len().saturating_sub(SEARCH);
            for index in (newest..list.len()).rev().chain(0..newest.min(SEARCH)) {
                let slot = list[index].parcel.slot;
                if let Some(work) = ledger.any_pending(slot, rail) {
                    pending.push(work);
                    continue;
                }
                let is_pending = !ledger.is_idle(slot);
                if !is_pending {
                    ledger.clean(slot);
                }
                return list.remove(index).map(|cached| (cached.parcel, is_pending));
            }
        }
        None
    }

    /// Takes the oldest idle parcels, until they come to `bytes`.
    #[must_use = "the parcels must be dropped after the pool is unlocked"]
    pub fn evict(&mut self, mut bytes: usize) -> Vec<Arc<Parcel>> {
        let (mut evicted, ledger) = (Vec::new(), ledger());
        while bytes > 0 {
            let is_idle = |cached: &Cached| ledger.is_idle(cached.parcel.slot);
            let oldest = (self.lists.values_mut())
                .filter_map(|list| Some((list.iter().take(SEARCH).position(is_idle)?, list)))
                .min_by_key(|(index, list)| list[*index].time);
            let Some(cached) = oldest.and_then(|(index, list)| list.remove(index)) else { break };
            bytes = bytes.saturating_sub(cached.parcel.byte_len);
            evicted.push(cached.parcel);
        }
        evicted
    }

    /// Takes every idle parcel, and lists work on each of the others.
    #[must_use = "the parcels must be dropped after the pool is unlocked"]
    pub fn evict_all(&mut self, pending: &mut Vec<Pending>) -> Vec<Arc<Parcel>> {
        let (mut evicted, ledger) = (Vec::new(), ledger());
        self.lists.retain(|_, list| {
            list.retain(|cached| match ledger.any_pending(cached.parcel.slot, None) {
                Some(work) => {
                    pending.push(work);
                    true
                }
                None => {
                    evicted.push(cached.parcel.clone());
                    false
                }
            });
            !list.is_empty()
        });
        evicted
    }

    /// The busy parcels of each size. Parcels mostly fall idle in the order in which they came back,
    /// so counting them need not look at each.
    pub fn busy(&self, sizes: impl RangeBounds<usize>, ledger: &Ledger) -> Vec<Busy> {
        let work_on = |cached: &Cached| ledger.any_pending(cached.parcel.slot, None);
        let busy = |(&byte_len, list): (&usize, &VecDeque<Cached>)| {
            let first = match list.iter().take(SEARCH).position(|old| work_on(old).is_some()) {
                Some(first) => first,
                None => list.partition_point(|cached| work_on(cached).is_none()),
            };
            let work = list.range(first..).take(SEARCH).filter_map(work_on).collect();
            let used_bytes = list.get(first)?.used_bytes;
            Some(Busy { count: list.len() - first, byte_len, used_bytes, work })
        };
        self.lists.range(sizes).filter_map(busy).collect()
    }
}
