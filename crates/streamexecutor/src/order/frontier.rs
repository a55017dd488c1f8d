//! How far something is known to hold of each of some lanes.

use smallvec::SmallVec;

/// A submission number for each lane index. Most lanes meet few others, so it seldom allocates.
#[derive(Default)]
pub(super) struct Frontier(SmallVec<[(u32, u64); 2]>);

impl Frontier {
    #[inline]
    fn find(&self, lane: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&lane, |(lane, _)| *lane)
    }

    #[inline]
    pub fn covers(&self, lane: u32, seq: u64) -> bool {
        self.find(lane).is_ok_and(|index| self.0[index].1 >= seq)
    }

    pub fn advance(&mut self, lane: u32, seq: u64) {
        match self.find(lane) {
            Ok(index) => self.0[index].1 = seq.max(self.0[index].1),
            Err(index) => self.0.insert(index, (lane, seq)),
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, u64)> {
        self.0.iter().copied()
    }

    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }
}
