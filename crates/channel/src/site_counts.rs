//! The part of the shared memory that counts each call site's calls, while failures are injected.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::SystemTime;

/// The sites that one process can have counted.
pub const MOST_SITES: usize = 1 << 15;

#[repr(C)]
pub struct SiteCounters {
    /// The status that `exit` was called with, plus one.
    exiting: AtomicU64,
    sites: [SiteCounter; MOST_SITES],
}

#[repr(C)]
pub struct SiteCounter {
    calls: AtomicU64,
    failures: AtomicU64,
    latest_pass: AtomicU64,
    latest_failure: AtomicU64,
    left: AtomicU64,
}

/// The times are in nanoseconds, compare between processes, and are 0 for never.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Counts {
    /// With those that were made to fail.
    pub calls: u64,
    pub failures: u64,
    pub latest_pass: u64,
    pub latest_failure: u64,
    /// The objects from this site that were still there at exit.
    pub left: u64,
}

impl SiteCounters {
    pub fn site(&self, slot: usize) -> Option<&SiteCounter> {
        self.sites.get(slot)
    }

    pub fn note_exiting(&self, status: u8) {
        self.exiting.store(u64::from(status) + 1, Relaxed);
    }

    /// The status that the process began to exit with, after a failure was injected.
    pub fn exiting(&self) -> Option<u8> {
        self.exiting.load(Relaxed).checked_sub(1).map(|it| it as u8)
    }
}

impl SiteCounter {
    pub fn note_call(&self, fails: bool) {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        self.calls.fetch_add(1, Relaxed);
        self.failures.fetch_add(fails.into(), Relaxed);
        let latest = match fails {
            true => &self.latest_failure,
            false => &self.latest_pass,
        };
        latest.store(now.as_nanos() as u64, Relaxed);
    }

    pub fn note_left(&self) {
        self.left.fetch_add(1, Relaxed);
    }

    pub fn read(&self) -> Counts {
        Counts {
            calls: self.calls.load(Relaxed),
            failures: self.failures.load(Relaxed),
            latest_pass: self.latest_pass.load(Relaxed),
            latest_failure: self.latest_failure.load(Relaxed),
            left: self.left.load(Relaxed),
        }
    }
}

impl Counts {
    pub fn add(&mut self, other: Self) {
        self.calls = self.calls.saturating_add(other.calls);
        self.failures = self.failures.saturating_add(other.failures);
        self.left = self.left.saturating_add(other.left);
        self.latest_pass = self.latest_pass.max(other.latest_pass);
        self.latest_failure = self.latest_failure.max(other.latest_failure);
    }
}
