//! How values pass through a graph's memory, as far as faults care.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use crate::order::{Bound, Mode, Op, OwnedOp, OwnedSpan, SlotId, Span};

fn for_each_op(ops: &[OwnedOp], mut visit: impl FnMut(usize, Op<'_>)) {
    ops.iter().enumerate().for_each(|(index, op)| visit(index, op.borrow(&op.bounds())));
}

/// The kernels that would run with the gate closed, and that read what an earlier one may spoil.
pub fn pauses(ops: &[OwnedOp]) -> HashSet<usize> {
    let (mut pauses, mut doubtful, mut may_have_faulted) = (HashSet::new(), HashSet::new(), false);
    for_each_op(ops, |index, op| {
        let (gating, mut reads_doubtful) = (ops[index].gating(), false);
        op.for_each_span(|span, _| reads_doubtful |= doubtful.contains(&span.parcel.slot));
        if reads_doubtful && gating.ignores_gate {
            pauses.insert(index);
            (doubtful, may_have_faulted) = Default::default();
        }
        may_have_faulted |= gating.can_fault;
        op.for_each_span(|span, mode| {
            if may_have_faulted && mode.writes() {
                doubtful.insert(span.parcel.slot);
            }
        });
    });
    pauses
}

/// The memory that the graph first names as an output that a kernel starts by writing. Any other
/// memory is either overwritten anyway, or is read as the last replay left it.
pub fn first_outputs(ops: &[OwnedOp]) -> Vec<OwnedSpan> {
    let (mut outputs, mut named) = (Vec::new(), HashMap::<SlotId, Ranges>::new());
    for_each_op(ops, |_, op| {
        if let Op::Launch { kernel, args, .. } = op {
            for &number in kernel.updated {
                if let Bound::Slice { span, len: 1.., .. } = args[number] {
                    named.entry(span.parcel.slot).or_default().add(span.range(), |_| ());
                }
            }
        }
        op.for_each_span(|span, mode| {
            named.entry(span.parcel.slot).or_default().add(span.range(), |new| {
                if mode == Mode::Update && op.kernel().is_some() {
                    let (byte_offset, byte_len) = (new.start, new.len());
                    outputs.push(OwnedSpan::new(Span { byte_offset, byte_len, ..span }));
                }
            });
        });
    });
    outputs
}

/// The end of each of some disjoint ranges, by its start.
#[derive(Default)]
struct Ranges(BTreeMap<usize, usize>);

impl Ranges {
    /// Adds a range, and visits the parts of it that are new.
    fn add(&mut self, range: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
        let (mut joined, mut unseen_end) = (range.clone(), range.end);
        while let Some((&start, &end)) = self.0.range(..=range.end).next_back()
            && end >= range.start
        {
            self.0.remove(&start);
            if end < unseen_end {
                visit(end..unseen_end);
            }
            (unseen_end, joined) = (start, start.min(joined.start)..end.max(joined.end));
        }
        if range.start < unseen_end {
            visit(range.start..unseen_end);
        }
        self.0.insert(joined.start, joined.end);
    }
}
