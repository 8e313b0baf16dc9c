//! How much use an object has had.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub struct Activity {
    /// The latest serial number at its last use.
    latest: AtomicU64,
    /// Threads that use it at once may lose a count.
    count: AtomicU64,
}

impl Activity {
    #[inline]
    pub fn note(&self, latest_serial: u64) {
        self.latest.store(latest_serial, Relaxed);
        self.count.store(self.count().wrapping_add(1), Relaxed);
    }

    pub fn latest(&self) -> u64 {
        self.latest.load(Relaxed)
    }

    #[inline]
    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }
}
