//! A stream whose calls are kept for a graph.

use std::ops::Deref;

use super::{Stream, Target};
use crate::graph::Recorder;
use crate::process::fork;
use crate::{Device, Graph, Result};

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
