//! A user's function as a submission.

use std::sync::Arc;

use super::backlog::Work;
use super::ledger::{EntryKind, Ticket, ledger};
use super::rail::Rail;
use super::wait::holding;
use super::{Use, Uses, errand};
use crate::Result;
use crate::error::error;
use crate::sync::catch_panic;

type Function = Box<dyn FnOnce(&Rail) -> Result<()> + Send>;

/// A function that holds its rail while it runs. Its error is the rail's fault.
pub struct Callback {
    /// What the trace calls it.
    pub name: &'static str,
    pub uses: Vec<Use>,
    pub function: Function,
}

impl Rail {
    /// Queues a function to run on a library thread, once earlier work and all that conflicts with
    /// its memory have finished.
    ///
    /// If they have and its memory is clean, `is_brief` is asked whether to run it on this thread.
    pub fn call(
        self: &Arc<Self>,
        callback: Callback,
        is_brief: Option<impl FnOnce() -> bool>,
    ) -> Result<()> {
        self.status()?;
        // A trace times only what library threads run.
        let is_brief = is_brief.filter(|_| self.track.is_none() && self.end().poll());
        // It is dropped out here after an error, since its destructor is a user's code.
        let (uses, mut callback) = (Uses::from(&callback.uses[..]), Some(callback));
        let own = self.when_ordered(&uses, |mut queue, mut ledger| {
            let is_own = is_brief.is_some()
                && !queue.held
                && self.retired() == queue.booked
                && self.status().is_ok()
                && !ledger.is_tainted(&uses);
            if !is_own {
                self.hold(&mut queue)?;
            }
            let timeline = &mut ledger.timelines[self.index];
            timeline.epoch = timeline.booked() + 1;
            let ticket = ledger.book(self, EntryKind::Plain, &uses, true);
            drop(ledger);
            if is_own {
                (queue.booked, queue.held) = (ticket.seq, true);
                return Ok(Some(ticket));
            }
            queue.defer(ticket, Work::Callback(callback.take().expect("it is booked once")));
            self.pace(queue);
            Ok(None)
        })?;
        if let (Some(ticket), Some(is_brief), Some(callback)) = (own, is_brief, callback) {
            self.call_here(ticket, is_brief, callback);
        }
        Ok(())
    }

    /// Runs a callback that this thread holds the rail for, or else hands both to a library thread.
    fn call_here(
        self: &Arc<Self>,
        ticket: Ticket,
        is_brief: impl FnOnce() -> bool,
        callback: Callback,
    ) {
        let _errands = errand::postpone();
        let mut queue = if holding(self, || catch_panic(is_brief)) == Ok(true) {
            if let Err(error) = self.run_callback(callback) {
                self.fail(ticket.seq, error);
            }
            let mut queue = self.lock();
            self.set_issued(&mut queue, ticket.seq);
            queue
        } else {
            let mut queue = self.lock();
            queue.put_back(ticket, Work::Callback(callback));
            queue
        };
        self.hand_over(&mut queue);
        self.pace(queue);
    }

    /// Runs a callback whose earlier work has retired, unless that failed or spoilt its memory.
    pub(super) fn run_callback(
        self: &Arc<Self>,
        Callback { uses, function, .. }: Callback,
    ) -> Result<()> {
        let run = || {
            self.status()?;
            let taint = ledger().taint_read_by(&uses).cloned();
            taint.map_or_else(|| function(self), Err)
        };
        holding(self, || catch_panic(run))
            .map_err(|message| error!(Fault, "a callback panicked: {message}"))?
    }
}
