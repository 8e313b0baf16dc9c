//! Locks and cells as the model uses them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A panic under a lock is caught at the C boundary; the state it leaves is still worth having.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// No lock is held while the answer is found, since that can take long.
#[inline(always)]
pub fn once<T>(cell: &OnceLock<T>, find: impl FnOnce() -> T) -> &T {
    #[cold]
    #[inline(never)]
    fn fill<T>(cell: &OnceLock<T>, find: impl FnOnce() -> T) -> &T {
        let found = find();
        cell.get_or_init(|| found)
    }
    cell.get().unwrap_or_else(|| fill(cell, find))
}

/// A list that is mostly empty, which every call can tell without the lock.
pub struct RareList<T>(Mutex<Vec<T>>, AtomicBool);

impl<T> Default for RareList<T> {
    fn default() -> Self {
        Self(Mutex::default(), AtomicBool::new(false))
    }
}

impl<T> RareList<T> {
    #[inline]
    pub fn exist(&self) -> bool {
        self.1.load(Relaxed)
    }

    #[inline]
    pub fn update(&self, change: impl FnOnce(&mut Vec<T>)) {
        let mut list = lock(&self.0);
        change(&mut list);
        self.1.store(!list.is_empty(), Relaxed);
    }

    #[inline]
    pub fn retain(&self, keep: impl FnMut(&mut T) -> bool) {
        if self.exist() {
            self.update(|list| list.retain_mut(keep));
        }
    }

    /// Empty if the lock is held, as it may be when a signal handler exits.
    pub fn at_exit<R>(&self, map: impl Fn(&T) -> R) -> Vec<R> {
        let list = self.0.try_lock();
        list.iter().flat_map(|it| it.iter()).map(map).collect()
    }
}
