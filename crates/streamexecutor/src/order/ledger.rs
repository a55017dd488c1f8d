//! The process-wide record of unfinished work.
//!
//! One lock covers every stream and parcel, so a submission books all its arguments at once, and
//! any two submissions have an order. It is held for bookkeeping only.

use std::collections::VecDeque;
use std::sync::Arc;

use smallvec::SmallVec;

use super::access::{Access, Progress};
use super::doubt::{Doubts, Trust};
use super::frontier::Frontier;
use super::rail::{Marker, Point, Rail};
use super::slab::Slab;
use super::slot::{Mode, Slot, SlotId, Use};
use super::{Loaded, Program};
use crate::Result;
use crate::backend::{self, TAG_LIMIT};
use crate::error::error;
use crate::sync::{Rank, Ranked, RankedGuard, RankedMutex};

static LEDGER: RankedMutex<Ledger> =
    RankedMutex::new(Ledger { slots: Slab::new(), timelines: Slab::new(), tainted_slots: 0 });

/// Locks the ledger. Dropping a parcel, a rail or anything that owns one locks it too.
#[inline]
#[cfg_attr(debug_assertions, track_caller)]
pub fn ledger() -> RankedGuard<'static, Ledger> {
    LEDGER.lock()
}

pub struct Ledger {
    pub(super) slots: Slab<Slot>,
    pub(super) timelines: Slab<Timeline>,
    /// While this is zero, retiring need not look at what submissions touched.
    pub(super) tainted_slots: usize,
}

impl Ranked for Ledger {
    const RANK: Rank = Rank::Ledger;
}

/// At most one point for each rail.
pub type Points = SmallVec<[Point; 2]>;

/// A submission that had not retired. Unlike a [`Point`], it does not keep its rail alive.
#[derive(Clone, Copy)]
pub struct Pending {
    pub(super) rail: u32,
    pub(super) seq: u64,
}

impl Pending {
    pub fn is_on(self, rail: &Rail) -> bool {
        self.rail == rail.index
    }
}

/// One rail's unretired submissions. The next rail in its place carries on its numbers, so that
/// the accesses left over from this one look retired.
#[derive(Default)]
pub(super) struct Timeline {
    pub rail: Option<Arc<Rail>>,
    pub retired: u64,
    /// Submissions from `retired + 1` on.
    pub entries: VecDeque<Entry>,
    /// Their uses, in the same order.
    pub uses: VecDeque<Use>,
    /// Storage that was dropped in use, to free once the numbered submission retires.
    pub releases: VecDeque<(u64, SlotId, Box<dyn Send>)>,
    /// The last submission that may have to wait for a user's code.
    pub epoch: u64,
    /// For each rail index, the last submission that later work here is known to follow.
    pub followed: Frontier,
    pub doubts: Doubts,
    last_tag: u32,
}

impl Timeline {
    #[inline]
    pub fn booked(&self) -> u64 {
        self.retired + self.entries.len() as u64
    }

    #[inline]
    pub fn entry(&self, seq: u64) -> &Entry {
        &self.entries[(seq - self.retired - 1) as usize]
    }

    pub fn rail(&self) -> &Arc<Rail> {
        self.rail.as_ref().expect("a rail stays in the ledger until all its work has retired")
    }
}

pub(super) struct Entry {
    pub kind: EntryKind,
    pub use_count: u32,
    pub tag: u32,
    pub trust: Trust,
}

/// What retiring a submission involves besides its uses, and what it keeps alive until then.
pub(super) enum EntryKind {
    Plain,
    Launch(Arc<Loaded>),
    Replay(Arc<Program>),
    /// A wait on the device. The other rail retires up to `upto` first.
    Wait {
        marker: Arc<Marker>,
        upto: u64,
        /// The point whose fault becomes this rail's, if the user asked for the wait.
        inherit: Option<Point>,
    },
    /// The gate closes if the work up to this point, which the rail follows, has faulted.
    Inherit(Point),
    /// It was refused after booking, and did nothing.
    Void,
}

/// A booked submission's number, and its first tag.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    pub seq: u64,
    pub tag: u32,
}

impl Ledger {
    pub fn add_slot(&mut self, whole: bool) -> SlotId {
        let index = self.slots.claim();
        self.slots[index].whole = whole;
        SlotId(index)
    }

    /// Takes storage that has no handle left, or returns it if it may be freed now.
    #[must_use = "the storage must be dropped after the ledger is unlocked"]
    pub fn release(&mut self, slot: SlotId, storage: Box<dyn Send>) -> Option<Box<dyn Send>> {
        let pending = self.pending(slot).next().map(|access| access.rail);
        if let Some(rail) = pending {
            let timeline = &mut self.timelines[rail];
            timeline.releases.push_back((timeline.booked(), slot, storage));
            return None;
        }
        self.clean(slot);
        self.slots[slot.0] = Slot::default();
        self.slots.vacate(slot.0);
        Some(storage)
    }

    #[inline]
    pub(super) fn is_pending(&self, access: &Access) -> bool {
        access.seq > self.timelines[access.rail].retired
    }

    pub(super) fn pending(&self, slot: SlotId) -> impl Iterator<Item = &Access> {
        self.slots[slot.0].accesses().filter(|access| self.is_pending(access))
    }

    /// Whether all work on a parcel has retired.
    pub fn is_idle(&self, slot: SlotId) -> bool {
        self.pending(slot).next().is_none()
    }

    /// The unretired work on a parcel.
    pub fn pending_points(&self, slot: SlotId) -> Points {
        let mut points = self.pending(slot).map(|access| self.point_of(access)).collect();
        keep_latest(&mut points);
        points
    }

    /// Some of the unretired work on a parcel, if it has any but that of `except`.
    pub fn any_pending(&self, slot: SlotId, except: Option<&Rail>) -> Option<Pending> {
        let is_other = |access: &&Access| except.is_none_or(|rail| rail.index != access.rail);
        self.pending(slot).find(is_other).map(|&Access { rail, seq, .. }| Pending { rail, seq })
    }

    /// The last unretired callback of each rail of a device.
    pub fn pending_callbacks(&self, device: &Arc<dyn backend::Device>) -> Vec<Pending> {
        let pending = self.timelines.iter().filter(|timeline| timeline.epoch > timeline.retired);
        (pending.filter(|timeline| Arc::ptr_eq(&timeline.rail().device, device)))
            .map(|timeline| Pending { rail: timeline.rail().index, seq: timeline.epoch })
            .collect()
    }

    pub fn is_retired(&self, Pending { rail, seq }: Pending) -> bool {
        seq <= self.timelines[rail].retired
    }

    /// The points of those submissions that have not retired since, by rail and then in order.
    pub fn points(&self, work: &[Pending]) -> Vec<Point> {
        let mut work: Vec<_> = work.iter().filter(|work| !self.is_retired(**work)).collect();
        work.sort_unstable_by_key(|work| (work.rail, work.seq));
        work.iter().map(|work| self.timelines[work.rail].rail().at(work.seq)).collect()
    }

    fn point_of(&self, access: &Access) -> Point {
        self.timelines[access.rail].rail().at(access.seq)
    }

    /// Whether work up to `point` may have to wait for a user's code.
    pub(super) fn may_wait_for_callback(&self, point: &Point) -> bool {
        let timeline = &self.timelines[point.rail.index];
        point.seq > timeline.retired && timeline.epoch > timeline.retired
    }

    /// Adds to `points` the work that must finish before `uses`, and that the next submission to
    /// `rail` would not follow anyway. Work that conflicts with a guard is refused.
    #[inline]
    pub(super) fn add_blockers(
        &self,
        rail: Option<&Rail>,
        uses: &[Use],
        points: &mut Points,
    ) -> Result<()> {
        let is_followed = |rail: &Rail, access: &Access| {
            rail.index == access.rail
                || self.timelines[rail.index].followed.covers(access.rail, access.seq)
        };
        for usage in uses {
            let slot = &self.slots[usage.slot.0];
            if slot.is_guarded_against(usage.mode) {
                return Err(slot.refusal());
            }
            slot.for_each_conflict(usage, |access| {
                if self.is_pending(access) && !rail.is_some_and(|rail| is_followed(rail, access)) {
                    points.push(self.point_of(access));
                }
            });
        }
        if points.len() > 1 {
            keep_latest(points);
        }
        Ok(())
    }

    /// Numbers a submission that follows all its conflicts, and notes its uses. It `is_deferred`
    /// unless the back end gets it before the rail is unlocked.
    #[inline]
    pub(super) fn book(
        &mut self,
        rail: &Rail,
        kind: EntryKind,
        uses: &[Use],
        is_deferred: bool,
    ) -> Ticket {
        let timeline = &mut self.timelines[rail.index];
        let (tag_count, logged) = match &kind {
            // A replay retires command by command, from the program's own lists.
            EntryKind::Replay(program) => (program.command_count(), &[][..]),
            _ => (1, uses),
        };
        if TAG_LIMIT - timeline.last_tag <= tag_count {
            timeline.last_tag = 0;
        }
        let tag = timeline.last_tag + 1;
        timeline.last_tag += tag_count;
        let (seq, epoch) = (timeline.booked() + 1, timeline.epoch);
        let trust = timeline.doubts.book(seq, timeline.retired, is_deferred);
        timeline.entries.push_back(Entry { kind, use_count: logged.len() as u32, tag, trust });
        logged.iter().for_each(|usage| timeline.uses.push_back(usage.clone()));
        let is_retired = |old: &Access| old.seq <= self.timelines[old.rail].retired;
        let progress = Progress { epoch, is_retired };
        for usage in uses {
            let slot = &mut self.slots[usage.slot.0];
            let is_exact = !logged.is_empty()
                && !slot.whole
                && !matches!(usage.mode, Mode::Renew | Mode::Inspect);
            let access = Access { rail: rail.index, is_exact, seq, range: slot.extent(usage) };
            slot.add(usage.mode, access, &progress);
        }
        Ticket { seq, tag }
    }

    /// Books a wait, after which `rail` follows `point`.
    pub(super) fn book_wait(&mut self, rail: &Rail, kind: EntryKind, point: &Point) -> Ticket {
        let is_on_device = matches!(kind, EntryKind::Wait { .. });
        let is_open_ended = !is_on_device && self.may_wait_for_callback(point);
        let timeline = &mut self.timelines[rail.index];
        timeline.followed.advance(point.rail.index, point.seq);
        if is_on_device {
            timeline.doubts.last_wait = timeline.booked() + 1;
        } else if is_open_ended {
            timeline.epoch = timeline.booked() + 1;
        }
        self.book(rail, kind, &[], !is_on_device)
    }

    /// Notes that the last submission did nothing. Its caller still holds its kernel.
    pub(super) fn cancel(&mut self, rail: &Rail) {
        let timeline = &mut self.timelines[rail.index];
        let entry = timeline.entries.back_mut().expect("an unissued submission has not retired");
        (entry.kind, entry.trust) = (EntryKind::Void, Trust::Unknown);
        // It stands for the writes that it was to replace, and they may yet fault.
        self.reopen_doubts(rail);
    }

    /// Notes that a recording lends a parcel, none of which it has written for the borrower.
    pub fn lend(&mut self, recording: u64, slot: SlotId) {
        self.remove_recorded(recording, slot);
        self.slots[slot.0].is_used = false;
    }

    /// Whether a stream or a blocking call has used a parcel since a recording lent it.
    pub fn is_used(&self, slot: SlotId) -> bool {
        self.slots[slot.0].is_used
    }

    /// Notes the writes of an open recording.
    pub fn add_recorded(&mut self, recording: u64, uses: &[Use]) {
        for usage in uses.iter().filter(|usage| usage.mode.changes()) {
            let (recorded, new) = (&mut self.slots[usage.slot.0].recorded, usage.range.clone());
            if recorded.last() != Some(&(new.clone(), recording)) {
                recorded.push((new, recording));
            }
        }
    }

    pub fn remove_recorded(&mut self, recording: u64, slot: SlotId) {
        self.slots[slot.0].recorded.retain(|(_, writer)| *writer != recording);
    }

    /// Refuses to block on what an open recording writes: the values would not be the ones meant.
    pub fn check_not_recorded(&self, uses: &[Use]) -> Result<()> {
        if uses.iter().any(|usage| self.slots[usage.slot.0].is_recorded(&usage.range)) {
            return Err(error!(
                InvalidArgument,
                "an open recording writes this memory; finish the recording and replay it first"
            ));
        }
        Ok(())
    }

    /// Puts a guard on host memory, and returns the work that its holder must wait for.
    pub fn add_guard(&mut self, usage: &Use) -> Result<Points> {
        let (uses, mut blockers) = (std::slice::from_ref(usage), Points::new());
        let slot = &mut self.slots[usage.slot.0];
        // A writer borrows the memory exclusively, so guards still counted were forgotten.
        slot.writer = false;
        if usage.mode.writes() {
            slot.readers = 0;
        }
        self.check_not_recorded(uses)?;
        self.add_blockers(None, uses, &mut blockers)?;
        let slot = &mut self.slots[usage.slot.0];
        if usage.mode.writes() {
            slot.writer = true;
        } else {
            slot.readers += 1;
        }
        Ok(blockers)
    }

    pub fn remove_guard(&mut self, usage: &Use) {
        let slot = &mut self.slots[usage.slot.0];
        if usage.mode.writes() {
            slot.writer = false;
        } else {
            slot.readers -= 1;
        }
    }

    /// Removes the guards that were forgotten, once none can be alive.
    pub fn clear_guards(&mut self, slot: SlotId) {
        let slot = &mut self.slots[slot.0];
        (slot.readers, slot.writer) = (0, false);
    }
}

/// Leaves the last point of each rail, in the lock order.
fn keep_latest(points: &mut Points) {
    points.sort_unstable_by_key(|point| (Arc::as_ptr(&point.rail), u64::MAX - point.seq));
    points.dedup_by_key(|point| point.rail.index);
}
