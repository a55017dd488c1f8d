//! What is ordered: checked work, and the storage and kernels that it names.
//!
//! The ledger keeps these alive until their work retires, long after any handle has gone.

mod call;
mod explain;
mod flow;
mod forms;
mod loaded;
mod on_host;
mod op;
mod parcel;
mod program;
mod span;
mod variables;

pub use call::{Call, Enqueue};
pub use loaded::Loaded;
pub use on_host::run_on_host;
pub use op::{Bound, Gating, Op, OwnedOp, OwnedSpan, Packed, Uses};
pub use parcel::{Backing, HostBytes, Keeper, Parcel};
pub use program::Program;
pub use span::Span;
pub use variables::Variables;
