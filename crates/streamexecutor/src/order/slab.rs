//! Storage for the ledger.

use std::ops::{Index, IndexMut};

/// A vector whose vacated places are claimed again, with their values as they were left.
pub(super) struct Slab<T> {
    values: Vec<T>,
    vacant: Vec<u32>,
}

impl<T: Default> Slab<T> {
    pub const fn new() -> Self {
        Self { values: Vec::new(), vacant: Vec::new() }
    }

    pub fn claim(&mut self) -> u32 {
        self.vacant.pop().unwrap_or_else(|| {
            self.values.push(T::default());
            u32::try_from(self.values.len() - 1).expect("fewer than 2^32 objects are alive")
        })
    }

    /// Every place, vacant or not.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        self.values.iter()
    }

    pub fn claimed(&self) -> usize {
        self.values.len() - self.vacant.len()
    }

    pub fn vacate(&mut self, index: u32) {
        self.vacant.push(index);
    }
}

impl<T> Index<u32> for Slab<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.values[index as usize]
    }
}

impl<T> IndexMut<u32> for Slab<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.values[index as usize]
    }
}
