//! Locking.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Poison is ignored. Only a scan's chain can be left half updated, and no later tile then locks it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
