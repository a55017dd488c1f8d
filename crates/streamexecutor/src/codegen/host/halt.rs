//! How the threads that run a launch learn that one of them has faulted.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Kernels read it in their loops, so it shares no cache line with what changes.
#[derive(Debug, Default)]
#[repr(align(128))]
pub struct Halt(AtomicBool);

/// For a launch that one thread runs alone.
pub(super) static NEVER: Halt = Halt(AtomicBool::new(false));

impl Halt {
    /// Makes the launch's other threads stop, as if they had finished.
    pub fn raise(&self) {
        self.0.store(true, Relaxed);
    }

    /// Whether to stop.
    #[inline(always)]
    pub fn is_raised(&self) -> bool {
        let is_raised = self.0.load(Relaxed);
        if is_raised {
            std::hint::cold_path();
        }
        is_raised
    }
}
