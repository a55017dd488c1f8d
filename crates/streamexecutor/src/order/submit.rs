//! Booking submissions and issuing them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::backlog::Work;
use super::doubt::Precaution;
use super::ledger::{EntryKind, Ledger, Ticket, ledger};
use super::print::Printer;
use super::rail::{Locked, MILESTONE, MILESTONES_AHEAD, Point, Queue, Rail};
use super::{Gating, Op, Packed, Program, Use};
use crate::Result;
use crate::backend::{Command, Event, Tags};

/// Gates to pass on: each with its rail, the tags that count, and the tag to close this one with.
type Inherited = SmallVec<[(Arc<Rail>, Tags, u32); 1]>;

impl Rail {
    /// Queues work behind all that conflicts with it. `uses` are the op's.
    ///
    /// # Safety
    ///
    /// A launch is one that its kernel accepts, with arguments of this rail's device.
    #[inline]
    pub unsafe fn submit(self: &Arc<Self>, op: &Op<'_>, uses: &[Use]) -> Result<()> {
        self.status()?;
        if op.prints() && self.printer.get().is_none() {
            _ = self.printer.set(Printer::new()?);
        }
        let mut args = Packed::new();
        let shared_bytes = op.pack(&mut args);
        let command = op.command(&args, shared_bytes);
        let (needs_host, gating) = (op.needs_host(&*self.device), op.gating(command.as_ref()));
        self.when_ordered(uses, |mut queue, mut ledger| {
            // Retiring may have ended a doubt since, by finding a fault that left the gate open.
            self.status()?;
            if needs_host {
                self.hold(&mut queue)?;
            }
            ledger.doubt_inputs(self, uses, !matches!(op, Op::Replay(_)));
            let (mut after, mut inherited) = (0, Inherited::new());
            if ledger.must_settle(self, gating) {
                after = self.settle(&mut queue, &mut ledger, uses, gating, &mut inherited)?;
            }
            if gating.can_fault {
                ledger.note_risk(self);
            }
            let kind = match *op {
                Op::Launch { kernel, .. } => EntryKind::Launch(kernel.clone()),
                Op::Replay(program) => EntryKind::Replay(program.clone()),
                Op::Copy { .. } | Op::CopyBox { .. } | Op::Fill { .. } | Op::Renew(_) => {
                    EntryKind::Plain
                }
            };
            let ticket = ledger.book(self, kind, uses, queue.held);
            drop(ledger);
            if queue.held {
                queue.defer(ticket, Work::op(op, after));
            } else {
                let inherit = |(source, tags, tag): &(Arc<Rail>, _, _)| {
                    // SAFETY: the rail is locked and follows the source, which is of this device
                    // and is kept by the tag's entry.
                    unsafe { self.stream.inherit_fault(source.backend(), *tags, *tag) }
                };
                let issued = inherited.iter().try_for_each(inherit).and_then(|()| {
                    // SAFETY: the op is booked, its waits are issued, and the caller checked the rest.
                    unsafe { self.issue_packed(&mut queue, op, command.as_ref(), ticket) }
                });
                queue.booked = ticket.seq;
                // A refused command did nothing, but a replay or a library may have stopped half way.
                if let Err(error) = &issued {
                    if matches!(op, Op::Replay(_)) || op.is_call() {
                        self.fail(ticket.seq, error.clone());
                    } else {
                        super::ledger().cancel(self);
                    }
                }
                self.set_issued(&mut queue, ticket.seq);
                issued?;
            }
            self.pace(queue);
            Ok(())
        })
    }

    /// Readies the rail for a kernel that is booked next. It either books the gates to pass on, or
    /// holds the rail and gives the submission that must retire before the host looks for taint.
    #[inline(never)]
    fn settle(
        self: &Arc<Self>,
        queue: &mut Queue,
        ledger: &mut Ledger,
        uses: &[Use],
        gating: Gating,
        inherited: &mut Inherited,
    ) -> Result<u64> {
        let precaution = match gating.ignores_gate {
            true => ledger.settle_ungated(self, uses),
            false => ledger.settle(self, !queue.held),
        };
        match precaution {
            Precaution::Look(seq) => {
                self.hold(queue).inspect_err(|_| ledger.reopen_doubts(self)).map(|()| seq)
            }
            Precaution::Inherit(gates) => {
                for (point, tags) in gates {
                    let source = point.rail.clone();
                    ledger.note_risk(self);
                    let ticket = ledger.book(self, EntryKind::Inherit(point), &[], false);
                    inherited.push((source, tags, ticket.tag));
                }
                Ok(0)
            }
        }
    }

    /// Marks the work so far, so that a wait for the result covers nothing later. A `timer`, made
    /// by this rail's stream and never recorded, is recorded there too.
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
            // SAFETY: the rail is locked, and a timer is this stream's and is recorded once.
            unsafe { self.stream.record(timer) }?;
        }
        self.mark(queue, seq).map(drop)
    }

    /// Hands an op to the back end.
    ///
    /// # Safety
    ///
    /// As for [`Rail::submit`]. It is booked, its waits are issued, and it does not need the host.
    #[inline]
    pub(super) unsafe fn issue(
        self: &Arc<Self>,
        queue: &mut Queue,
        op: &Op<'_>,
        ticket: Ticket,
    ) -> Result<()> {
        let mut args = Packed::new();
        let shared_bytes = op.pack(&mut args);
        // SAFETY: the contract is the same.
        unsafe { self.issue_packed(queue, op, op.command(&args, shared_bytes).as_ref(), ticket) }
    }

    /// # Safety
    ///
    /// As for [`Rail::issue`]. `command` is the op's.
    #[inline]
    unsafe fn issue_packed(
        self: &Arc<Self>,
        queue: &mut Queue,
        op: &Op<'_>,
        command: Option<&Command<'_>>,
        ticket: Ticket,
    ) -> Result<()> {
        if let Op::Replay(program) = op {
            // SAFETY: the caller's contract covers each op of the program.
            return unsafe { self.issue_replay(queue, program, ticket) };
        }
        let Some(command) = command else {
            let renewed = if let Op::Renew(span) = op { span.region() } else { None };
            // SAFETY: the rail is locked, and the op is booked as a write.
            return renewed.map_or(Ok(()), |region| unsafe { self.stream.discard(region) });
        };
        // SAFETY: the rail is locked. Until the op retires, the ledger keeps its kernel, its memory
        // and this rail, and orders conflicting work after it.
        let submit = || unsafe {
            match (op, command) {
                (Op::Launch { kernel, .. }, Command::Launch(launch)) if kernel.prints => {
                    let printer = self.printer.get().expect("`submit` has made one");
                    printer.launch(
                        (&*self.device, self.backend()),
                        kernel,
                        launch,
                        (ticket.seq, ticket.tag),
                    )
                }
                (Op::Launch { kernel, args, .. }, _) if let Some(call) = kernel.call() => {
                    call.issue(self.backend(), args)
                }
                _ => self.stream.submit(command, ticket.tag),
            }
        };
        self.traced(queue, ticket.seq, || op.label(), submit)
    }

    /// # Safety
    ///
    /// As for [`Rail::issue`].
    unsafe fn issue_replay(
        self: &Arc<Self>,
        queue: &mut Queue,
        program: &Program,
        ticket: Ticket,
    ) -> Result<()> {
        // A trace shows each kernel, which a native graph would hide.
        if self.track.is_none()
            // SAFETY: the rail is locked.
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
