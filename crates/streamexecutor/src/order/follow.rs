//! Making a rail wait for others: for an event, and for the work that conflicts with its own.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::Use;
use super::backlog::Work;
use super::ledger::{EntryKind, Ledger, Points, ledger};
use super::rail::{Locked, Point, Queue, Rail};
use crate::Result;
use crate::sync::RankedGuard;
use crate::trace::Label;

type LockedRails<'a> = SmallVec<[(&'a Arc<Rail>, Locked<'a>); 4]>;

impl Rail {
    /// Makes later work follow `point`, and share its fault.
    pub fn follow(self: &Arc<Self>, point: &Point) -> Result<()> {
        self.status()?;
        if Arc::ptr_eq(self, &point.rail) || (point.is_retired() && point.status().is_ok()) {
            return Ok(());
        }
        let rails = [self.clone(), point.rail.clone()];
        let (mut queue, mut others) = self.lock_with(&rails);
        self.add_wait(&mut queue, point, &mut others[0].1, true)?;
        drop(others);
        self.pace(queue);
        Ok(())
    }

    /// Calls `then` with this rail and the ledger locked, once nothing remains to wait for.
    #[inline]
    pub(super) fn when_ordered<T>(
        self: &Arc<Self>,
        uses: &[Use],
        then: impl FnOnce(Locked<'_>, RankedGuard<'_, Ledger>) -> Result<T>,
    ) -> Result<T> {
        let mut blockers = Points::new();
        let (queue, ledger) = (self.lock(), ledger());
        ledger.add_blockers(Some(self), uses, &mut blockers)?;
        if blockers.is_empty() {
            return then(queue, ledger);
        }
        drop(ledger);
        self.when_waits_are_added(queue, uses, &blockers, then)
    }

    /// The other rails stay locked until the work is booked, so they cannot add conflicts faster
    /// than this adds waits.
    #[inline(never)]
    fn when_waits_are_added<T>(
        self: &Arc<Self>,
        mut queue: Locked<'_>,
        uses: &[Use],
        first: &Points,
        then: impl FnOnce(Locked<'_>, RankedGuard<'_, Ledger>) -> Result<T>,
    ) -> Result<T> {
        let mut blockers = Points::new();
        // Usually there is one other rail, and it is free. Trying a lock needs no order.
        if let [point] = &first[..]
            && let Some(mut other) = point.rail.queue.try_lock()
        {
            self.add_wait(&mut queue, point, &mut other, false)?;
            let ledger = ledger();
            ledger.add_blockers(Some(self), uses, &mut blockers)?;
            if blockers.is_empty() {
                drop(other);
                return then(queue, ledger);
            }
        } else {
            blockers.clone_from(first);
        }
        drop(queue);
        let mut rails: SmallVec<[_; 4]> = smallvec![self.clone()];
        loop {
            rails.extend(blockers.iter().map(|point| point.rail.clone()));
            let (mut queue, mut others) = self.lock_with(&rails);
            'locked: loop {
                for point in &blockers {
                    let address = Arc::as_ptr(&point.rail);
                    let found =
                        others.binary_search_by_key(&address, |(rail, _)| Arc::as_ptr(rail));
                    let Ok(index) = found else { break 'locked };
                    self.add_wait(&mut queue, point, &mut others[index].1, false)?;
                }
                blockers.clear();
                let ledger = ledger();
                ledger.add_blockers(Some(self), uses, &mut blockers)?;
                if blockers.is_empty() {
                    drop(others);
                    return then(queue, ledger);
                }
            }
        }
    }

    /// Locks rails, this one among them, and lists the others in the lock order.
    fn lock_with<'a>(&self, rails: &'a [Arc<Rail>]) -> (Locked<'a>, LockedRails<'a>) {
        let mut sorted: SmallVec<[_; 4]> = rails.iter().collect();
        sorted.sort_unstable_by_key(|rail| Arc::as_ptr(rail));
        sorted.dedup_by_key(|rail| Arc::as_ptr(rail));
        let mut locked: SmallVec<[_; 4]> =
            sorted.into_iter().map(|rail| (rail, rail.lock())).collect();
        let is_self = |(rail, _): &(&Arc<Rail>, _)| std::ptr::eq(&***rail, self);
        let own = locked.iter().position(is_self).expect("the list has this rail");
        (locked.remove(own).1, locked)
    }

    /// Waits on the device if the back end has both sides, and on a library thread if not.
    fn add_wait(
        self: &Arc<Self>,
        queue: &mut Queue,
        point: &Point,
        other: &mut Queue,
        inherit: bool,
    ) -> Result<()> {
        let is_retired = point.is_retired();
        if is_retired && !inherit {
            return Ok(());
        }
        let is_reachable = Arc::ptr_eq(&self.device, &point.rail.device)
            || self.device.is_peer(&*point.rail.device);
        if queue.held || is_retired || other.issued < point.seq || !is_reachable {
            self.hold(queue)?;
            let ticket = ledger().book_wait(self, EntryKind::Plain, point);
            queue.defer(ticket, Work::Wait { point: point.clone(), inherit });
            return Ok(());
        }
        let (marker, upto) = point.rail.marker_for_wait(other, point.seq)?;
        let seq = queue.booked + 1;
        // SAFETY: the rail is locked, the event is recorded on this device or a peer, and the entry
        // booked below keeps it until the wait has retired.
        let wait = || unsafe { self.stream.wait(&*marker.event) };
        self.traced(queue, seq, || Label::wait(point.rail.track.as_ref(), inherit), wait)?;
        let mut ledger = ledger();
        if inherit {
            ledger.doubt(self, point.rail.index, point.seq, true);
        }
        let inherit = inherit.then(|| point.clone());
        ledger.book_wait(self, EntryKind::Wait { marker, upto, inherit }, point);
        drop(ledger);
        queue.booked = seq;
        self.set_issued(queue, seq);
        Ok(())
    }
}
