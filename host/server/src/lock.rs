use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic in one call does not fail all those after it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
