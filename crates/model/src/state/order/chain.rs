//! Chains of commands, and what is remembered of those in flight.

use super::trie::Stage;
use crate::{Site, ThreadId, lock};
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunningLaunch {
    pub kernel: Arc<str>,
    pub site: Site,
    /// By the host's clock.
    #[serde(skip)]
    pub since: std::time::Duration,
}

impl RunningLaunch {
    /// For each chain, until they are seen to end.
    pub const MOST_REMEMBERED: usize = 8;
}

/// A command that the program relies on, though it has not flushed it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnflushedDependency {
    pub command: Site,
    pub kernel: Option<Arc<str>>,
    /// The call that was given its event.
    pub dependent: Site,
    /// The latest to enqueue on its chain.
    pub thread: ThreadId,
}

/// Commands of one queue that follow each other, and how far they are known to have come.
#[derive(Default)]
pub(super) struct Chain {
    /// Counts the chains of the process.
    pub id: u64,
    /// Among those of its queue.
    pub index: usize,
    pub ended: AtomicU64,
    /// Up to here the program may have learnt of the end in a way that does not show.
    pub supposed: AtomicU64,
    pub flushed: AtomicU64,
    /// The same for all chains of a queue.
    pub queue: u64,
    pub thread: AtomicU32,
    pub launches: Mutex<VecDeque<(u64, RunningLaunch)>>,
    /// To commands of other queues.
    pub dependencies: Mutex<Vec<(u64, UnflushedDependency)>>,
}

impl Chain {
    /// The number up to which its commands have passed this stage.
    #[inline]
    pub fn passed(&self, stage: Stage) -> u64 {
        self.ended.load(Relaxed).max(match stage {
            Stage::Issued => self.flushed.load(Relaxed),
            Stage::MayHaveEnded => self.supposed.load(Relaxed),
            Stage::Ended => 0,
        })
    }

    pub fn dependency(&self, number: u64, command: Site, dependent: Site) -> UnflushedDependency {
        let launches = lock(&self.launches);
        let launch = launches.iter().find(|(it, _)| *it == number);
        UnflushedDependency {
            command,
            kernel: launch.map(|(_, it)| it.kernel.clone()),
            dependent,
            thread: self.thread.load(Relaxed),
        }
    }
}
