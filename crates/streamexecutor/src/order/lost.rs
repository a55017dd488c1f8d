//! Work that a driver has lost.

use std::sync::Arc;

use super::ledger::{EntryKind, Ledger, ledger};
use super::rail::{Point, Rail};
use super::retire::Outcome;

impl Rail {
    /// Lost work may not have got as far as its waits. It stands for the work that they were for,
    /// so that must finish first.
    #[cold]
    pub(super) fn finish_awaited(&self, seq: u64) {
        let mut open: Vec<(Point, Option<(u64, Outcome)>)> =
            ledger().awaited(self, seq).map(|point| (point, None)).collect();
        while let Some((point, finished)) = open.pop() {
            if let Some((seq, outcome)) = finished {
                point.rail.retire_finished(seq, outcome);
            } else if let Some((seq, outcome)) = point.finish_on_device() {
                let (rail, is_lost) = (point.rail.clone(), outcome.is_err());
                open.push((point, Some((seq, outcome))));
                if is_lost {
                    // A wait is for earlier work, but a marker can cover later work too.
                    let is_open = |point: &Point| {
                        std::ptr::eq(&*point.rail, self)
                            || open.iter().any(|(old, finished)| {
                                finished.is_some() && Arc::ptr_eq(&old.rail, &point.rail)
                            })
                    };
                    let awaited: Vec<_> = ledger().awaited(&rail, seq).collect();
                    let new: Vec<_> = awaited.into_iter().filter(|point| !is_open(point)).collect();
                    open.extend(new.into_iter().map(|point| (point, None)));
                }
            }
        }
    }
}

impl Ledger {
    /// The unretired work that a rail waits for on the device, up to `seq`.
    fn awaited(&self, rail: &Rail, seq: u64) -> impl Iterator<Item = Point> {
        let count = seq.saturating_sub(rail.retired()) as usize;
        self.timelines[rail.index].entries.iter().take(count).filter_map(|entry| {
            let EntryKind::Wait { marker, upto, .. } = &entry.kind else { return None };
            let other = &self.timelines[marker.rail];
            (other.retired < *upto).then(|| other.rail().at(*upto))
        })
    }
}
