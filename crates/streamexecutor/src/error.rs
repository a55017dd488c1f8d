//! The one error type.

use std::fmt;
use std::sync::Arc;

/// The result of a call to this library.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for programs that handle some failures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The call was wrong. Nothing was queued, and the stream still works.
    InvalidArgument,
    /// The device, or the limit set on it, has no room.
    OutOfMemory,
    /// A driver, compiler or device is missing.
    Unavailable,
    /// The device lacks a feature.
    Unsupported,
    /// A kernel's source did not compile. The message has the compiler's log.
    Compile,
    /// A foreign kernel's parameters differ from those declared.
    Signature,
    /// Queued work failed, or the data asked for came from work that did.
    Fault,
    /// The driver or the operating system reported a failure.
    Driver,
}

/// A failure, with a message that names the call, the values and the remedy.
///
/// ```
/// use streamexecutor::{Device, ErrorKind};
///
/// let error = Device::open("abacus").unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Unavailable);
/// ```
#[derive(Clone)]
#[doc(alias = "Status")]
pub struct Error(Arc<(ErrorKind, String, Option<KernelFault>)>);

/// Where a `#[kernel]` function faulted. If several threads did, this is one of them.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelFault {
    /// The kernel's name.
    pub kernel: String,
    /// The source file, as `file!()` gives it. It is the helper's if the fault is in one.
    pub file: String,
    /// The line in that file.
    pub line: u32,
    /// The block's position in the grid, along x, y and z.
    pub block: [usize; 3],
    /// The thread's position in its block, along x, y and z.
    pub thread: [usize; 3],
}

impl Error {
    /// Makes an error, as a back end does.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::located(kind, message.into(), None)
    }

    #[cold]
    pub(crate) fn located(kind: ErrorKind, message: String, fault: Option<KernelFault>) -> Self {
        Self(Arc::new((kind, message, fault)))
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// The text that `Display` prints.
    pub fn message(&self) -> &str {
        &self.0.1
    }

    /// Where the `#[kernel]` function faulted, if that is the cause: of a stream's error, or of
    /// that from reading what the kernel was to write.
    pub fn fault(&self) -> Option<&KernelFault> {
        self.0.2.as_ref()
    }

    /// The same error, with the call that it interrupted named in front.
    #[cold]
    pub(crate) fn during(self, call: impl fmt::Display) -> Self {
        Self::located(self.kind(), format!("{call}: {self}"), self.fault().cloned())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

// `main` prints its error with `Debug`, so compiler logs must keep their lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind())
    }
}

impl std::error::Error for Error {}

/// The failure of a call that took a value, with that value. `?` turns it into an [`Error`].
pub struct Refused<V> {
    /// Why the call failed.
    pub error: Error,
    /// What the call was given.
    pub value: V,
}

impl<V> From<Refused<V>> for Error {
    fn from(refused: Refused<V>) -> Self {
        refused.error
    }
}

impl<V> fmt::Display for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.error, f)
    }
}

impl<V> fmt::Debug for Refused<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.error, f)
    }
}

impl<V> std::error::Error for Refused<V> {}

/// Makes an [`Error`] from the name of a kind and a format string.
macro_rules! error {
    ($kind:ident, $($format:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($format)+))
    };
}
pub(crate) use error;
