//! Loops that ask for an event's status.

use super::order::UnflushedDependency;
use crate::{Site, ThreadId};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The latest run of queries for an event's status, from one place and with no command enqueued in
/// between: in the upper half a hash of those two, and in the lower how many there were.
#[derive(Default)]
pub struct Polls(AtomicU64);

impl Polls {
    /// Counts one, and returns how many came before it.
    pub fn count(&self, site: Site, commands: u64) -> u64 {
        let run = u64::from(site.stack.0.wrapping_add((commands as u32) << 20));
        let latest = self.0.load(Relaxed);
        let is_same = latest >> 32 == run;
        let earlier = if is_same { latest as u32 } else { 0 };
        let count = u64::from(earlier.saturating_add(1));
        self.0.store(run << 32 | count, Relaxed);
        earlier.into()
    }
}

/// One that has seen an unflushed command end.
pub struct Loop {
    pub thread: ThreadId,
    /// The serial number of the event's queue.
    pub queue: u64,
    pub dependency: UnflushedDependency,
    pub was_brief: bool,
    pub patience: u32,
}
