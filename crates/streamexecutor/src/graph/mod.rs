//! Work that is recorded once and replayed many times.

mod flow;
mod program;
mod recorder;
mod temporaries;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

pub(crate) use program::Program;
pub(crate) use recorder::{Recorder, Spares};

use crate::memory::{Kept, Span};
use crate::process::fork::{self, ParentOwned};
use crate::stream::Target;
use crate::{Device, Result, Stream};

/// Launches, copies and fills that [`Stream::replay`] queues in one cheap call.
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

/// A graph being recorded. It derefs to a [`Stream`] whose calls are kept instead of run.
///
/// Memory that it allocates belongs to the graph, and what is dropped before the end is reused
/// within the graph. What is kept, or is given values from outside, shares no storage. Callbacks, events and waits cannot be recorded, and a blocking call on memory
/// that the recording writes is an error until it is finished or dropped.
#[derive(Debug)]
pub struct Recording(Stream);

impl Graph {
    /// Starts recording work for a device.
    pub fn record(device: &Device) -> Result<Recording> {
        Stream::new(device, || Target::Recording(Recorder::new())).map(Recording)
    }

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
        let mut blocks = self.leases.iter().map(Kept::block).filter(|block| !block.has_handle());
        blocks.try_for_each(|block| {
            Span { block, byte_offset: 0, byte_len: block.byte_len }.clear_fault()
        })
    }
}

impl Recording {
    /// Ends the recording. Nothing has run yet.
    pub fn finish(self) -> Result<Graph> {
        fork::check()?;
        let Target::Recording(recorder) = &*self.0.target else {
            unreachable!("a recording is made with a recorder")
        };
        recorder.finish(self.device()).map_err(|error| error.during("finish"))
    }
}

impl Deref for Recording {
    type Target = Stream;

    fn deref(&self) -> &Stream {
        &self.0
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commands = self.program.command_count();
        f.debug_struct("Graph").field("device", &self.device).field("commands", &commands).finish()
    }
}
