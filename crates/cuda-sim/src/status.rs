//! `CUresult` codes, and the error that carries one out of a call.

use std::ffi::CStr;

/// A `CUresult`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub i32);

macro_rules! errors {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        impl Status {
            pub const SUCCESS: Self = Self(0);
            $(pub const $name: Self = Self($code);)*

            /// The name in `cuda.h` and a description.
            pub fn describe(self) -> Option<(&'static CStr, &'static CStr)> {
                let (name, text) = match self {
                    Self::SUCCESS => ("CUDA_SUCCESS\0", c"no error"),
                    $(Self::$name => (concat!("CUDA_ERROR_", stringify!($name), "\0"), $text),)*
                    _ => return None,
                };
                Some((CStr::from_bytes_with_nul(name.as_bytes()).ok()?, text))
            }
        }
    };
}

errors! {
    INVALID_VALUE = 1, c"invalid argument";
    OUT_OF_MEMORY = 2, c"out of memory";
    NOT_INITIALIZED = 3, c"the driver is not initialized";
    DEINITIALIZED = 4, c"the driver is shutting down";
    STUB_LIBRARY = 34, c"the driver is a stub";
    DEVICE_UNAVAILABLE = 46, c"the device is unavailable";
    NO_DEVICE = 100, c"no CUDA-capable device is detected";
    INVALID_DEVICE = 101, c"invalid device ordinal";
    INVALID_IMAGE = 200, c"the kernel image is invalid";
    INVALID_CONTEXT = 201, c"invalid device context";
    NO_BINARY_FOR_GPU = 209, c"no kernel image suits the device";
    ECC_UNCORRECTABLE = 214, c"uncorrectable ECC error";
    PEER_ACCESS_UNSUPPORTED = 217, c"these devices have no peer access";
    INVALID_PTX = 218, c"the PTX did not compile";
    UNSUPPORTED_PTX_VERSION = 222, c"the PTX is newer than the driver";
    FILE_NOT_FOUND = 301, c"file not found";
    OPERATING_SYSTEM = 304, c"an operating system call failed";
    INVALID_HANDLE = 400, c"invalid resource handle";
    ILLEGAL_STATE = 401, c"the resource is in the wrong state";
    NOT_FOUND = 500, c"named symbol not found";
    NOT_READY = 600, c"the work has not finished";
    ILLEGAL_ADDRESS = 700, c"an illegal memory access was encountered";
    LAUNCH_OUT_OF_RESOURCES = 701, c"too many resources requested for the launch";
    LAUNCH_TIMEOUT = 702, c"the launch timed out";
    PEER_ACCESS_ALREADY_ENABLED = 704, c"peer access is already enabled";
    PEER_ACCESS_NOT_ENABLED = 705, c"peer access is not enabled";
    CONTEXT_IS_DESTROYED = 709, c"the context is destroyed";
    ASSERT = 710, c"a device-side assertion failed";
    HOST_MEMORY_ALREADY_REGISTERED = 712, c"part of the range is already registered";
    HOST_MEMORY_NOT_REGISTERED = 713, c"the pointer is not registered";
    HARDWARE_STACK_ERROR = 714, c"the call stack overflowed";
    ILLEGAL_INSTRUCTION = 715, c"an illegal instruction was encountered";
    MISALIGNED_ADDRESS = 716, c"misaligned address";
    INVALID_ADDRESS_SPACE = 717, c"the operation does not suit the address space";
    INVALID_PC = 718, c"invalid program counter";
    LAUNCH_FAILED = 719, c"unspecified launch failure";
    COOPERATIVE_LAUNCH_TOO_LARGE = 720, c"too many blocks in cooperative launch";
    NOT_PERMITTED = 800, c"operation not permitted";
    NOT_SUPPORTED = 801, c"operation not supported";
    SYSTEM_DRIVER_MISMATCH = 803, c"the display driver does not match";
    STREAM_CAPTURE_UNSUPPORTED = 900, c"not permitted while a stream is capturing";
    STREAM_CAPTURE_INVALIDATED = 901, c"an earlier error invalidated the capture";
    STREAM_CAPTURE_MERGE = 902, c"two captures would be merged";
    STREAM_CAPTURE_UNMATCHED = 903, c"the capture began in another stream";
    STREAM_CAPTURE_UNJOINED = 904, c"the capture has work that was not joined";
    STREAM_CAPTURE_ISOLATION = 905, c"a dependency would cross the capture's boundary";
    STREAM_CAPTURE_IMPLICIT = 906, c"the default stream would depend on a capturing stream";
    CAPTURED_EVENT = 907, c"the event was last recorded in a capture";
    STREAM_CAPTURE_WRONG_THREAD = 908, c"the capture began on another thread";
    GRAPH_EXEC_UPDATE_FAILURE = 910, c"the graph update breaks a constraint";
    UNKNOWN = 999, c"unknown error";
}

impl Status {
    /// This code, as the answer to something no correct program does.
    #[cold]
    pub fn violation(self, what: impl Into<Box<str>>) -> Error {
        Error { status: self, violation: Some(what.into()) }
    }
}

/// Why a call failed.
#[derive(Debug)]
pub struct Error {
    pub status: Status,
    pub violation: Option<Box<str>>,
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        Self { status, violation: None }
    }
}

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// A violation with `CUDA_ERROR_INVALID_VALUE` unless `rule_holds`.
pub fn require(rule_holds: bool, broken: &str) -> Result {
    if rule_holds { Ok(()) } else { Err(Status::INVALID_VALUE.violation(broken)) }
}
