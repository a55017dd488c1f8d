//! Submissions that their caller carries out: blocking calls, and other libraries' work.
//!
//! The caller holds the rail for its stint. Conflicting work on other rails waits as it would for a
//! callback.

use std::sync::Arc;

use super::Use;
use super::doubt::Precaution;
use super::errand;
use super::ledger::{EntryKind, Points, ledger};
use super::rail::Rail;
use super::wait::holding;
use crate::Result;
use crate::trace::Label;

/// Ends a stint, even if the caller's code panics.
struct Stint {
    rail: Arc<Rail>,
    seq: u64,
}

impl Stint {
    /// Ends a blocking call that did nothing. It stands for the work that it was to follow, so it
    /// retires only after that.
    fn abandon(self, mut blockers: Points) {
        blockers.retain(|point| !point.is_retired());
        match blockers.pop() {
            Some(point) => point.then(move || self.abandon(blockers)),
            None => self.rail.retire(self.seq, Ok(None)),
        }
    }
}

impl Drop for Stint {
    fn drop(&mut self) {
        let mut queue = self.rail.lock();
        queue.blocked_on.clear();
        self.rail.set_issued(&mut queue, self.seq);
        self.rail.hand_over(&mut queue);
    }
}

impl Rail {
    /// Runs `work` once all that conflicts with `uses` has finished, unless it would read taint.
    ///
    /// The rail has no other user, and `work` leaves nothing queued. After an error the rail may
    /// still be held.
    pub fn run_blocking(
        self: &Arc<Self>,
        uses: &[Use],
        work: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let _errands = errand::postpone();
        let mut blockers = Points::new();
        let stint = {
            let (mut queue, mut ledger) = (self.lock(), ledger());
            ledger.check_not_recorded(uses)?;
            ledger.add_blockers(Some(self), uses, &mut blockers)?;
            // Whoever uses its results waits on the host, perhaps from within a callback.
            let timeline = &mut ledger.timelines[self.index];
            timeline.epoch = timeline.booked() + 1;
            queue.booked = ledger.book(self, EntryKind::Plain, uses, true).seq;
            (queue.held, queue.blocked_on) = (true, blockers.clone());
            Stint { rail: self.clone(), seq: queue.booked }
        };
        let result = (blockers.iter().try_for_each(|point| point.wait()))
            .and_then(|()| ledger().check_clean(uses))
            .and_then(|()| work());
        if result.is_ok() {
            self.retire(stint.seq, Ok(None));
        } else {
            ledger().cancel(self);
            stint.abandon(blockers);
        }
        result
    }

    /// Lets `enqueue` put work that touches `uses` on the driver's queue, in this rail's order.
    ///
    /// It first waits for work of other rails that may spoil the memory, and for all earlier work
    /// if `enqueue` does its own `at_once`.
    pub fn run_external<T>(
        self: &Arc<Self>,
        uses: &[Use],
        at_once: bool,
        enqueue: impl FnOnce() -> T,
    ) -> Result<T> {
        let _errands = errand::postpone();
        let (stint, after) = loop {
            drop(self.end().wait_until_issued()?);
            self.status()?;
            let taken = self.when_ordered(uses, |mut queue, mut ledger| {
                if queue.held {
                    return Ok(None);
                }
                self.status()?;
                ledger.doubt_inputs(self, uses, true);
                let after = match ledger.settle(self, false) {
                    _ if at_once => Some(queue.booked),
                    Precaution::Look(seq) => Some(seq),
                    _ => None,
                };
                queue.booked = ledger.book(self, EntryKind::Plain, uses, after.is_some()).seq;
                queue.held = true;
                Ok(Some((queue.booked, after)))
            })?;
            if let Some((seq, after)) = taken {
                break (Stint { rail: self.clone(), seq }, after);
            }
        };
        if let Some(after) = after {
            self.at(after).wait_for_device();
            if ledger().is_tainted(uses) {
                self.at(stint.seq - 1).wait_for_device();
                let fault = ledger().taint_read_by(uses).cloned();
                fault.into_iter().for_each(|fault| self.fail(stint.seq, fault));
            }
            self.status()?;
        }
        let start = self.start_bar(&mut self.lock());
        let result = holding(self, enqueue);
        self.end_bar(&mut self.lock(), start, stint.seq, Label::external);
        drop(stint);
        self.pace(self.lock());
        Ok(result)
    }
}
