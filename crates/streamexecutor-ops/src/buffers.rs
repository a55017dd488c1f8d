//! Small buffers that the items of a host loop take turns with.

use std::sync::{Mutex, PoisonError};

/// It comes to hold one for each worker.
pub struct Buffers<B>(Mutex<Vec<B>>);

impl<B: Default> Buffers<B> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Lends a buffer, with whatever its last user left in it.
    pub fn with<R>(&self, work: impl FnOnce(&mut B) -> R) -> R {
        let free = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut buffer = free().pop().unwrap_or_default();
        let result = work(&mut buffer);
        free().push(buffer);
        result
    }
}
