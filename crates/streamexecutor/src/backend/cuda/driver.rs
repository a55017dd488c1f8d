//! The driver library, and its status codes as errors.

use std::ffi::{CStr, c_char};
use std::path::PathBuf;
use std::ptr;
use std::sync::OnceLock;

use super::library::pass;
use super::sys::cuda::*;
use crate::backend::loader;
use crate::error::error;
use crate::process::exit;
use crate::{Error, ErrorKind, Result};

/// The runtime name comes first: the plain one belongs to toolkits, where it may be a stub.
const NAMES: &[&str] = if cfg!(windows) {
    &["nvcuda.dll"]
} else if cfg!(target_vendor = "apple") {
    &["libcuda.dylib"]
} else {
    &["libcuda.so.1", "libcuda.so"]
};

pub(super) struct Driver {
    api: Api,
}

/// Calls a driver function, and turns its status into a `Result` that names it.
macro_rules! call {
    ($driver:expr, $function:ident($($arg:expr),* $(,)?)) => {
        $driver.check(stringify!($function), $driver.status(|api| (api.$function)($($arg),*)))
    };
}
pub(super) use call;

impl Driver {
    /// Opens the library, once. It is not yet initialized.
    pub(super) fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
        DRIVER.get_or_init(Self::open).as_ref().map_err(Error::clone)
    }

    fn open() -> Result<Self> {
        let candidates = match loader::chosen("STREAMEXECUTOR_CUDA_DRIVER") {
            Some(path) => vec![path],
            None => NAMES.iter().map(PathBuf::from).collect(),
        };
        let mut tried = Vec::new();
        for path in candidates {
            // SAFETY: a library of this name, or one that the user chose, is a CUDA driver.
            match unsafe { loader::open(&path).and_then(|library| Api::resolve(library)) } {
                Ok(api) => return Ok(Self { api }),
                Err(reason) => tried.push(loader::attempt(&path, &reason)),
            }
        }
        Err(error!(
            Unavailable,
            "no CUDA driver: tried {}; install NVIDIA's driver, or name its library in \
             STREAMEXECUTOR_CUDA_DRIVER",
            tried.join(", ")
        ))
    }

    /// Makes a call, unless the process has begun to exit.
    #[inline]
    pub(super) fn status(&self, call: impl FnOnce(&Api) -> CUresult) -> CUresult {
        pass().map_or(CUDA_ERROR_DEINITIALIZED, |_pass| call(&self.api))
    }

    #[inline]
    pub(super) fn check(&self, function: &str, status: CUresult) -> Result<()> {
        if status == CUDA_SUCCESS { Ok(()) } else { Err(self.error(function, status)) }
    }

    /// As [`check`](Self::check), for giving something back. At exit the driver takes
    /// everything back by itself.
    pub(super) fn check_release(&self, function: &str, status: CUresult) -> Result<()> {
        if status == CUDA_ERROR_DEINITIALIZED { Ok(()) } else { self.check(function, status) }
    }

    #[cold]
    pub(super) fn error(&self, function: &str, status: CUresult) -> Error {
        let function = function.trim_end_matches("_v2");
        let described = self.describe(status);
        let kind = match status {
            CUDA_ERROR_DEINITIALIZED if exit::has_begun() => return exit::refusal(),
            CUDA_ERROR_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            CUDA_ERROR_NO_DEVICE | CUDA_ERROR_DEVICE_UNAVAILABLE => ErrorKind::Unavailable,
            CUDA_ERROR_NOT_SUPPORTED => ErrorKind::Unsupported,
            // Any call reports these once a kernel has crashed, so naming ours would mislead.
            CUDA_ERROR_ECC_UNCORRECTABLE
            | CUDA_ERROR_NVLINK_UNCORRECTABLE
            | CUDA_ERROR_CONTAINED
            | CUDA_ERROR_ILLEGAL_ADDRESS
            | CUDA_ERROR_LAUNCH_TIMEOUT
            | CUDA_ERROR_ASSERT
            | CUDA_ERROR_HARDWARE_STACK_ERROR
            | CUDA_ERROR_ILLEGAL_INSTRUCTION
            | CUDA_ERROR_MISALIGNED_ADDRESS
            | CUDA_ERROR_INVALID_ADDRESS_SPACE
            | CUDA_ERROR_INVALID_PC
            | CUDA_ERROR_LAUNCH_FAILED
            | CUDA_ERROR_TENSOR_MEMORY_LEAK
            | CUDA_ERROR_MPS_CLIENT_TERMINATED
            | CUDA_ERROR_EXTERNAL_DEVICE => {
                return error!(
                    Fault,
                    "work on the GPU failed with {described}; the driver has lost the context, so \
                     restart the process (compute-sanitizer finds the kernel)"
                );
            }
            _ => ErrorKind::Driver,
        };
        Error::new(kind, format!("{function} returned {described}"))
    }

    pub(super) fn describe(&self, status: CUresult) -> String {
        let text = |get: unsafe extern "system" fn(CUresult, *mut *const c_char) -> CUresult| {
            let mut text = ptr::null();
            // SAFETY: both functions give a static C string, or null for a code they do not know.
            unsafe {
                let known =
                    self.status(|_| get(status, &mut text)) == CUDA_SUCCESS && !text.is_null();
                known.then(|| CStr::from_ptr(text).to_string_lossy())
            }
        };
        match text(self.api.cuGetErrorName).zip(text(self.api.cuGetErrorString)) {
            Some((name, meaning)) => format!("{name} ({meaning})"),
            None => format!("CUDA error {}", status.0),
        }
    }
}

/// A handle of the driver's. CUDA's objects belong to a context, not to a thread.
pub(super) struct Handle<T>(pub(super) *mut T);

// SAFETY: only the driver looks behind the pointer, and it may be called from any thread.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: the driver locks its objects, except graphs, which only queueing calls use.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}
