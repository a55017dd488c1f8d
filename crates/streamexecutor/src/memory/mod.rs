//! Device memory and host memory: the typed handles, and their leases of storage.

mod allocate;
mod arc;
#[cfg(feature = "ndarray")]
mod array;
mod elements;
mod host;
mod layout;
mod lease;
mod lend;
mod loan;
mod operand;
mod owned;
mod shared;
mod slice;
mod transfer;
mod variable;
mod vector;

pub use arc::DeviceArc;
#[cfg(feature = "dlpack")]
pub(crate) use elements::check_element;
pub use host::{HostMemory, HostSlice, HostSliceMut, ReadGuard, WriteGuard};
pub(crate) use layout::check_boxes;
pub use layout::{Axes, Layout};
pub(crate) use lease::{Kept, Lease, Spares};
pub use lend::Lend;
pub use operand::{Destination, Source};
pub use owned::DeviceMemory;
pub use shared::SharedMemory;
pub use slice::{DeviceSlice, DeviceSliceMut};
pub(crate) use transfer::{check_copy, shortest_period};
pub(crate) use variable::Module;
pub use variable::Variable;
