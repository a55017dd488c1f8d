//! Device memory, host memory, and the pool behind them.

mod arc;
mod block;
mod cache;
mod context;
mod host;
mod operand;
mod owned;
mod pool;
mod pressure;
mod shared;
mod slice;
mod span;
mod transfer;

pub use arc::DeviceArc;
pub(crate) use block::{Backing, Block, Kept, Lease};
pub(crate) use context::Context;
pub use host::{HostMemory, HostSlice, HostSliceMut, ReadGuard, WriteGuard};
pub use operand::{Destination, Source};
pub use owned::DeviceMemory;
pub use pool::MemoryStats;
pub(crate) use pool::Pool;
pub use shared::SharedMemory;
pub use slice::{DeviceSlice, DeviceSliceMut};
pub(crate) use span::Span;
pub(crate) use transfer::{check_copy, run_on_host, shortest_period};
