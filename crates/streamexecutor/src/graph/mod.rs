//! Work that is recorded once and replayed many times.

mod program;
mod recorder;

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

pub(crate) use program::Program;
pub(crate) use recorder::{Recorder, Spares};

use crate::process::fork::{self, ParentOwned};
use crate::stream::Target;
use crate::{Device, Result, Stream};

/// Launches, copies and fills that [`Stream::replay`] queues in one cheap call.
///
/// A graph owns the memory and kernels that it uses, and its values are fixed. To change its input
/// between replays, write the memory that it reads. Clones share the same work.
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
}

/// A graph being recorded. It derefs to a [`Stream`] whose calls are kept instead of run.
///
/// Memory that it allocates belongs to the graph, and what is dropped before the end is reused
/// within the graph. Callbacks, events and waits cannot be recorded, and a blocking call on memory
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
}

impl Recording {
    /// Ends the recording. Nothing has run yet.
    pub fn finish(self) -> Result<Graph> {
        fork::check()?;
        let Target::Recording(recorder) = &*self.0.target else {
            unreachable!("a recording is made with a recorder")
        };
        let program = Arc::new(recorder.finish(&*self.context.backend));
        Ok(Graph { device: self.device().clone(), program: ParentOwned::new(program) })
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
