//! What the ledger does for memory that goes back to a user or to another library.

use super::SlotId;
use super::ledger::{Ledger, Points};

impl Ledger {
    /// Refuses all further work on a parcel, and gives the work that is booked already.
    pub fn revoke(&mut self, slot: SlotId) -> Points {
        self.slots[slot.0].is_revoked = true;
        self.pending_points(slot)
    }

    pub fn is_revoked(&self, slot: SlotId) -> bool {
        self.slots[slot.0].is_revoked
    }

    /// Lets a revoked parcel have a new owner, once no graph holds it.
    pub fn reinstate(&mut self, slot: SlotId) {
        self.slots[slot.0].is_revoked = false;
    }

    /// All the unretired work on a parcel, in a form that may outlive it.
    #[cfg(feature = "dlpack")]
    pub fn all_pending(&self, slot: SlotId) -> Vec<super::Pending> {
        self.pending(slot)
            .map(|access| super::Pending { rail: access.rail, seq: access.seq })
            .collect()
    }
}
