//! Small buffers that the items of a host loop take turns with.

use std::sync::Mutex;

use crate::sync::lock;

/// It comes to hold one for each worker.
pub struct Buffers<B>(Mutex<Vec<B>>);

impl<B: Default> Buffers<B> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    /// Lends a buffer, with whatever its last user left in it.
    pub fn with<R>(&self, work: impl FnOnce(&mut B) -> R) -> R {
        let mut buffer = lock(&self.0).pop().unwrap_or_default();
        let result = work(&mut buffer);
        lock(&self.0).push(buffer);
        result
    }
}
