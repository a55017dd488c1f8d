//! Who waits for whom, what a fault spoils, and when storage may be reused.
//!
//! docs/architecture.md describes the protocol. In short, each submission to a [`Rail`] gets a
//! number and passes three stages:
//!
//! 1. *Booked*: the [`Ledger`] knows what it reads and writes, and so what it must wait for.
//! 2. *Issued*: the back end has it. That is at once, unless the rail is held, when it waits in
//!    the rail's backlog.
//! 3. *Retired*: it was seen to finish, and its effect on faults and taint has been applied.
//!
//! Locks are taken in this order: rails (by ascending address), a pool, the ledger. Debug builds
//! assert that. Nothing waits for queued work with a lock held, and no driver is called with the
//! ledger locked.

mod access;
mod alarm;
mod backlog;
mod callback;
mod context;
mod crew;
mod doubt;
#[cfg_attr(not(feature = "dlpack"), allow(dead_code))]
pub mod errand;
mod follow;
mod frontier;
mod guest;
mod ledger;
mod lost;
mod park;
mod patience;
mod print;
mod rail;
mod retire;
mod scribe;
mod slab;
mod slot;
mod stint;
mod submit;
mod taint;
#[cfg(all(test, not(loom)))]
mod tests;
mod wait;
mod watch;
mod work;

pub use access::hull;
pub use alarm::Alarm;
pub use callback::Callback;
pub use context::{Context, TransferRail};
pub use ledger::{Ledger, Pending, ledger};
pub use patience::{Patience, poll_each, wait_for_any};
pub use rail::{Point, Rail};
pub use slot::{Mode, SlotId, Use, check_disjoint};
pub use wait::is_in_callback;
pub use work::{
    Backing, Bound, Enqueue, Gating, HostBytes, Keeper, Loaded, Op, OwnedOp, OwnedSpan, Packed,
    Parcel, Program, Span, Uses, Variables, run_on_host,
};
