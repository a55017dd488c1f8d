//! What the ledger knows about one parcel.

use std::ops::Range;

use super::access::{Access, MAX_APART, Progress, Reads, Writes, hull, overlap};
use super::taint::Taint;
use crate::error::error;
use crate::{Error, Result};

/// The accesses of other rails that one submission may follow before it comes to stand for them.
/// More gives fewer needless waits, and more waits where many streams meet.
const CROWD: usize = 2 * MAX_APART;

/// A parcel's index in the ledger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(pub(super) u32);

/// What a submission does to a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Only reads it.
    Read,
    /// Only reads it, but is ordered as a write: launches that may write a module's variables are
    /// booked as reads, so that they need not wait for each other.
    Inspect,
    /// May read and write any of it.
    Update,
    /// Writes all of it without reading, which cleans it.
    Overwrite,
    /// Hands it to a new owner, which cleans it even on a faulted stream.
    Renew,
}

impl Mode {
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Inspect | Self::Update)
    }

    /// Whether it is ordered as a write.
    pub fn writes(self) -> bool {
        self != Self::Read
    }

    /// Whether it gives the bytes new values, which a fault spoils.
    pub fn changes(self) -> bool {
        matches!(self, Self::Update | Self::Overwrite)
    }
}

/// A non-empty range of bytes that a submission touches.
#[derive(Clone, Debug)]
pub struct Use {
    pub slot: SlotId,
    pub mode: Mode,
    pub range: Range<usize>,
}

impl Use {
    pub fn conflicts_with(&self, other: &Use) -> bool {
        self.slot == other.slot
            && (self.mode.writes() || other.mode.writes())
            && overlap(&self.range, &other.range)
    }
}

/// Refuses a call that writes what another of its arguments touches, as shared views allow.
#[inline]
pub fn check_disjoint(uses: &[Use]) -> Result<()> {
    for (i, first) in uses.iter().enumerate() {
        if let Some(second) = uses[i + 1..].iter().find(|second| first.conflicts_with(second)) {
            return Err(error!(
                InvalidArgument,
                "two arguments overlap, at bytes {:?} and {:?} of one allocation, and one is \
                 written; pass ranges that are apart",
                first.range,
                second.range
            ));
        }
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct Slot {
    pub reads: Reads,
    pub writes: Writes,
    /// The driver orders whole buffers, so disjoint ranges conflict too.
    pub whole: bool,
    /// Whether any use has been booked since a recording lent the parcel.
    pub is_used: bool,
    /// Live guards of host memory.
    pub readers: usize,
    pub writer: bool,
    /// It was lent for a closure that has returned, so no more work is booked on it.
    pub is_revoked: bool,
    pub taint: Taint,
    /// Ranges that open recordings write, each with its recording's number.
    pub recorded: Vec<(Range<usize>, u64)>,
}

impl Slot {
    /// Every access that is kept, finished ones included.
    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.writes.all().iter().chain(self.reads.all())
    }

    /// The bytes that count as touched when `usage` is ordered.
    #[inline]
    pub fn extent(&self, usage: &Use) -> Range<usize> {
        if self.whole { 0..usize::MAX } else { usage.range.clone() }
    }

    /// Visits the accesses that `usage` must follow, finished ones included.
    #[inline]
    pub fn for_each_conflict(&self, usage: &Use, mut visit: impl FnMut(&Access)) {
        let range = self.extent(usage);
        self.writes.overlapping(&range).iter().for_each(&mut visit);
        if usage.mode.writes() {
            self.reads.overlapping(&range).for_each(visit);
        }
    }

    #[inline]
    pub fn is_guarded_against(&self, mode: Mode) -> bool {
        self.writer || self.is_revoked || (self.readers > 0 && mode.writes())
    }

    /// The error of work that it is guarded against.
    #[cold]
    pub fn refusal(&self) -> Error {
        let reason = match self.is_revoked {
            true => "the graph uses memory from a `lend` that has ended; record it again",
            false => {
                "the host memory is under a guard from `read` or `write`; drop the guard first"
            }
        };
        error!(InvalidArgument, "{reason}")
    }

    /// Adds an access that follows all its conflicts.
    #[inline]
    pub fn add(&mut self, mode: Mode, new: Access, progress: &Progress<impl Fn(&Access) -> bool>) {
        self.is_used = true;
        let range = new.range.clone();
        if mode.writes() {
            let is_covered = |old: &Access| hull(&old.range, &range) == range;
            self.reads.remove(&range, |old| is_covered(old) || (progress.is_retired)(old));
            if self.reads.all().len() > CROWD {
                self.stand_for_reads(&new, progress);
            }
            self.writes.add(new, progress);
        } else if self.writes.all().len() > CROWD
            && is_crowd(self.writes.overlapping(&range).iter(), &new, progress)
        {
            // The next reader then waits for this one, instead of for each writer again.
            self.writes.add(Access { is_exact: false, ..new }, progress);
        } else {
            self.reads.add(new, progress);
        }
    }

    /// Lets the next writer wait for this one, instead of for each reader again.
    fn stand_for_reads(&mut self, write: &Access, progress: &Progress<impl Fn(&Access) -> bool>) {
        if is_crowd(self.reads.overlapping(&write.range), write, progress) {
            let mut range = write.range.clone();
            self.reads.remove(&write.range, |old| {
                range = hull(&range, &old.range);
                true
            });
            self.reads.add(Access { range, ..*write }, progress);
        }
    }

    pub fn is_recorded(&self, range: &Range<usize>) -> bool {
        self.recorded.iter().any(|(written, _)| overlap(written, range))
    }
}

/// Whether `new` follows so many that it should stand for them. That makes later work wait for
/// `new` without a conflict, so it must not be behind a callback.
fn is_crowd<'a>(
    followed: impl Iterator<Item = &'a Access>,
    new: &Access,
    progress: &Progress<impl Fn(&Access) -> bool>,
) -> bool {
    let is_pending = |old: &&Access| old.rail != new.rail && !(progress.is_retired)(old);
    (progress.is_retired)(&Access { seq: progress.epoch, ..new.clone() })
        && followed.filter(is_pending).nth(CROWD).is_some()
}
