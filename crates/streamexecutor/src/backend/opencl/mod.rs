//! The back end for OpenCL 1.2 and later, reached through the system's loader at run time.

mod boxes;
mod device;
#[cfg(test)]
mod doubles;
mod driver;
mod event;
#[cfg(target_os = "linux")]
mod exit;
mod fault;
mod kernel;
mod launch;
mod library;
mod llvmpipe;
mod memory;
mod module;
mod options;
mod overflow;
mod pieces;
mod platform;
mod stack;
mod stream;
mod sys;
#[cfg(test)]
mod tests;
mod transfer;
mod turned;

/// Every device of every installed implementation, as one platform.
pub(crate) fn platform() -> impl super::Platform {
    platform::Platform
}
