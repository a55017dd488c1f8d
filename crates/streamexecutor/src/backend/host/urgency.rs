//! Priorities in the form that workers poll. They order nothing by themselves.

use std::sync::atomic::Ordering::Relaxed;

use super::sync::AtomicUsize;
use crate::Priority;

/// A priority, or none.
#[derive(Default)]
pub struct Urgency(AtomicUsize);

impl Urgency {
    #[inline]
    pub fn get(&self) -> Option<Priority> {
        from_rank(self.0.load(Relaxed))
    }

    #[inline]
    pub fn set(&self, priority: Option<Priority>) {
        self.0.store(priority.map_or(0, |priority| priority as usize + 1), Relaxed);
    }
}

/// A count for each priority, in one word. None passes the number of workers by more than one.
#[derive(Default)]
pub struct Tally(AtomicUsize);

impl Tally {
    const BITS: usize = 16;

    #[inline]
    pub fn add(&self, priority: Priority) {
        self.0.fetch_add(1 << (Self::BITS * priority as usize), Relaxed);
    }

    #[inline]
    pub fn remove(&self, priority: Priority) {
        self.0.fetch_sub(1 << (Self::BITS * priority as usize), Relaxed);
    }

    /// The highest priority whose count is not zero.
    #[inline]
    pub fn most_urgent(&self) -> Option<Priority> {
        let bits = usize::BITS - self.0.load(Relaxed).leading_zeros();
        from_rank((bits as usize).div_ceil(Self::BITS))
    }
}

#[inline]
fn from_rank(rank: usize) -> Option<Priority> {
    match rank {
        0 => None,
        1 => Some(Priority::Low),
        2 => Some(Priority::Normal),
        _ => Some(Priority::High),
    }
}
