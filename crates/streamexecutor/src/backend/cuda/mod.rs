//! The back end for NVIDIA GPUs: the driver API and NVRTC, both loaded at run time.

mod context;
mod device;
mod driver;
mod event;
mod family;
mod fault;
mod graph;
mod grid;
mod kernel;
mod launch;
mod library;
mod memory;
mod module;
mod nodes;
mod nvrtc;
mod platform;
mod release;
mod sink;
mod stream;
mod symbols;
mod sys;
mod transfer;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Every GPU that the driver shows to this process.
pub(crate) fn platform() -> impl super::Platform {
    platform::Platform::default()
}

/// Nothing here panics halfway through an update, so poison means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
