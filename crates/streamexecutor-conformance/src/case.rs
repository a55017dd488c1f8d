//! What a case is, and how one is run.

use std::fmt;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use streamexecutor::{Device, Dialect, Error, KernelDef};

/// A case that takes longer has hung. Emulated devices on busy machines need minutes.
const HANG: Duration = Duration::from_secs(300);

/// Why a case ended early, other than by a failed assertion.
#[derive(Debug)]
pub(crate) enum Stop {
    Skip(String),
    Error(String),
}

impl From<Error> for Stop {
    #[track_caller]
    fn from(error: Error) -> Self {
        Stop::Error(format!("{}: {:?}: {error}", std::panic::Location::caller(), error.kind()))
    }
}

pub(crate) type Check<T = ()> = Result<T, Stop>;

/// Ends a case that does not apply to this device.
pub(crate) fn skip<T>(reason: impl Into<String>) -> Check<T> {
    Err(Stop::Skip(reason.into()))
}

/// The cases of one file, and the kernels that it defines.
pub(crate) struct Part {
    pub cases: &'static [Case],
    pub kernels: fn() -> Vec<KernelSource>,
}

/// Defines a file's `PART` from its group, its `fn(&Device) -> Check` cases and its kernels.
macro_rules! part {
    (
        group: $group:literal,
        cases: [$($case:ident),* $(,)?]
        $(, kernels: [$($def:expr),* $(,)?])? $(,)?
    ) => {
        pub(crate) const PART: $crate::case::Part = $crate::case::Part {
            cases: &[$($crate::Case { group: $group, name: stringify!($case), check: $case }),*],
            kernels: || vec![$($($crate::KernelSource::of(stringify!($def), &$def)),*)?],
        };
    };
}

/// One named check of a device. It displays as `group::name`.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub(crate) group: &'static str,
    pub(crate) name: &'static str,
    pub(crate) check: fn(&Device) -> Check,
}

/// How a [`Case`] went.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub enum Outcome {
    /// The device did what it must.
    Passed,
    /// The case does not apply to the device, for this reason.
    Skipped(String),
    /// What went wrong.
    Failed(String),
}

impl Case {
    /// The group, such as `memory`.
    pub fn group(&self) -> &'static str {
        self.group
    }

    /// The behaviour that it pins, such as `unequal_lengths_are_refused`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Runs the case on a thread of its own. After five minutes it has failed, and that thread is
    /// left behind.
    pub fn run(&self, device: &Device) -> Outcome {
        let (check, device) = (self.check, device.clone());
        let (running, ended) = mpsc::channel::<()>();
        let spawned = thread::Builder::new().name(self.to_string()).spawn(move || {
            let _running = running;
            check(&device)
        });
        let thread = match spawned {
            Ok(thread) => thread,
            Err(error) => return Outcome::Failed(format!("cannot start a thread: {error}")),
        };
        if ended.recv_timeout(HANG) == Err(RecvTimeoutError::Timeout) {
            return Outcome::Failed(format!("hung: no result after {HANG:?}"));
        }
        match thread.join() {
            Ok(Ok(())) => Outcome::Passed,
            Ok(Err(Stop::Skip(reason))) => Outcome::Skipped(reason),
            Ok(Err(Stop::Error(message))) => Outcome::Failed(message),
            Err(panic) => {
                let formatted = panic.downcast_ref::<String>().map(String::as_str);
                let message = formatted.or_else(|| panic.downcast_ref::<&str>().copied());
                Outcome::Failed(message.unwrap_or("panicked").to_owned())
            }
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::{}", self.group, self.name)
    }
}

/// The generated C of one kernel of the suite.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KernelSource {
    /// The Rust expression that names it, generic arguments included.
    pub name: &'static str,
    /// A whole translation unit of CUDA C.
    pub cuda: String,
    /// A whole translation unit of OpenCL C.
    pub opencl: String,
}

impl KernelSource {
    pub(crate) fn of<S>(name: &'static str, def: &KernelDef<S>) -> Self {
        Self { name, cuda: def.source(Dialect::Cuda), opencl: def.source(Dialect::OpenCl) }
    }
}
