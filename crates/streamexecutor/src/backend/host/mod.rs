//! The host's processors as a device.
//!
//! A stream is a [`queue`] of steps that one of the device's worker threads runs at a time. That
//! worker shares a grid or a large copy with the others as a [`job`]. No worker ever blocks on a
//! stream's behalf: a queue that must wait is parked, and scheduled again later. A long step
//! runs in [`slices`], between which its [`worker`] makes way for a queue that has none.

mod allocation;
mod batch;
mod device;
mod engine;
mod forms;
mod job;
mod kernel;
mod memory;
#[cfg(all(test, loom))]
mod model;
mod platform;
mod queue;
mod slices;
mod stream;
mod sync;
#[cfg(all(test, not(loom)))]
mod tests;
mod urgency;
mod worker;

pub(crate) use platform::{memory_bytes, platform};
