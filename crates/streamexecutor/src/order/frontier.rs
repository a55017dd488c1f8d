//! How far something is known to hold of each of some rails.

use smallvec::SmallVec;

/// A submission number for each rail index. Most rails meet few others, so it seldom allocates.
#[derive(Default)]
pub(super) struct Frontier(SmallVec<[(u32, u64); 2]>);

impl Frontier {
    #[inline]
    fn find(&self, rail: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&rail, |(rail, _)| *rail)
    }

    #[inline]
    pub fn covers(&self, rail: u32, seq: u64) -> bool {
        self.find(rail).is_ok_and(|index| self.0[index].1 >= seq)
    }

    pub fn advance(&mut self, rail: u32, seq: u64) {
        match self.find(rail) {
            Ok(index) => self.0[index].1 = seq.max(self.0[index].1),
            Err(index) => self.0.insert(index, (rail, seq)),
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
