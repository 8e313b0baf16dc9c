//! Loops that ask for an event's status.

use super::order::UnflushedDependency;
use crate::{Site, ThreadId, lock};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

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

pub struct Loop {
    pub thread: ThreadId,
    /// The serial number of the event's queue.
    pub queue: u64,
    pub dependency: UnflushedDependency,
    pub was_brief: bool,
    pub patience: u32,
}

/// The loops that have seen an unflushed command end.
#[derive(Default)]
pub struct Unjudged {
    loops: Mutex<Vec<Loop>>,
    exist: AtomicBool,
}

impl Unjudged {
    #[inline]
    pub fn exist(&self) -> bool {
        self.exist.load(Relaxed)
    }

    pub fn add(&self, new: Loop) {
        const MOST: usize = 64;
        let mut loops = lock(&self.loops);
        if loops.len() < MOST {
            loops.push(new);
        }
        self.exist.store(true, Relaxed);
    }

    pub fn retain(&self, keep: impl FnMut(&mut Loop) -> bool) {
        let mut loops = lock(&self.loops);
        loops.retain_mut(keep);
        self.exist.store(!loops.is_empty(), Relaxed);
    }

    /// Empty if the lock is held, as it may be when a signal handler exits.
    pub fn at_exit<R>(&self, map: impl Fn(&Loop) -> R) -> Vec<R> {
        let loops = self.loops.try_lock();
        loops.iter().flat_map(|it| it.iter()).map(map).collect()
    }
}
