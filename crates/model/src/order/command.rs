//! The identity of a command.

use super::Ancestry;
use crate::Site;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

#[derive(Clone)]
pub struct Launch {
    pub kernel: Arc<str>,
    pub site: Site,
}

/// Commands of one queue that follow each other, and how far they are known to have come.
#[derive(Default)]
pub(super) struct Lane {
    pub ended: AtomicU64,
    /// Up to here the program may have learnt of the end in a way that does not show.
    pub supposed: AtomicU64,
    pub launches: Mutex<VecDeque<(u64, Launch)>>,
}

/// A command that a driver has accepted. A clone costs a reference count or two.
#[derive(Clone)]
pub struct Command {
    pub site: Site,
    pub(super) lane: Arc<Lane>,
    pub(super) number: u64,
    /// What it waits for beside its lane, if anything.
    pub(super) waits: Option<Arc<Ancestry>>,
}

impl Command {
    /// Whether the program has seen this command end, or one that waits for it: through
    /// `clFinish`, `clWaitForEvents`, a blocking call, an event's status or its profiling info.
    #[inline]
    pub fn has_ended(&self) -> bool {
        self.lane.ended.load(Relaxed) >= self.number
    }

    /// Whether it has ended, or the program can have learnt so unseen, as from an event's callback.
    /// Only a command for which this is false is surely in flight.
    #[inline]
    pub fn may_have_ended(&self) -> bool {
        self.has_ended() || self.lane.supposed.load(Relaxed) >= self.number
    }

    /// Whether this command ends before `later` starts. One that has ended counts as before all
    /// others, so ask when `later` is enqueued.
    #[inline]
    pub fn happens_before(&self, later: &Self) -> bool {
        if Arc::ptr_eq(&self.lane, &later.lane) {
            return self.number < later.number;
        }
        self.has_ended() || later.waits.as_ref().is_some_and(|it| it.includes(self))
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.lane, &other.lane) && self.number == other.number
    }

    /// Whether it waits for a user event that is not complete. The program then decides when it
    /// starts, and may let any other command end first.
    pub fn is_gated(&self) -> bool {
        self.waits.as_ref().is_some_and(|it| it.is_gated())
    }

    /// The command and all that has ended once it has.
    pub fn ancestry(&self) -> Ancestry {
        let mut ancestry = self.waits.as_deref().cloned().unwrap_or_default();
        ancestry.reach(&self.lane, self.number);
        ancestry
    }

    pub fn observe_end(&self) {
        self.lane.ended.fetch_max(self.number, Relaxed);
        self.waits.iter().for_each(|it| it.observe_end());
    }
}
