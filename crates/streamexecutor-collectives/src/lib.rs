//! Moves and combines data between devices: in one process, or with the feature `mpi` in many.
//!
//! A [`Communicator`] is one rank of a group, with one device. Its calls are queued on a stream and
//! ordered like copies. `docs/collectives.md` in the repository is the manual.
//!
//! ```
//! use streamexecutor::Device;
//! use streamexecutor_collectives::{Communicator, Reduction};
//!
//! let device = Device::best()?;
//! let mut totals = Vec::new();
//! for rank in Communicator::from_devices(&[device.clone(), device.clone()])? {
//!     let mut x = device.upload(&[1, 10 * rank.rank() as u32])?;
//!     rank.all_reduce_in_place(&device.create_stream()?, &mut x, Reduction::Sum)?;
//!     totals.push(x);
//! }
//! assert_eq!(totals[0].to_vec()?, [2, 10]);
//! # Ok::<(), streamexecutor::Error>(())
//! ```

mod agree;
mod call;
mod communicator;
#[cfg(feature = "mpi")]
mod job;
mod link;
mod local;
mod nccl;
mod number;
mod queue;
mod rank;
mod wait;

pub use communicator::Communicator;
#[cfg(feature = "mpi")]
pub use mpi;
pub use number::{Reducible, Reduction};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/collectives.md")]
struct Manual;
