//! Applying finished work to faults and taint.
//!
//! Work is seen to finish late and in batches. Retiring replays it in an order that agrees with
//! every wait, so the outcome is that of checking each submission as it ran.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use smallvec::{SmallVec, smallvec};

use super::ledger::{Entry, EntryKind, Ledger, ledger};
use super::rail::Rail;
use super::taint::{Cause, Taint};
use super::{Loaded, Program};
use super::{SlotId, Use, Uses};
use crate::backend::Fault;
use crate::error::error;
use crate::{Error, ErrorKind, Result};

/// What a back end said of finished work: its first fault, or that it was lost.
pub(super) type Outcome = Result<Option<Fault>>;

/// Last references, whose destructors may call drivers, users' code or the ledger.
type Garbage = Vec<Box<dyn Send>>;

impl Rail {
    /// Retires the submissions up to `seq`, which have finished.
    pub(super) fn retire(&self, seq: u64, outcome: Outcome) {
        if outcome.is_err() {
            self.finish_awaited(seq);
        }
        self.retire_finished(seq, outcome);
    }

    pub(super) fn retire_finished(&self, seq: u64, outcome: Outcome) {
        // First, because a thread that sees the work retired may end the process.
        self.flush(seq);
        if outcome.is_ok() && seq <= self.retired() {
            return;
        }
        let mut garbage = Garbage::new();
        let mut ledger = ledger();
        if let Err(error) = &outcome {
            self.fail(seq.min(self.retired() + 1), error.clone());
        }
        // A closed rail has retired everything, and its place may be another's.
        if seq > self.retired() {
            ledger.retire(self.index, seq, outcome, &mut garbage);
        }
        drop(ledger);
        drop(garbage);
    }
}

impl Ledger {
    fn retire(&mut self, rail: u32, seq: u64, outcome: Outcome, garbage: &mut Garbage) {
        // Lost work may not have got as far as its waits, so they say nothing of other rails.
        let has_waited = outcome.is_ok();
        let mut targets: SmallVec<[_; 4]> = smallvec![(rail, seq, outcome.unwrap_or(None))];
        while let Some((rail, seq, fault)) = targets.last() {
            let timeline = &self.timelines[*rail];
            if timeline.retired >= *seq {
                self.publish(*rail, garbage);
                targets.pop();
            } else if let EntryKind::Wait { marker, upto, .. } = &timeline.entries[0].kind
                && has_waited
                && self.timelines[marker.rail].retired < *upto
            {
                targets.push((marker.rail, *upto, marker.event.fault()));
            } else {
                self.retire_next(*rail, fault.as_ref(), garbage);
            }
        }
    }

    fn publish(&mut self, rail: u32, garbage: &mut Garbage) {
        let retired = self.timelines[rail].retired;
        while let Some((_, slot, storage)) =
            self.timelines[rail].releases.pop_front_if(|(seq, ..)| *seq <= retired)
        {
            garbage.extend(self.release(slot, storage));
        }
        let timeline = &mut self.timelines[rail];
        timeline.doubts.retire(retired);
        if timeline.entries.is_empty() {
            // Going back to the start of the rings keeps a short queue in few cache lines.
            timeline.entries.clear();
            timeline.uses.clear();
        }
        timeline.rail().retired.store(retired, Release);
    }

    #[inline]
    fn retire_next(&mut self, rail: u32, reported: Option<&Fault>, garbage: &mut Garbage) {
        let timeline = &mut self.timelines[rail];
        let entry = timeline.entries.pop_front().expect("only booked work finishes");
        timeline.retired += 1;
        let may_fault = reported.is_some()
            || self.tainted_slots > 0
            || timeline.rail().fault.get().is_some()
            || matches!(
                entry.kind,
                EntryKind::Wait { inherit: Some(_), .. } | EntryKind::Inherit(_)
            );
        let uses = timeline.uses.drain(..entry.use_count as usize);
        if may_fault {
            let uses: Uses = uses.collect();
            let (rail, seq) = (timeline.rail().clone(), timeline.retired);
            self.spread_faults(&rail, seq, &entry, &uses, reported);
            if rail.status_at(seq).is_err() {
                self.timelines[rail.index].doubts.last_failed = seq;
            }
        }
        match entry.kind {
            EntryKind::Launch(kernel) => discard(kernel, garbage),
            EntryKind::Replay(program) => discard(program, garbage),
            EntryKind::Wait { marker, inherit, .. } => {
                discard(marker, garbage);
                inherit.into_iter().for_each(|point| discard(point.rail, garbage));
            }
            EntryKind::Inherit(point) => discard(point.rail, garbage),
            EntryKind::Plain | EntryKind::Void => {}
        }
    }

    #[cold]
    fn spread_faults(
        &mut self,
        rail: &Rail,
        seq: u64,
        entry: &Entry,
        uses: &[Use],
        reported: Option<&Fault>,
    ) {
        let own_fault = |kernel: &Loaded, tag| Some(kernel.explain(reported?.of_launch(tag)?));
        let fault = match &entry.kind {
            EntryKind::Void => return,
            EntryKind::Plain => None,
            EntryKind::Launch(kernel) => own_fault(kernel, entry.tag),
            EntryKind::Wait { inherit, .. } => {
                inherit.as_ref().and_then(|point| point.status().err())
            }
            // Tags repeat, so a gate can be passed on in error. Later kernels did not run even so.
            EntryKind::Inherit(point) => point.status().err().or_else(|| {
                reported?.of_launch(entry.tag)?;
                Some(error!(Fault, "a stream whose results this one reads has faulted"))
            }),
            EntryKind::Replay(program) => {
                return program.for_each_op(entry.tag, |op, tag| {
                    let mut uses = Uses::new();
                    let fault = op.kernel().and_then(|kernel| own_fault(kernel, tag));
                    self.apply(rail, seq, op.uses(&mut uses), fault, Some(program.id));
                });
            }
        };
        self.apply(rail, seq, uses, fault, None);
    }

    /// Applies one command. Tainted input comes first: it may be why the kernel faulted.
    fn apply(
        &mut self,
        rail: &Rail,
        seq: u64,
        uses: &[Use],
        fault: Option<Error>,
        graph: Option<u64>,
    ) {
        if let Some(fault) = self.taint_read_by(uses).cloned().or(fault) {
            rail.fail(seq, fault);
        }
        let cause = rail.status_at(seq).err().map(|fault| Cause { fault, graph });
        for usage in uses.iter().filter(|usage| usage.mode.writes()) {
            self.change_taint(usage.slot, |taint| {
                if !usage.mode.reads() {
                    taint.clean(&usage.range);
                }
                if let Some(cause) = cause.as_ref().filter(|_| usage.mode.changes()) {
                    taint.spoil(&usage.range, cause);
                }
            });
        }
    }

    pub(super) fn taint_read_by(&self, uses: &[Use]) -> Option<&Error> {
        let mut reads = uses.iter().filter(|usage| usage.mode.reads());
        reads.find_map(|usage| self.slots[usage.slot.0].taint.fault_in(&usage.range))
    }

    /// Whether any of the memory is tainted, as far as work has retired.
    pub(super) fn is_tainted(&self, uses: &[Use]) -> bool {
        uses.iter().any(|usage| self.slots[usage.slot.0].taint.fault_in(&usage.range).is_some())
    }

    /// Readies a replay whose conflicts have all retired. It cleans what earlier replays left in
    /// `scratch`, and gives the number of ops before the first that would read taint, if one would.
    pub(super) fn clean_ops(&mut self, program: &Program, scratch: &[Use]) -> Option<usize> {
        let is_own = |cause: &Cause| cause.graph == Some(program.id);
        for usage in scratch {
            self.change_taint(usage.slot, |taint| taint.clean_if(&usage.range, is_own));
        }
        let taint_of = |usage: &Use| (usage.slot, self.slots[usage.slot.0].taint.clone());
        let mut taints: HashMap<_, _> = program.uses().iter().map(taint_of).collect();
        let (mut count, mut is_spoilt) = (0, false);
        program.for_each_op(0, |op, _| {
            op.for_each_span(|span, mode| {
                let taint = taints.get_mut(&span.parcel.slot).expect("a program lists its parcels");
                if mode.reads() {
                    is_spoilt |= taint.fault_in(&span.range()).is_some();
                } else {
                    taint.clean(&span.range());
                }
            });
            count += usize::from(!is_spoilt);
        });
        is_spoilt.then_some(count)
    }

    /// Refuses to let tainted data reach the host.
    pub fn check_clean(&self, uses: &[Use]) -> Result<()> {
        let Some(fault) = self.taint_read_by(uses) else { return Ok(()) };
        let message = format!(
            "the memory was to be written by work that failed; overwrite it or call \
             `clear_fault`. The failure: {fault}"
        );
        Err(Error::located(ErrorKind::Fault, message, fault.fault().cloned()))
    }

    fn change_taint(&mut self, slot: SlotId, change: impl FnOnce(&mut Taint)) {
        let taint = &mut self.slots[slot.0].taint;
        self.tainted_slots -= usize::from(!taint.is_empty());
        change(taint);
        self.tainted_slots += usize::from(!taint.is_empty());
    }

    /// Cleans a whole parcel that has no unretired work.
    pub fn clean(&mut self, slot: SlotId) {
        self.change_taint(slot, |taint| *taint = Taint::default());
    }
}

impl Fault {
    fn of_launch(&self, launch_tag: u32) -> Option<&Self> {
        (self.tag() == launch_tag).then_some(self)
    }
}

#[inline]
fn discard<T: Send + 'static>(shared: Arc<T>, garbage: &mut Garbage) {
    if let Some(last) = Arc::into_inner(shared) {
        garbage.push(Box::new(last));
    }
}
