//! Learning of a stream's fault without owning the stream.

use std::fmt;
use std::sync::{Arc, Weak};

use super::Stream;
use crate::order::{Alarm, Rail};
use crate::process::fork::{self, ParentOwned};
use crate::{Error, Result};

/// Tells of one stream's fault, also after the stream has been dropped. Monitors of one stream are
/// equal.
///
/// It is for a library that must tell others when work fails. It does not look at the device: a
/// fault shows once a wait, or anything else, has found it.
///
/// ```
/// let stream = streamexecutor::Device::best()?.create_stream()?;
/// let (monitor, (sender, faults)) = (stream.monitor()?, std::sync::mpsc::channel());
/// monitor.on_fault(move |fault| _ = sender.send(fault));
/// stream.callback(|| panic!("no input"))?;
/// assert!(faults.recv().unwrap().message().contains("no input"));
/// assert!(monitor.fault().is_some());
/// # Ok::<(), streamexecutor::Error>(())
/// ```
pub struct Monitor {
    alarm: ParentOwned<Arc<Alarm>>,
    rail: Weak<Rail>,
}

impl Stream {
    /// A handle that tells of this stream's fault. A recording has none.
    pub fn monitor(&self) -> Result<Monitor> {
        let rail = self.rail("monitor")?;
        Ok(Monitor { alarm: ParentOwned::new(rail.alarm().clone()), rail: Arc::downgrade(rail) })
    }
}

impl Monitor {
    /// The stream's fault, if one has been found.
    pub fn fault(&self) -> Option<Error> {
        fork::check().err().or_else(|| self.alarm.fault())
    }

    /// Has `function` called on a library thread when a fault is found, or now if one has been.
    pub fn on_fault(&self, function: impl FnOnce(Error) + Send + 'static) {
        if !fork::is_cut_off() {
            self.alarm.listen(Box::new(function));
        }
    }

    /// Whether the stream, its work and its events are all gone, so that nothing more can happen.
    pub fn is_over(&self) -> bool {
        self.rail.strong_count() == 0
    }
}

impl PartialEq for Monitor {
    fn eq(&self, other: &Self) -> bool {
        self.rail.ptr_eq(&other.rail)
    }
}

impl Eq for Monitor {}

impl fmt::Debug for Monitor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Monitor").field("fault", &self.fault()).finish_non_exhaustive()
    }
}
