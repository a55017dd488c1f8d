//! Work that waits on the host, behind a callback or something else that a device cannot do.
//!
//! A held rail has a job that takes its backlog in order. So a device's queue never waits for
//! the host, and its driver's limits on queue length and on calls from callbacks do not matter.

use std::sync::Arc;

use super::callback::Callback;
use super::crew;
use super::ledger::{Ticket, ledger};
use super::rail::{Locked, Point, Queue, Rail};
use super::{Op, OwnedOp, Program, Use, Uses, run_on_host};
use crate::Result;
use crate::backend::Event;
use crate::trace::Label;

pub(super) struct Step {
    pub ticket: Ticket,
    pub work: Work,
    /// Where its bar in the trace starts, if it has had to wait.
    start: Option<Box<dyn Event>>,
}

pub(super) enum Work {
    Op {
        op: OwnedOp,
        /// The submission that must retire before the host can tell whether the op reads taint.
        after: u64,
        /// The scratch memory of a replay, as it was when the call was made.
        scratch: Vec<Use>,
    },
    Record(Option<Arc<dyn Event>>),
    Wait {
        point: Point,
        inherit: bool,
    },
    Callback(Callback),
}

impl Work {
    pub fn op(op: &Op<'_>, after: u64) -> Self {
        let scratch = if let Op::Replay(program) = op { program.scratch() } else { Vec::new() };
        Self::Op { op: OwnedOp::new(op), after, scratch }
    }
}

impl Queue {
    pub fn defer(&mut self, ticket: Ticket, work: Work) {
        self.booked = ticket.seq;
        self.backlog.push_back(Step { ticket, work, start: None });
    }

    /// Leaves the submission that a caller holds the rail for to a library thread.
    pub fn put_back(&mut self, ticket: Ticket, work: Work) {
        self.backlog.push_front(Step { ticket, work, start: None });
    }
}

impl Rail {
    /// Sends later submissions to the backlog, and starts the job that takes them from it.
    pub(super) fn hold(self: &Arc<Self>, queue: &mut Queue) -> Result<()> {
        if !queue.held {
            let rail = self.clone();
            crew::try_run(Box::new(move || rail.drain()))?;
            queue.held = true;
        }
        Ok(())
    }

    /// Lets go of a rail that a caller has held, or has a job take it over for its backlog.
    pub(super) fn hand_over(self: &Arc<Self>, queue: &mut Queue) {
        queue.held = !queue.backlog.is_empty();
        if queue.held {
            let rail = self.clone();
            crew::run(Box::new(move || rail.drain()));
        }
    }

    /// Carries out the backlog of a rail that this job holds, and lets go of it.
    pub(super) fn drain(self: &Arc<Self>) {
        loop {
            let mut queue = self.lock();
            if let Some(point) = self.awaited(&mut queue) {
                drop(queue);
                let rail = self.clone();
                if point.reach(move || rail.drain()).is_some() {
                    continue;
                }
                return;
            }
            let Some(step) = queue.backlog.pop_front() else {
                queue.held = false;
                return;
            };
            let ticket = step.ticket;
            if let Err(error) = self.carry_out(queue, step) {
                // An earlier fault comes first, and the next step must know of this one.
                self.at(ticket.seq - 1).wait_for_device();
                self.fail(ticket.seq, error);
            }
            let mut queue = self.lock();
            self.set_issued(&mut queue, ticket.seq);
            // A caller that wants the rail free must find it so once the last step is issued.
            if queue.backlog.is_empty() {
                queue.held = false;
                return;
            }
        }
    }

    /// The work that must retire before the first step of the backlog can be taken.
    fn awaited(self: &Arc<Self>, queue: &mut Queue) -> Option<Point> {
        let step = queue.backlog.front()?;
        let previous = step.ticket.seq - 1;
        let point = match &step.work {
            Work::Record(_) => return None,
            Work::Op { .. } if self.status().is_err() => return None,
            Work::Op { after, .. } if *after > self.retired() => self.at(*after),
            Work::Op { op, .. } => {
                let (bounds, mut uses) = (op.bounds(), Uses::new());
                let op = op.borrow(&bounds);
                // Earlier work of this rail may yet clean what looks tainted now.
                if !op.needs_host(&*self.device) && !ledger().is_tainted(op.uses(&mut uses)) {
                    return None;
                }
                self.at(previous)
            }
            Work::Callback(_) => self.at(previous),
            // A faulted rail waits too, so that it taints memory in the right order.
            Work::Wait { point, .. } => {
                let point = point.clone();
                if step.start.is_none() {
                    queue.backlog[0].start = self.start_bar(queue);
                }
                point
            }
        };
        (!point.is_retired()).then_some(point)
    }

    fn carry_out(self: &Arc<Self>, mut queue: Locked<'_>, step: Step) -> Result<()> {
        let Step { ticket, work, start } = step;
        match work {
            Work::Record(timer) => self.issue_record(&mut queue, ticket.seq, timer.as_deref()),
            Work::Op { op, scratch, .. } => {
                drop(queue);
                self.carry_out_unless_spoilt(&op.borrow(&op.bounds()), &scratch, ticket)
            }
            Work::Wait { point, inherit } => {
                let label = || Label::wait(point.rail.track.as_ref(), inherit);
                self.end_bar(&mut queue, start, ticket.seq, label);
                drop(queue);
                if inherit { point.status() } else { Ok(()) }
            }
            Work::Callback(callback) => {
                let name = callback.name;
                self.unlocked(
                    queue,
                    ticket,
                    || Label::callback(name),
                    || self.run_callback(callback),
                )
            }
        }
    }

    /// Carries out as much of an op as reads no taint.
    fn carry_out_unless_spoilt(
        self: &Arc<Self>,
        op: &Op<'_>,
        scratch: &[Use],
        ticket: Ticket,
    ) -> Result<()> {
        // If its memory looked tainted, everything before it has been waited for.
        if self.retired() + 1 < ticket.seq || self.status().is_err() {
            return self.carry_out_op(op, ticket);
        }
        let (mut ledger, mut uses) = (ledger(), Uses::new());
        let uses = op.uses(&mut uses);
        let clean_ops = match op {
            Op::Replay(program) if ledger.is_tainted(uses) => ledger.clean_ops(program, scratch),
            _ => ledger.taint_read_by(uses).map(|_| 0),
        };
        drop(ledger);
        let Some(count) = clean_ops else { return self.carry_out_op(op, ticket) };
        if let Op::Replay(program) = op {
            self.carry_out_ops(program, count, ticket)?;
        }
        // Retiring finds the taint too and fails the rail, which the next step must know.
        self.retire(ticket.seq, self.stream.synchronize());
        Ok(())
    }

    fn carry_out_op(self: &Arc<Self>, op: &Op<'_>, ticket: Ticket) -> Result<()> {
        if self.status().is_err() {
            return Ok(());
        }
        if !op.needs_host(&*self.device) {
            // SAFETY: `submit` booked it under the same contract, and the steps before it are done.
            return unsafe { self.issue(&mut self.lock(), op, ticket) };
        }
        if let Op::Replay(program) = op {
            return self.carry_out_ops(program, usize::MAX, ticket);
        }
        self.unlocked(
            self.lock(),
            ticket,
            || op.label(),
            || {
                self.stream.synchronize()?;
                // SAFETY: the op is booked, and all that it follows has finished.
                unsafe { run_on_host(op) }
            },
        )
    }

    /// Carries out the first `count` ops of a replay, one by one.
    fn carry_out_ops(
        self: &Arc<Self>,
        program: &Program,
        count: usize,
        ticket: Ticket,
    ) -> Result<()> {
        let (mut index, mut goes_on) = (0, Ok(true));
        program.for_each_op(ticket.tag, |op, tag| {
            let step = || {
                if program.pauses_at(index) && self.stream.synchronize()?.is_some() {
                    return Ok(false);
                }
                self.carry_out_op(op, Ticket { tag, ..ticket }).map(|()| true)
            };
            if index < count && matches!(goes_on, Ok(true)) {
                goes_on = step();
            }
            index += 1;
        });
        goes_on.map(drop)
    }

    /// Does something slow without the rail's lock, and puts it in the trace if one is kept.
    fn unlocked(
        &self,
        mut queue: Locked<'_>,
        ticket: Ticket,
        label: impl FnOnce() -> Label,
        slow: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let start = self.start_bar(&mut queue);
        drop(queue);
        // The device may take the time long after it was asked to, which would cut the bar short.
        let start = start.filter(|start| start.synchronize().is_ok());
        let result = slow();
        self.end_bar(&mut self.lock(), start, ticket.seq, label);
        result
    }
}
