//! Booking submissions, adding the waits that they need, and issuing them.

use std::sync::{Arc, MutexGuard};

use smallvec::{SmallVec, smallvec};

use super::backlog::Work;
use super::doubt::Precaution;
use super::lane::{Lane, MILESTONE, MILESTONES_AHEAD, Point, Queue};
use super::ledger::{EntryKind, Ledger, Points, Ticket, ledger};
use super::op::Packed;
use super::{Gating, Op, Use};
use crate::Result;
use crate::backend::{Event, Tags};
use crate::graph::Program;
use crate::trace::Label;

type Locked<'a> = MutexGuard<'a, Queue>;

type LockedLanes<'a> = SmallVec<[(&'a Arc<Lane>, Locked<'a>); 4]>;

impl Lane {
    /// Queues work behind all that conflicts with it. `uses` are the op's.
    ///
    /// # Safety
    ///
    /// A launch is one that its kernel accepts, with arguments of this lane's device.
    #[inline]
    pub unsafe fn submit(self: &Arc<Self>, op: &Op<'_>, uses: &[Use]) -> Result<()> {
        self.status()?;
        let (needs_host, gating) = (op.needs_host(&*self.device), op.gating());
        self.when_ordered(uses, |mut queue, mut ledger| {
            // Retiring may have ended a doubt since, by finding a fault that left the gate open.
            self.status()?;
            ledger.doubt_inputs(self, uses, !matches!(op, Op::Replay(_)));
            let precaution = match gating {
                Gating { has_kernel: false, .. } => Precaution::None,
                Gating { ignores_gate: true, .. } => ledger.settle_ungated(self, uses),
                _ => ledger.settle(self, !queue.held && !needs_host),
            };
            let after = if let Precaution::Look(seq) = precaution { Some(seq) } else { None };
            if (needs_host || after.is_some())
                && let Err(error) = self.hold(&mut queue)
            {
                ledger.reopen_doubts(self);
                return Err(error);
            }
            let gates = if let Precaution::Inherit(gates) = &precaution { &gates[..] } else { &[] };
            let mut inherited = SmallVec::<[Ticket; 1]>::new();
            for (point, _) in gates {
                ledger.note_risk(self);
                inherited.push(ledger.book(self, EntryKind::Inherit(point.clone()), &[], false));
            }
            if gating.can_fault {
                ledger.note_risk(self);
            }
            let kind = match *op {
                Op::Launch { kernel, .. } => EntryKind::Launch(kernel.clone()),
                Op::Replay(program) => EntryKind::Replay(program.clone()),
                Op::Copy { .. } | Op::Fill { .. } | Op::Renew(_) => EntryKind::Plain,
            };
            let ticket = ledger.book(self, kind, uses, queue.held);
            drop(ledger);
            if queue.held {
                queue.defer(ticket, Work::op(op, after.unwrap_or(0)));
            } else {
                // SAFETY: all is booked, the waits are issued, and the caller checked the rest.
                let issued = unsafe {
                    self.inherit(gates, &inherited)
                        .and_then(|()| self.issue(&mut queue, op, ticket))
                };
                queue.booked = ticket.seq;
                // A refused command did nothing, but a replay may have stopped half way.
                if let Err(error) = &issued {
                    match op {
                        Op::Replay(_) => self.fail(ticket.seq, error.clone()),
                        _ => super::ledger().cancel(self),
                    }
                }
                self.set_issued(&mut queue, ticket.seq);
                issued?;
            }
            self.pace(queue);
            Ok(())
        })
    }

    /// Has the device pass other lanes' gates on to this one's.
    ///
    /// # Safety
    ///
    /// The lane is locked, and follows each point. Each has its ticket's entry, which keeps its lane.
    #[inline]
    unsafe fn inherit(&self, gates: &[(Point, Tags)], tickets: &[Ticket]) -> Result<()> {
        gates.iter().zip(tickets).try_for_each(|((point, tags), ticket)| {
            // SAFETY: the caller's contract, and only lanes of this device are doubted this way.
            unsafe { self.stream.inherit_fault(point.lane.backend(), *tags, ticket.tag) }
        })
    }

    /// Queues a function to run on a library thread, once earlier work has finished.
    pub fn call(self: &Arc<Self>, callback: Box<dyn FnOnce() + Send>) -> Result<()> {
        self.status()?;
        let mut queue = self.lock();
        self.hold(&mut queue)?;
        let mut ledger = ledger();
        let ticket = ledger.book(self, EntryKind::Plain, &[], true);
        ledger.timelines[self.index].epoch = ticket.seq;
        drop(ledger);
        queue.defer(ticket, Work::Callback(callback));
        self.pace(queue);
        Ok(())
    }

    /// Marks the work so far, so that a wait for the result covers nothing later. A `timer`, made
    /// by this lane's stream and never recorded, is recorded there too.
    pub fn record(self: &Arc<Self>, timer: Option<Arc<dyn Event>>) -> Result<Point> {
        self.status()?;
        let mut queue = self.lock();
        let point = self.at(self.record_locked(&mut queue, timer)?);
        self.pace(queue);
        Ok(point)
    }

    fn record_locked(&self, queue: &mut Queue, timer: Option<Arc<dyn Event>>) -> Result<u64> {
        if !queue.held {
            self.issue_record(queue, queue.booked + 1, timer.as_deref())?;
        }
        let ticket = ledger().book(self, EntryKind::Plain, &[], queue.held);
        if queue.held {
            queue.defer(ticket, Work::Record(timer));
        } else {
            queue.booked = ticket.seq;
            self.set_issued(queue, ticket.seq);
        }
        Ok(ticket.seq)
    }

    pub(super) fn issue_record(
        &self,
        queue: &mut Queue,
        seq: u64,
        timer: Option<&dyn Event>,
    ) -> Result<()> {
        if let Some(timer) = timer {
            // SAFETY: the lane is locked, and a timer is this stream's and is recorded once.
            unsafe { self.stream.record(timer) }?;
        }
        self.mark(queue, seq).map(drop)
    }

    /// Makes later work follow `point`, and share its fault.
    pub fn follow(self: &Arc<Self>, point: &Point) -> Result<()> {
        self.status()?;
        if Arc::ptr_eq(self, &point.lane) || (point.is_retired() && point.status().is_ok()) {
            return Ok(());
        }
        let lanes = [self.clone(), point.lane.clone()];
        let (mut queue, mut others) = self.lock_with(&lanes);
        self.add_wait(&mut queue, point, &mut others[0].1, true)?;
        drop(others);
        self.pace(queue);
        Ok(())
    }

    /// Calls `then` with this lane and the ledger locked, once nothing remains to wait for.
    #[inline]
    pub(super) fn when_ordered<T>(
        self: &Arc<Self>,
        uses: &[Use],
        then: impl FnOnce(Locked<'_>, MutexGuard<'_, Ledger>) -> Result<T>,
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

    /// The other lanes stay locked until the work is booked, so they cannot add conflicts faster
    /// than this adds waits.
    #[inline(never)]
    fn when_waits_are_added<T>(
        self: &Arc<Self>,
        mut queue: Locked<'_>,
        uses: &[Use],
        first: &Points,
        then: impl FnOnce(Locked<'_>, MutexGuard<'_, Ledger>) -> Result<T>,
    ) -> Result<T> {
        let mut blockers = Points::new();
        // Usually there is one other lane, and it is free. Trying a lock needs no order.
        if let [point] = &first[..]
            && let Ok(mut other) = point.lane.queue.try_lock()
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
        let mut lanes: SmallVec<[_; 4]> = smallvec![self.clone()];
        loop {
            lanes.extend(blockers.iter().map(|point| point.lane.clone()));
            let (mut queue, mut others) = self.lock_with(&lanes);
            'locked: loop {
                for point in &blockers {
                    let address = Arc::as_ptr(&point.lane);
                    let found =
                        others.binary_search_by_key(&address, |(lane, _)| Arc::as_ptr(lane));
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

    /// Locks lanes, this one among them, and lists the others in the lock order.
    fn lock_with<'a>(&self, lanes: &'a [Arc<Lane>]) -> (Locked<'a>, LockedLanes<'a>) {
        let mut sorted: SmallVec<[_; 4]> = lanes.iter().collect();
        sorted.sort_unstable_by_key(|lane| Arc::as_ptr(lane));
        sorted.dedup_by_key(|lane| Arc::as_ptr(lane));
        let mut locked: SmallVec<[_; 4]> =
            sorted.into_iter().map(|lane| (lane, lane.lock())).collect();
        let is_self = |(lane, _): &(&Arc<Lane>, _)| std::ptr::eq(&***lane, self);
        let own = locked.iter().position(is_self).expect("the list has this lane");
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
        let is_reachable = Arc::ptr_eq(&self.device, &point.lane.device)
            || self.device.is_peer(&*point.lane.device);
        if queue.held || is_retired || other.issued < point.seq || !is_reachable {
            self.hold(queue)?;
            let ticket = ledger().book_wait(self, EntryKind::Plain, point);
            queue.defer(ticket, Work::Wait { point: point.clone(), inherit });
            return Ok(());
        }
        let (marker, upto) = point.lane.marker_for_wait(other, point.seq)?;
        let seq = queue.booked + 1;
        // SAFETY: the lane is locked, the event is recorded on this device or a peer, and the entry
        // booked below keeps it until the wait has retired.
        let wait = || unsafe { self.stream.wait(&*marker.event) };
        self.traced(queue, seq, || Label::wait(point.lane.track.as_ref(), inherit), wait)?;
        let mut ledger = ledger();
        if inherit {
            ledger.doubt(self, point.lane.index, point.seq, true);
        }
        let inherit = inherit.then(|| point.clone());
        ledger.book_wait(self, EntryKind::Wait { marker, upto, inherit }, point);
        drop(ledger);
        queue.booked = seq;
        self.set_issued(queue, seq);
        Ok(())
    }

    /// Hands an op to the back end.
    ///
    /// # Safety
    ///
    /// As for [`Lane::submit`]. It is booked, its waits are issued, and it does not need the host.
    #[inline]
    pub(super) unsafe fn issue(
        self: &Arc<Self>,
        queue: &mut Queue,
        op: &Op<'_>,
        ticket: Ticket,
    ) -> Result<()> {
        if let Op::Replay(program) = op {
            // SAFETY: the caller's contract covers each op of the program.
            return unsafe { self.issue_replay(queue, program, ticket) };
        }
        let mut args = Packed::new();
        let shared_bytes = op.pack(&mut args);
        let Some(command) = op.command(&args, shared_bytes) else { return Ok(()) };
        // SAFETY: the lane is locked. Until the op retires, the ledger keeps its kernel and memory,
        // and orders conflicting work after it.
        let submit = || unsafe { self.stream.submit(&command, ticket.tag) };
        self.traced(queue, ticket.seq, || Label::op(op), submit)
    }

    /// # Safety
    ///
    /// As for [`Lane::issue`].
    unsafe fn issue_replay(
        self: &Arc<Self>,
        queue: &mut Queue,
        program: &Program,
        ticket: Ticket,
    ) -> Result<()> {
        // A timeline shows each kernel, which a native graph would hide.
        if self.track.is_none()
            // SAFETY: the lane is locked.
            && let Some(native) = unsafe { program.native(self) }?
        {
            // SAFETY: this stream built it, and the ledger keeps the program, which owns it.
            return unsafe { self.stream.replay(&*native, ticket.tag) };
        }
        let mut result = Ok(());
        program.for_each_op(ticket.tag, |op, tag| {
            if result.is_ok() {
                // SAFETY: the caller's contract covers each op of the program.
                result = unsafe { self.issue(queue, op, Ticket { tag, ..ticket }) };
            }
        });
        result
    }

    /// Counts a submission, and holds the caller back if it is too far ahead of the device.
    #[inline]
    pub(super) fn pace(self: &Arc<Self>, mut queue: Locked<'_>) {
        queue.since_milestone += 1;
        if queue.since_milestone >= MILESTONE {
            self.pass_milestone(queue);
        }
    }

    #[cold]
    fn pass_milestone(self: &Arc<Self>, mut queue: Locked<'_>) {
        queue.since_milestone = 0;
        // The caller's work is queued, so a failure here is not its failure. The wait records a
        // marker itself if this one is missing.
        let seq = self.record_locked(&mut queue, None).unwrap_or(queue.booked);
        queue.milestones.push_back(seq);
        if queue.milestones.len() > MILESTONES_AHEAD
            && let Some(oldest) = queue.milestones.pop_front()
        {
            drop(queue);
            // This fails only in a callback that the work is behind, which must run on.
            _ = self.at(oldest).wait();
        }
    }
}
