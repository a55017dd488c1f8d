//! Sharing storage between the allocations of a recording.
//!
//! A recording lends a dropped allocation's parcel to the next. Only at its end does it know which
//! allocations are seen from outside, and so must keep their values from one replay to the next.
//! Each of those keeps its parcel to itself, and the temporaries that had it before move out.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use crate::memory::Lease;
use crate::order::{OwnedOp, Parcel, SlotId};
use crate::{Device, Result};

/// The spare parcel, or else one from the pool.
pub fn lease(device: &Device, spare: Option<Arc<Lease>>, byte_len: usize) -> Result<Arc<Lease>> {
    spare.map_or_else(|| device.lease(byte_len, None).map(|(new, _)| new), Ok)
}

/// Takes the smallest of `spares` that suits an allocation.
pub fn take_spare(spares: &mut Vec<Arc<Lease>>, byte_len: usize) -> Option<Arc<Lease>> {
    let sizes = byte_len..=byte_len.saturating_mul(2).max(256);
    let (best, _) = (spares.iter().enumerate())
        .filter(|(_, spare)| sizes.contains(&spare.parcel.byte_len))
        .min_by_key(|(_, spare)| spare.parcel.byte_len)?;
    Some(spares.swap_remove(best))
}

/// One allocation's time in a parcel.
struct Stay {
    parcel: Arc<Parcel>,
    byte_len: usize,
    /// From its `Renew` to the last op that names it.
    ops: Range<usize>,
}

/// Leaves each of the `lasting` parcels to its last allocation. Returns the parcels that this takes.
pub fn move_out(
    device: &Device,
    ops: &mut Vec<OwnedOp>,
    lasting: &HashSet<SlotId>,
) -> Result<Vec<Arc<Lease>>> {
    let (mut current, mut earlier) = (HashMap::<_, Stay>::new(), Vec::new());
    for (index, op) in ops.iter_mut().enumerate() {
        if let OwnedOp::Renew(span) = op
            && let span = span.borrow()
            && lasting.contains(&span.parcel.slot)
        {
            let stay =
                Stay { parcel: span.parcel.clone(), byte_len: span.byte_len, ops: index..index };
            earlier.extend(current.insert(span.parcel.slot, stay));
        }
        op.for_each_parcel(|parcel| {
            current.entry(parcel.slot).and_modify(|stay| stay.ops.end = index + 1);
        });
    }
    earlier.sort_unstable_by_key(|stay| stay.ops.start);

    let (mut spares, mut taken, mut homes) = (Vec::new(), HashMap::new(), HashMap::new());
    let mut earlier = earlier.into_iter().peekable();
    for (index, op) in ops.iter_mut().enumerate() {
        if let Some(stay) = earlier.next_if(|stay| stay.ops.start == index) {
            let home = lease(device, take_spare(&mut spares, stay.byte_len), stay.byte_len)?;
            taken.insert(home.parcel.slot, home.clone());
            homes.insert(stay.parcel.slot, (home, stay.ops.end));
        }
        let mut ended = Vec::new();
        op.for_each_parcel(|parcel| {
            if let Some((home, end)) = homes.get(&parcel.slot) {
                ended.extend((*end == index + 1).then_some(parcel.slot));
                *parcel = home.parcel.clone();
            }
        });
        spares.extend(ended.iter().filter_map(|slot| homes.remove(slot)).map(|(home, _)| home));
    }
    // What a lasting allocation holds before a replay is its input, spoilt or not.
    ops.retain(
        |op| !matches!(op, OwnedOp::Renew(span) if lasting.contains(&span.borrow().parcel.slot)),
    );
    Ok(taken.into_values().collect())
}
