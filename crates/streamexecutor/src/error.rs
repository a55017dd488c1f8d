//! The one error type.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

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
pub struct Error(Arc<Details>);

// A second error type for calls that give their argument back would need a `From` impl, and any
// such impl stops Rust from inferring the error of a user's closure that ends in `Ok(())`.
struct Details {
    kind: ErrorKind,
    message: String,
    fault: Option<KernelFault>,
    argument: Mutex<Option<Argument>>,
}

struct Argument(Box<dyn Any>);

// SAFETY: `Error::with_plain_argument`, which alone makes one, requires it.
unsafe impl Send for Argument {}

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
        Self(Arc::new(Details { kind, message, fault, argument: Mutex::new(None) }))
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The text that `Display` prints.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the `#[kernel]` function faulted, if that is the cause: of a stream's error, or of
    /// that from reading what the kernel was to write.
    pub fn fault(&self) -> Option<&KernelFault> {
        self.0.fault.as_ref()
    }

    /// Gives back what a call such as [`from_vec`](crate::DeviceMemory::from_vec) took by value
    /// before it failed. It is `None` if that is no `V`, or has been taken from a clone of the error.
    ///
    /// ```
    /// use streamexecutor::{Device, DeviceMemory};
    ///
    /// let error = DeviceMemory::from_vec(&Device::best()?, vec![(); 3]).unwrap_err();
    /// assert_eq!(error.take_argument(), Some(vec![(); 3]));
    /// # Ok::<(), streamexecutor::Error>(())
    /// ```
    pub fn take_argument<V: Any>(&self) -> Option<V> {
        let mut argument = self.0.argument.lock().unwrap_or_else(PoisonError::into_inner);
        argument.take_if(|value| value.0.is::<V>())?.0.downcast().ok().map(|value| *value)
    }

    /// The error of `call`, with the argument that it gives back.
    #[cold]
    pub(crate) fn with_argument(self, call: &str, value: impl Any + Send) -> Self {
        // SAFETY: it is `Send`.
        unsafe { self.with_plain_argument(call, value) }
    }

    /// The same for a container of `Pod` elements, which need not be `Send`.
    ///
    /// # Safety
    ///
    /// Any thread may use and drop `value`.
    #[cold]
    pub(crate) unsafe fn with_plain_argument(self, call: &str, value: impl Any) -> Self {
        let (message, fault) = (format!("{call}: {self}"), self.fault().cloned());
        let argument = Mutex::new(Some(Argument(Box::new(value))));
        Self(Arc::new(Details { kind: self.kind(), message, fault, argument }))
    }

    /// The same error, to keep as a fault: memory in it would keep its own device open.
    #[cold]
    pub(crate) fn without_argument(self) -> Self {
        Self::located(self.kind(), self.message().to_owned(), self.fault().cloned())
    }

    /// The same error, with the call that it interrupted named in front, and without an argument.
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

/// Makes an [`Error`] from the name of a kind and a format string.
macro_rules! error {
    ($kind:ident, $($format:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format!($($format)+))
    };
}
pub(crate) use error;
