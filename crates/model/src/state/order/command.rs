//! The identity of a command.

use super::chain::Chain;
use super::clock::VectorClock;
use super::trie::Stage;
use crate::{Site, ThreadId};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A command that a driver has accepted. A clone costs a reference count or two.
#[derive(Clone)]
pub struct Command {
    pub site: Site,
    pub(super) chain: Arc<Chain>,
    pub(super) number: u64,
    /// What it waits for beside its chain, if anything.
    pub(super) waits: Option<Arc<VectorClock>>,
}

impl Command {
    /// Whether the program has seen this command end, or one that waits for it: through
    /// `clFinish`, `clWaitForEvents`, a blocking call, an event's status or its profiling info.
    #[inline]
    pub fn has_ended(&self) -> bool {
        self.chain.ended.load(Relaxed) >= self.number
    }

    /// Whether it has ended, or the program can have learnt so unseen, as from an event's callback.
    /// Only a command for which this is false is surely in flight.
    #[inline]
    pub fn may_have_ended(&self) -> bool {
        self.has_ended() || self.chain.supposed.load(Relaxed) >= self.number
    }

    /// Whether it surely has yet to end. One behind a user event that has failed never runs.
    pub fn is_in_flight(&self) -> bool {
        let mut user_events = self.waits.iter().flat_map(|it| it.incomplete_user_events());
        !self.may_have_ended() && !user_events.any(|it| it.setting.get().is_some())
    }

    /// Whether this command ends before `later` starts. One that has ended counts as before all
    /// others, so ask when `later` is enqueued.
    #[inline]
    pub fn happens_before(&self, later: &Self) -> bool {
        if Arc::ptr_eq(&self.chain, &later.chain) {
            return self.number < later.number;
        }
        let includes_this = |waits: &VectorClock| waits.reached(&self.chain) >= self.number;
        self.has_ended() || later.waits.as_deref().is_some_and(includes_this)
    }

    /// Whether its chain or what it waits for puts it after the command with this number.
    fn follows(&self, chain: &Chain, number: u64) -> bool {
        match chain.id == self.chain.id {
            true => number < self.number,
            false => self.awaited().is_some_and(|it| it.reached(chain) >= number),
        }
    }

    /// Whether all of these come before it. Adds to `steps` the chains that it has looked at.
    pub fn follows_all(&self, earlier: &VectorClock, steps: &mut u64) -> bool {
        let mut chains = earlier.before(Stage::MayHaveEnded).inspect(|_| *steps += 1);
        chains.all(|it| self.follows(&it.chain, it.number))
    }

    /// Adds it, without what it waits for.
    pub fn add_to(&self, clock: &mut VectorClock) {
        clock.reach(&self.chain, self.number);
    }

    /// Its chain, and its number there.
    pub fn position(&self) -> (u64, u64) {
        (self.chain.id, self.number)
    }

    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.chain, &other.chain) && self.number == other.number
    }

    pub fn shares_queue_with(&self, other: &Self) -> bool {
        self.chain.queue == other.chain.queue
    }

    pub fn note_thread(&self, thread: ThreadId) {
        self.chain.thread.store(thread, Relaxed);
    }

    /// Whether it waits for a user event that is not complete. The program then decides when it
    /// starts, and may let any other command end first.
    pub fn awaits_user_event(&self) -> bool {
        self.waits.as_ref().is_some_and(|it| it.awaits_user_event())
    }

    /// What it waits for beside the commands before it on its chain.
    pub fn awaited(&self) -> Option<&VectorClock> {
        self.waits.as_deref()
    }

    /// The command and all that has ended once it has.
    pub fn clock(&self) -> VectorClock {
        let mut clock = self.waits.as_deref().cloned().unwrap_or_default();
        clock.reach(&self.chain, self.number);
        clock
    }

    #[inline]
    pub fn into_clock(self) -> VectorClock {
        match self.waits {
            None => VectorClock::of_chain(self.chain, self.number),
            Some(_) => self.clock(),
        }
    }

    /// Becomes a later command of its chain.
    #[inline]
    pub fn advance_to(&mut self, later: &Self) {
        (self.site, self.number) = (later.site, later.number);
        self.waits.clone_from(&later.waits);
    }

    pub fn observe_end(&self) {
        self.chain.ended.fetch_max(self.number, Relaxed);
        self.waits.iter().for_each(|it| it.observe_end());
    }
}
