//! Work that is recorded once and replayed many times.

mod recorder;
mod temporaries;

use std::fmt;
use std::sync::Arc;

pub(crate) use recorder::Recorder;

use crate::memory::Kept;
use crate::order::{Program, Span, ledger};
use crate::process::fork::{self, ParentOwned};
use crate::{Device, Result};

/// Launches, copies and fills that [`Stream::replay`](crate::Stream::replay) queues in one cheap call.
///
/// A graph owns the memory and kernels that it uses, and its values are fixed. To change its input
/// between replays, write the memory that it reads. Clones share the same work.
///
/// After a replay has faulted, the graph can be replayed on another stream. What its kernels were to
/// write counts as scratch, and is clean again, if the recording allocated it or it has no handle.
/// What a kernel reads first, such as a running total, stays spoilt.
///
/// ```
/// use streamexecutor::{Device, Graph};
///
/// let device = Device::best()?;
/// let (mut input, mut output) = (device.zeros::<u8>(2)?, device.zeros::<u8>(2)?);
/// let recording = Graph::record(&device)?;
/// recording.copy(&input, &mut output)?;
/// let graph = recording.finish()?;
///
/// input.copy_from_slice(&[4, 2])?;
/// device.create_stream()?.replay(&graph)?;
/// assert_eq!(output.to_vec()?, [4, 2]);
/// # Ok::<(), streamexecutor::Error>(())
/// ```
#[derive(Clone)]
#[doc(alias = "CommandBuffer")]
pub struct Graph {
    device: Device,
    pub(crate) program: ParentOwned<Arc<Program>>,
    /// Not the program's, since a queued replay keeps that and needs no lease.
    leases: ParentOwned<Arc<[Kept]>>,
}

impl Graph {
    /// The device whose streams can replay it.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for queued work on its memory that has no handle left, and lets replays read that even
    /// if a fault spoilt it.
    ///
    /// Scratch memory does not need this. Values that the graph reads before it writes them do.
    pub fn clear_fault(&self) -> Result<()> {
        fork::check()?;
        let mut parcels = (self.leases.iter().map(Kept::parcel))
            .filter(|parcel| !parcel.has_handle() && !ledger().is_revoked(parcel.slot));
        parcels.try_for_each(|parcel| {
            Span { parcel, byte_offset: 0, byte_len: parcel.byte_len }.clear_fault()
        })
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commands = self.program.command_count();
        f.debug_struct("Graph").field("device", &self.device).field("commands", &commands).finish()
    }
}
