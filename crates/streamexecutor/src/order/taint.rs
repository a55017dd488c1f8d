//! The bytes of one parcel that a fault has spoilt.

use std::ops::Range;

use super::access::{overlap, without};
use crate::Error;

/// Disjoint ranges that must reach neither the host nor a kernel.
#[derive(Clone, Default)]
pub(super) struct Taint(Vec<(Range<usize>, Cause)>);

#[derive(Clone)]
pub(super) struct Cause {
    pub fault: Error,
    /// The number of the graph whose replay was to write the bytes.
    pub graph: Option<u64>,
}

impl Taint {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn fault_in(&self, range: &Range<usize>) -> Option<&Error> {
        self.0.iter().find(|(spoilt, _)| overlap(spoilt, range)).map(|(_, cause)| &cause.fault)
    }

    pub fn clean(&mut self, range: &Range<usize>) {
        self.clean_if(range, |_| true);
    }

    pub fn clean_if(&mut self, range: &Range<usize>, is_over: impl Fn(&Cause) -> bool) {
        let is_hit =
            |(old, cause): &mut (Range<usize>, Cause)| overlap(old, range) && is_over(cause);
        let hit: Vec<_> = self.0.extract_if(.., is_hit).collect();
        for (old, cause) in hit {
            self.0.extend(without(&old, range).map(|rest| (rest, cause.clone())));
        }
    }

    /// Spoils a range. Bytes that are spoilt already keep their cause.
    pub fn spoil(&mut self, range: &Range<usize>, cause: &Cause) {
        let mut new = Self(vec![(range.clone(), cause.clone())]);
        self.0.iter().for_each(|(old, _)| new.clean(old));
        self.0.append(&mut new.0);
    }
}
