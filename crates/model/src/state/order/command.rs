//! The identity of a command.

use super::ancestry::Ancestry;
use super::lane::Lane;
use super::trie::Stage;
use crate::{Site, ThreadId};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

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
        self.has_ended()
            || later
                .waits
                .as_ref()
                .is_some_and(|it| it.reached(&self.lane) >= self.number)
    }

    /// Whether its lane or what it waits for puts it after the command with this number.
    fn follows(&self, lane: &Lane, number: u64) -> bool {
        match lane.id == self.lane.id {
            true => number < self.number,
            false => self.awaited().is_some_and(|it| it.reached(lane) >= number),
        }
    }

    /// Whether all of these come before it. Adds to `steps` the lanes that it has looked at.
    pub fn follows_all(&self, earlier: &Ancestry, steps: &mut u64) -> bool {
        let mut lanes = earlier.before(Stage::MayHaveEnded).inspect(|_| *steps += 1);
        lanes.all(|it| self.follows(&it.lane, it.number))
    }

    /// Adds it, without what it waits for.
    pub fn add_to(&self, ancestry: &mut Ancestry) {
        ancestry.reach(&self.lane, self.number);
    }

    /// Its lane, and its number there.
    pub fn position(&self) -> (u64, u64) {
        (self.lane.id, self.number)
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.lane, &other.lane) && self.number == other.number
    }

    pub fn shares_queue_with(&self, other: &Self) -> bool {
        self.lane.queue == other.lane.queue
    }

    pub fn note_thread(&self, thread: ThreadId) {
        self.lane.thread.store(thread, Relaxed);
    }

    /// Whether it waits for a user event that is not complete. The program then decides when it
    /// starts, and may let any other command end first.
    pub fn is_gated(&self) -> bool {
        self.waits.as_ref().is_some_and(|it| it.is_gated())
    }

    /// What it waits for beside the commands before it on its lane.
    pub fn awaited(&self) -> Option<&Ancestry> {
        self.waits.as_deref()
    }

    /// The command and all that has ended once it has.
    pub fn ancestry(&self) -> Ancestry {
        let mut ancestry = self.waits.as_deref().cloned().unwrap_or_default();
        ancestry.reach(&self.lane, self.number);
        ancestry
    }

    #[inline]
    pub fn into_ancestry(self) -> Ancestry {
        match self.waits {
            None => Ancestry::of_lane(self.lane, self.number),
            Some(_) => self.ancestry(),
        }
    }

    /// Becomes a later command of its lane.
    #[inline]
    pub fn advance_to(&mut self, later: &Self) {
        (self.site, self.number) = (later.site, later.number);
        self.waits.clone_from(&later.waits);
    }

    #[inline]
    pub fn is_earlier_on_lane_of(&self, later: &Self) -> bool {
        Arc::ptr_eq(&self.lane, &later.lane) && self.number < later.number
    }

    pub fn observe_end(&self) {
        self.lane.ended.fetch_max(self.number, Relaxed);
        self.waits.iter().for_each(|it| it.observe_end());
    }
}
