//! The unfinished reads and writes of one parcel, sorted so that a search does not grow with them.

use std::ops::Range;

use smallvec::SmallVec;

/// The accesses of a list that are always kept apart. More gives fewer needless waits and slower
/// launches.
pub(super) const MAX_APART: usize = 32;

/// A use that may not have finished, or several that were merged.
#[derive(Clone, Debug)]
pub(super) struct Access {
    pub rail: u32,
    /// Whether each byte of the range is as sound as the rail was at `seq`.
    pub is_exact: bool,
    pub seq: u64,
    pub range: Range<usize>,
}

/// What adding an access needs to know of the ledger.
pub(super) struct Progress<F> {
    /// The rail's last submission that may wait for a callback. No access is merged across it,
    /// because a wait for the earlier one would then cover the callback.
    pub epoch: u64,
    pub is_retired: F,
}

/// Accesses in the order of their starts.
#[derive(Default)]
struct List {
    items: SmallVec<[Access; 2]>,
    /// The length at which retired accesses are next looked for.
    purge_at: usize,
}

impl List {
    /// Drops the retired accesses, unless the list is long and has not doubled since.
    fn purge(&mut self, progress: &Progress<impl Fn(&Access) -> bool>) -> bool {
        let is_due = !(MAX_APART + 1..self.purge_at).contains(&self.items.len());
        if is_due {
            self.items.retain(|old| !(progress.is_retired)(old));
            self.purge_at = 2 * self.items.len();
        }
        is_due
    }

    /// Keeps a long list short by widening a new access over its neighbours of the same rail.
    fn merge(&mut self, mut at: usize, progress: &Progress<impl Fn(&Access) -> bool>) -> usize {
        while self.items.len() > MAX_APART {
            let new = &self.items[at];
            let may_merge = |&index: &usize| {
                self.items.get(index).is_some_and(|old| {
                    old.rail == new.rail && old.seq > progress.epoch && !(progress.is_retired)(old)
                })
            };
            let widened = |&index: &usize| hull(&self.items[index].range, &new.range);
            let neighbours = [at.wrapping_sub(1), at + 1].into_iter().filter(may_merge);
            let growth = |index: &usize| widened(index).len() - self.items[*index].range.len();
            let Some(nearest) = neighbours.min_by_key(growth) else { break };
            let merged = Access { is_exact: false, range: widened(&nearest), ..*new };
            self.items.remove(at.max(nearest));
            at = at.min(nearest);
            self.items[at] = merged;
        }
        at
    }
}

/// The last write of each byte. A write follows those that it overlaps, and so stands for them.
#[derive(Default)]
pub(super) struct Writes(List);

impl Writes {
    pub fn all(&self) -> &[Access] {
        &self.0.items
    }

    #[inline]
    fn window(&self, range: &Range<usize>) -> Range<usize> {
        let items = self.all();
        items.partition_point(|old| old.range.end <= range.start)
            ..items.partition_point(|old| old.range.start < range.end)
    }

    #[inline]
    pub fn overlapping(&self, range: &Range<usize>) -> &[Access] {
        match self.all() {
            [only] if overlap(&only.range, range) => std::slice::from_ref(only),
            [] | [_] => &[],
            _ if range.is_empty() => &[],
            items => &items[self.window(range)],
        }
    }

    #[inline]
    pub fn add(&mut self, new: Access, progress: &Progress<impl Fn(&Access) -> bool>) {
        match &mut self.0.items[..] {
            [old] if old.range == new.range => *old = new,
            _ => self.insert(new, progress),
        }
    }

    fn insert(&mut self, new: Access, progress: &Progress<impl Fn(&Access) -> bool>) {
        let window = self.window(&new.range);
        if let [old] = &mut self.0.items[window]
            && old.range == new.range
        {
            *old = new;
            return;
        }
        self.0.purge(progress);
        let (window, items) = (self.window(&new.range), &mut self.0.items);
        let rest = |old: &Access, range| Access { range, ..*old };
        let head = (items[window.clone()].first())
            .map(|old| rest(old, old.range.start..new.range.start))
            .filter(|head| !head.range.is_empty());
        let tail = (items[window.clone()].last())
            .map(|old| rest(old, new.range.end..old.range.end))
            .filter(|tail| !tail.range.is_empty());
        let at = window.start + usize::from(head.is_some());
        items.drain(window.clone());
        items.insert_many(window.start, [head, Some(new), tail].into_iter().flatten());
        self.0.merge(at, progress);
    }
}

/// The reads that no later write has covered.
#[derive(Default)]
pub(super) struct Reads {
    list: List,
    /// No range is longer, which bounds how far before a range its overlaps can start.
    longest: usize,
}

impl Reads {
    pub fn all(&self) -> &[Access] {
        &self.list.items
    }

    #[inline]
    fn window(&self, range: &Range<usize>) -> Range<usize> {
        let items = self.all();
        let end = items.partition_point(|old| old.range.start < range.end);
        let is_before = |old: &Access| old.range.start.saturating_add(self.longest) <= range.start;
        items[..end].partition_point(is_before)..end
    }

    #[inline]
    pub fn overlapping<'a>(&'a self, range: &'a Range<usize>) -> impl Iterator<Item = &'a Access> {
        self.all()[self.window(range)].iter().filter(|old| overlap(&old.range, range))
    }

    #[inline]
    pub fn add(&mut self, new: Access, progress: &Progress<impl Fn(&Access) -> bool>) {
        match self.find(&new) {
            Ok(repeated) => self.list.items[repeated].seq = new.seq,
            Err(_) => self.insert(new, progress),
        }
    }

    #[inline]
    fn find(&self, new: &Access) -> Result<usize, usize> {
        let key = |access: &Access| (access.range.start, access.range.end, access.rail);
        self.all().binary_search_by_key(&key(new), key)
    }

    fn insert(&mut self, new: Access, progress: &Progress<impl Fn(&Access) -> bool>) {
        if self.list.purge(progress) {
            self.measure();
        }
        let (Ok(at) | Err(at)) = self.find(&new);
        self.list.items.insert(at, new);
        let at = self.list.merge(at, progress);
        self.longest = self.longest.max(self.list.items[at].range.len());
    }

    /// Removes the reads that overlap `range` and that `is_gone` picks.
    #[inline]
    pub fn remove(&mut self, range: &Range<usize>, mut is_gone: impl FnMut(&Access) -> bool) {
        if self.all().is_empty() {
            return;
        }
        let window = self.window(range);
        let mut kept = window.start;
        for index in window.clone() {
            let old = &self.list.items[index];
            if !overlap(&old.range, range) || !is_gone(old) {
                self.list.items.swap(kept, index);
                kept += 1;
            }
        }
        self.list.items.drain(kept..window.end);
        if window.len() > MAX_APART {
            self.measure();
        }
    }

    fn measure(&mut self) {
        self.longest = self.all().iter().map(|old| old.range.len()).max().unwrap_or(0);
    }
}

#[inline]
pub fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

#[inline]
pub fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

/// The parts of `range` outside `hole`.
pub fn without(range: &Range<usize>, hole: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let parts = [range.start..range.end.min(hole.start), range.start.max(hole.end)..range.end];
    parts.into_iter().filter(|part| !part.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pending(epoch: u64) -> Progress<impl Fn(&Access) -> bool> {
        Progress { epoch, is_retired: |_: &Access| false }
    }

    fn scattered(seq: u64) -> Access {
        let start = seq as usize * 7919 % 1009 * 10;
        Access { rail: 0, is_exact: true, seq, range: start..start + 5 }
    }

    fn latest(writes: &Writes, seq: u64) -> Option<u64> {
        writes.overlapping(&scattered(seq).range).iter().map(|access| access.seq).max()
    }

    #[test]
    fn merging_bounds_the_lists_and_forgets_no_access() {
        let (mut writes, mut reads) = (Writes::default(), Reads::default());
        for seq in 1..=1000 {
            writes.add(scattered(seq), &pending(0));
            reads.add(scattered(seq), &pending(0));
        }
        assert_eq!((writes.all().len(), reads.all().len()), (MAX_APART, MAX_APART));
        for seq in 1..=1000 {
            assert!(latest(&writes, seq) >= Some(seq));
            assert!(reads.overlapping(&scattered(seq).range).any(|read| read.seq >= seq));
        }
    }

    #[test]
    fn merging_never_crosses_a_callback() {
        let mut writes = Writes::default();
        let at = |seq| Access { range: seq as usize * 10..seq as usize * 10 + 5, ..scattered(seq) };
        (1..100).for_each(|seq| writes.add(at(seq), &pending(0)));
        (101..200).for_each(|seq| writes.add(at(seq), &pending(100)));
        assert!((1..100).all(|seq| writes.overlapping(&at(seq).range)[0].seq < 100));
    }

    #[test]
    fn a_write_replaces_only_the_bytes_that_it_covers() {
        let mut writes = Writes::default();
        for (rail, range) in [(0, 0..100), (1, 20..40), (2, 30..60)] {
            writes.add(Access { rail, is_exact: true, seq: 1, range }, &pending(0));
        }
        let kept: Vec<_> = writes.all().iter().map(|old| (old.rail, old.range.clone())).collect();
        assert_eq!(kept, [(0, 0..20), (1, 20..30), (2, 30..60), (0, 60..100)]);
    }
}
