//! Counts the runs of repeated launches between which nothing else happens.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Odd while a streak lasts.
#[derive(Default)]
pub struct Streaks(AtomicU64);

impl Streaks {
    #[inline]
    pub fn current(&self) -> Option<u64> {
        Some(self.0.load(Relaxed)).filter(|it| it % 2 == 1)
    }

    #[inline]
    pub fn join(&self) -> u64 {
        (self.current()).unwrap_or_else(|| self.0.fetch_or(1, Relaxed) | 1)
    }

    #[inline]
    pub fn end(&self) {
        if let Some(streak) = self.current() {
            _ = (self.0).compare_exchange(streak, streak + 1, Relaxed, Relaxed);
        }
    }
}
