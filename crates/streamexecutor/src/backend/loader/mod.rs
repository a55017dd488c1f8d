//! Loading vendors' libraries at run time, for the back ends and for this project's other crates.

mod declare;
mod search;
pub(super) mod symbol;

use std::error::Error;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub use declare::{Failure, call, check, declare};
pub use libloading::Library;
pub use search::{Found, Nvidia, Start, first};

/// The file that a variable names in place of a search.
pub(super) fn chosen(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Opens a library for good: these start threads and register exit handlers, which would crash the
/// process if their code were unloaded.
///
/// # Safety
///
/// The file is a vendor's library or one that the user chose as such, and so may be initialised at
/// any time.
pub unsafe fn open(path: impl AsRef<OsStr>) -> Result<&'static Library, String> {
    // SAFETY: the caller's contract.
    match unsafe { Library::new(path.as_ref()) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(error.source().unwrap_or(&error).to_string()),
    }
}

/// The function of that name.
///
/// # Safety
///
/// `F` is the type of a pointer to it.
pub unsafe fn function<F: Copy>(library: &'static Library, name: &str) -> Result<F, String> {
    // SAFETY: the caller's contract.
    unsafe { symbol::function(library, name) }.map_err(|_| format!("it has no function {name}"))
}

/// A file and why it is of no use, for a list of what was tried.
pub(super) fn attempt(path: &Path, reason: &str) -> String {
    let path = path.display().to_string();
    format!("{path} ({})", reason.trim_start_matches(&path).trim_start_matches(": "))
}
