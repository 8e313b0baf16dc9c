//! Locks and cells as the model uses them.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A panic under a lock is caught at the C boundary; the state it leaves is still worth having.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// No lock is held while the answer is found, since that can take long.
pub fn once<T>(cell: &OnceLock<T>, find: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let found = find();
        cell.get_or_init(|| found)
    })
}
