//! Keeping imports of the same bytes apart.
//!
//! Each import is a parcel of its own, so the ledger cannot see that two overlap. Those that would
//! conflict are refused while both have handles. Afterwards, the later one follows the earlier's work.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::error::error;
use crate::memory::Lease;
use crate::order::{Pending, Point, ledger};
use crate::process::fork;
use crate::sync::lock;
use crate::{DeviceArc, Result};

struct Entry {
    id: u64,
    /// CUDA's addresses are unified with the host's, so no two kinds of memory have the same.
    bytes: Range<usize>,
    is_writable: bool,
    /// It is this library's own memory, come back. The ledger does see two of these overlap.
    is_own: bool,
    /// The work that was unfinished when the claim ended, if it has.
    left: Option<Vec<Pending>>,
}

/// The last id, and the entries. It is locked before the ledger.
static CLAIMS: Mutex<(u64, Vec<Entry>)> = Mutex::new((0, Vec::new()));

/// The right to use a range of addresses, for the work on one lease.
pub struct Claim {
    id: u64,
    memory: Option<DeviceArc<u8>>,
}

impl Claim {
    /// Claims bytes, and gives the work of earlier imports that conflicts with using them.
    pub fn take(bytes: Range<usize>, is_writable: bool) -> Result<(Self, Vec<Point>)> {
        Self::add(bytes, is_writable, None)
    }

    /// The same for memory of this library, which another may have been given too.
    pub fn take_own(
        memory: &DeviceArc<u8>,
        bytes: Range<usize>,
        is_writable: bool,
    ) -> Result<(Self, Vec<Point>)> {
        Self::add(bytes, is_writable, Some(memory))
    }

    fn add(
        bytes: Range<usize>,
        is_writable: bool,
        own: Option<&DeviceArc<u8>>,
    ) -> Result<(Self, Vec<Point>)> {
        let is_own = own.is_some();
        let (last_id, entries) = &mut *lock(&CLAIMS);
        let ledger = ledger();
        entries.retain_mut(|entry| {
            entry.left.iter_mut().for_each(|left| left.retain(|work| !ledger.is_retired(*work)));
            entry.left.as_ref().is_none_or(|left| !left.is_empty())
        });
        let conflicts = entries.iter().filter(|entry| {
            (is_writable || entry.is_writable)
                && !(is_own && entry.is_own)
                && bytes.start.max(entry.bytes.start) < bytes.end.min(entry.bytes.end)
        });
        let mut earlier = Vec::new();
        for entry in conflicts {
            earlier.extend(entry.left.as_ref().ok_or_else(|| {
                error!(
                    InvalidArgument,
                    "the tensor overlaps another that is imported, and one of them is to be \
                     written; pass tensors that are apart, or drop the other first"
                )
            })?);
        }
        *last_id += 1;
        entries.push(Entry { id: *last_id, bytes, is_writable, is_own, left: None });
        Ok((Self { id: *last_id, memory: own.cloned() }, ledger.points(&earlier)))
    }

    /// Makes it last as long as a new lease does.
    pub fn cover(mut self, lease: Arc<Lease>) -> Arc<Lease> {
        lease.wrapped(|inner| {
            self.memory = Some(DeviceArc::new(inner, 0..0));
            self
        })
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if fork::is_cut_off() {
            return;
        }
        let left =
            self.memory.as_ref().map(|memory| ledger().all_pending(memory.span().parcel.slot));
        let entries = &mut lock(&CLAIMS).1;
        let own = entries.binary_search_by_key(&self.id, |entry| entry.id);
        entries[own.expect("an entry outlives its claim")].left = Some(left.unwrap_or_default());
    }
}
