//! Finding NCCL, and its statuses as errors.

use std::ffi::{CStr, c_int};
use std::ptr::null_mut;

use streamexecutor::backend::loader::{Found, Library, Nvidia, call, function};
use streamexecutor::{Device, Error, ErrorKind, Result};

use super::sys::*;

const FILES: Nvidia = Nvidia {
    title: "NCCL",
    variable: "STREAMEXECUTOR_NCCL",
    stem: "nccl",
    versions: &[2],
    companion: None,
};

/// 2.14 is the first whose calls need not block.
pub const OLDEST_VERSION: c_int = 21_400;

pub struct Nccl {
    pub api: Api,
    last_error: ncclGetLastError,
}

/// Calls a function of NCCL. One that is still in progress has not failed.
macro_rules! start {
    ($nccl:expr, $function:ident($($arg:expr),* $(,)?)) => {
        $nccl.check(stringify!($function), ($nccl.api.$function)($($arg),*))
    };
}
pub(super) use start;

impl Nccl {
    pub fn find(device: &Device) -> Result<Found<Self>> {
        // NCCL makes the primary context current, where another's streams and memory are of no use.
        if device.raw_context()?
            != Device::open(&format!("cuda:{}", device.ordinal()))?.raw_context()?
        {
            return Err(Error::new(
                ErrorKind::Unavailable,
                "no NCCL: it works only in a GPU's primary context",
            ));
        }
        // SAFETY: these are NVIDIA's names, and a library that has them is NCCL.
        unsafe { FILES.find(device.info(), &|library| Self::resolve(library)) }
    }

    /// # Safety
    ///
    /// The library is NCCL.
    pub unsafe fn resolve(library: &'static Library) -> Result<Self, String> {
        let mut version = 0;
        // SAFETY: the caller's contract, and the call only writes its argument.
        unsafe {
            let (api, last_error) =
                (Api::resolve(library)?, function(library, "ncclGetLastError")?);
            call!(api, ncclGetVersion(&mut version)).map_err(|error| error.to_string())?;
            if version < OLDEST_VERSION {
                return Err("it is older than 2.14".into());
            }
            Ok(Self { api, last_error })
        }
    }

    /// The name of a new group. This process must then join it.
    pub fn new_id(&self, device: &Device) -> Result<ncclUniqueId> {
        let mut id = ncclUniqueId([0; _]);
        // SAFETY: it only writes its argument.
        device.with_context(|| unsafe { start!(self, ncclGetUniqueId(&mut id)) })??;
        Ok(id)
    }

    pub fn check(&self, function: &str, status: ncclResult_t) -> Result<()> {
        if status == ncclInProgress {
            return Ok(());
        }
        self.api.check(function, status).map_err(|error| {
            // SAFETY: it ignores its argument, and gives a C string that is never freed.
            let details =
                unsafe { CStr::from_ptr((self.last_error)(null_mut())) }.to_string_lossy();
            match details.trim() {
                "" => error,
                details => Error::new(error.kind(), format!("{}: {details}", error.message())),
            }
        })
    }
}
