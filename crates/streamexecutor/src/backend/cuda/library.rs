//! Opening NVIDIA's shared libraries.

use std::error::Error;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use libloading::Library;

use crate::process::exit;

/// The right to call them. NVIDIA leaves a call undefined once the process has begun to exit, so
/// then a user's thread gets none either.
#[inline]
pub(super) fn pass() -> Option<exit::Pass> {
    exit::pass().filter(|_| !exit::has_begun())
}

/// The file that a variable names in place of a search.
pub(super) fn chosen(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Opens a library for good: these start threads and register exit handlers, which would crash the
/// process if their code were unloaded.
pub(super) fn open(path: impl AsRef<OsStr>) -> Result<&'static Library, String> {
    // SAFETY: callers pass the names of NVIDIA's libraries or a file that the user chose as one,
    // and those may be initialised at any time.
    match unsafe { Library::new(path.as_ref()) } {
        Ok(library) => Ok(Box::leak(Box::new(library))),
        Err(error) => Err(error.source().unwrap_or(&error).to_string()),
    }
}

/// A file and why it is of no use, for a list of what was tried.
pub(super) fn attempt(path: &Path, reason: &str) -> String {
    let path = path.display().to_string();
    format!("{path} ({})", reason.trim_start_matches(&path).trim_start_matches(": "))
}
