//! Keeping kernels off memory that a fault may have spoilt, before the host knows whether it has.
//!
//! A rail's own faults close its gate. A rail that reads what unfinished work of another writes, or
//! is told to wait for it, is in *doubt* until its next kernel. Before that kernel the device passes
//! the other gate on, or else the host waits for the work and looks.

use std::sync::Arc;

use smallvec::SmallVec;

use super::access::Access;
use super::frontier::Frontier;
use super::ledger::Ledger;
use super::rail::{Point, Rail};
use super::{Gating, Mode, Use};
use crate::backend::Tags;

/// What another rail can know of whether a submission failed, before it retires.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Trust {
    /// No unretired work up to it can fault.
    Sure,
    /// It has failed if and only if its rail's gate was closed by then.
    Gated,
    /// Only retiring will tell.
    Unknown,
}

/// One rail's standing.
#[derive(Default)]
pub(super) struct Doubts {
    /// The last submission that can close the gate.
    last_risk: u64,
    /// The last wait on the device.
    pub last_wait: u64,
    /// The last submission that retired as failed, here or on an earlier rail in this place.
    pub last_failed: u64,
    /// The last submission that was booked in doubt.
    last_doubted: u64,
    /// Submissions of other rails, whose failure would be this rail's without its gate closing.
    sources: Frontier,
    /// It may also have failed in a way that no gate shows.
    is_opaque: bool,
    /// For each rail index, the last submission whose failure is already known to be this rail's.
    shared: Frontier,
}

impl Doubts {
    #[inline]
    fn is_open(&self) -> bool {
        self.is_opaque || !self.sources.is_empty()
    }

    /// Notes a new submission. A deferred one may be left out without the gate closing.
    #[inline]
    pub fn book(&mut self, seq: u64, retired: u64, is_deferred: bool) -> Trust {
        if self.is_open() {
            self.last_doubted = seq;
            Trust::Unknown
        } else if is_deferred {
            Trust::Unknown
        } else if self.last_risk > retired {
            Trust::Gated
        } else {
            Trust::Sure
        }
    }

    /// Forgets what retiring has decided.
    #[inline]
    pub fn retire(&mut self, retired: u64) {
        if self.last_doubted <= retired {
            self.close();
        }
    }

    #[inline]
    fn close(&mut self) {
        self.sources.clear();
        self.is_opaque = false;
    }

    pub fn reopen(&mut self) {
        *self = Self { last_failed: self.last_failed, ..Self::default() };
    }
}

/// What must happen before a kernel may run.
pub(super) enum Precaution {
    /// The gate must close if one of these commands closed that of its own rail.
    Inherit(SmallVec<[(Point, Tags); 1]>),
    /// The rail must retire up to this number, and the host must then look for taint.
    Look(u64),
}

impl Ledger {
    /// Notes what the next submission to `rail` may catch from the memory that it uses.
    ///
    /// Uses that are not exact may read any of their bytes, or leave them as they are.
    #[inline]
    pub(super) fn doubt_inputs(&mut self, rail: &Rail, uses: &[Use], are_exact: bool) {
        for usage in uses {
            let slot = &self.slots[usage.slot.0];
            let is_exact = are_exact && !slot.whole;
            if is_exact && !usage.mode.reads() {
                continue;
            }
            let is_foreign = |write: &Access| write.rail != rail.index;
            if !slot.taint.is_empty()
                || slot.writes.overlapping(&slot.extent(usage)).iter().any(is_foreign)
            {
                self.doubt_input(rail, usage, is_exact);
            }
        }
    }

    fn doubt_input(&mut self, rail: &Rail, usage: &Use, is_exact: bool) {
        let slot = &self.slots[usage.slot.0];
        let writes = slot.writes.overlapping(&slot.extent(usage)).iter();
        let sources: SmallVec<[_; 4]> = writes
            .filter(|write| write.rail != rail.index && self.is_pending(write))
            .map(|write| (write.rail, write.seq, write.is_exact))
            .collect();
        self.timelines[rail.index].doubts.is_opaque |= slot.taint.fault_in(&usage.range).is_some();
        for (source, seq, is_written) in sources {
            self.doubt(rail, source, seq, is_exact && is_written);
        }
    }

    /// Notes that `rail` fails if a submission of another did, or only may if not `is_exact`.
    pub(super) fn doubt(&mut self, rail: &Rail, source: u32, seq: u64, is_exact: bool) {
        let trust = self.trust(source, seq);
        let is_near = || Arc::ptr_eq(&self.timelines[source].rail().device, &rail.device);
        let can_inherit = trust == Trust::Gated && is_exact && rail.inherits_faults && is_near();
        let doubts = &mut self.timelines[rail.index].doubts;
        if trust == Trust::Sure || doubts.shared.covers(source, seq) {
            return;
        }
        if can_inherit {
            doubts.shared.advance(source, seq);
            doubts.sources.advance(source, seq);
        } else {
            doubts.is_opaque = true;
        }
    }

    /// Notes that the next submission to `rail` can close its gate.
    #[inline]
    pub(super) fn note_risk(&mut self, rail: &Rail) {
        let timeline = &mut self.timelines[rail.index];
        timeline.doubts.last_risk = timeline.booked() + 1;
    }

    /// Leaves all that `rail` has booked in doubt, after a submission that did not happen.
    pub(super) fn reopen_doubts(&mut self, rail: &Rail) {
        let timeline = &mut self.timelines[rail.index];
        (timeline.doubts.is_opaque, timeline.doubts.last_doubted) = (true, timeline.booked());
    }

    fn trust(&self, rail: u32, seq: u64) -> Trust {
        let timeline = &self.timelines[rail];
        if seq <= timeline.retired {
            if timeline.doubts.last_failed < seq { Trust::Sure } else { Trust::Unknown }
        } else if timeline.rail().fault.get().is_some() {
            Trust::Unknown
        } else {
            timeline.entry(seq).trust
        }
    }

    /// Whether work that is booked next must [settle](Ledger::settle) first.
    #[inline]
    pub(super) fn must_settle(&self, rail: &Rail, gating: Gating) -> bool {
        gating.ignores_gate || gating.has_kernel && self.timelines[rail.index].doubts.is_open()
    }

    /// Ends the doubts of `rail`, for a kernel that is booked next.
    pub(super) fn settle(&mut self, rail: &Rail, may_inherit: bool) -> Precaution {
        let doubts = &self.timelines[rail.index].doubts;
        if !doubts.is_open() {
            return Precaution::Inherit(SmallVec::new());
        }
        let (mut gates, mut must_look) = (SmallVec::new(), doubts.is_opaque || !may_inherit);
        for (source, seq) in doubts.sources.iter() {
            let timeline = &self.timelines[source];
            match self.trust(source, seq) {
                Trust::Sure => {}
                Trust::Gated => {
                    let tags = Tags::new(timeline.entries[0].tag, timeline.entry(seq).tag);
                    gates.push((timeline.rail().at(seq), tags));
                }
                Trust::Unknown => must_look = true,
            }
        }
        let look = Precaution::Look(doubts.last_wait.max(doubts.last_doubted));
        self.timelines[rail.index].doubts.close();
        if must_look { look } else { Precaution::Inherit(gates) }
    }

    /// As [`Ledger::settle`], for a kernel that would run with the gate closed.
    pub(super) fn settle_ungated(&mut self, rail: &Rail, uses: &[Use]) -> Precaution {
        let timeline = &self.timelines[rail.index];
        let (doubts, mut look) = (&timeline.doubts, None);
        for usage in uses.iter().filter(|usage| usage.mode != Mode::Overwrite) {
            let slot = &self.slots[usage.slot.0];
            for write in slot.writes.overlapping(&slot.extent(usage)) {
                if write.rail == rail.index {
                    let risk = write.seq.min(doubts.last_risk);
                    look = look.max((risk > timeline.retired).then_some(risk));
                } else if self.is_pending(write) && self.trust(write.rail, write.seq) != Trust::Sure
                {
                    look = look.max(Some(doubts.last_wait));
                }
            }
        }
        if let Precaution::Look(seq) = self.settle(rail, false) {
            look = look.max(Some(seq));
        }
        look.map_or(Precaution::Inherit(SmallVec::new()), Precaution::Look)
    }
}
