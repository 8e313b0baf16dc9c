//! All that something waits for.

mod user_event;

pub use user_event::{Callback, Callbacks, UserEvent};

use super::chain::{Chain, RunningLaunch, UnflushedDependency};
use super::trie::{Stage, Trie, TrieEntry};
use crate::{Site, lock};
use smallvec::SmallVec;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The first ones are kept: a wait for a later command is one for these too.
const MOST_DEPENDENCIES: usize = 4;

/// The commands of a chain, up to a number.
#[derive(Clone)]
pub(super) struct ChainPrefix {
    pub chain: Arc<Chain>,
    pub number: u64,
}

impl TrieEntry for ChainPrefix {
    const SPENT: Stage = Stage::Ended;

    fn key(&self) -> u64 {
        self.chain.id
    }

    #[inline]
    fn has_passed(&self, stage: Stage) -> bool {
        self.number <= self.chain.passed(stage)
    }

    fn is_beyond(&self, other: &Self) -> bool {
        self.number > other.number
    }
}

impl ChainPrefix {
    /// The numbers of those that have not passed this stage.
    fn before(&self, stage: Stage) -> RangeInclusive<u64> {
        self.chain.passed(stage) + 1..=self.number
    }
}

#[derive(Clone, Default)]
pub struct VectorClock {
    /// The latest to be added, which for an event is its own command's. It takes no allocation.
    head: Option<ChainPrefix>,
    /// Those of other chains.
    rest: Trie<ChainPrefix>,
    user_events: Trie<Arc<UserEvent>>,
}

impl VectorClock {
    pub fn of_user_event(user_event: Arc<UserEvent>) -> Self {
        Self {
            user_events: Trie::of(user_event),
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn of_chain(chain: Arc<Chain>, number: u64) -> Self {
        Self {
            head: Some(ChainPrefix { chain, number }),
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn head(&self) -> Option<&ChainPrefix> {
        self.head.as_ref()
    }

    pub(super) fn head_alone(&self) -> Self {
        Self {
            head: self.head.clone(),
            ..Self::default()
        }
    }

    /// Whether it holds nothing but commands of this chain.
    #[inline]
    pub(super) fn is_within(&self, chain: &Arc<Chain>) -> bool {
        self.user_events.is_empty()
            && self.rest.is_empty()
            && self.head().is_none_or(|it| Arc::ptr_eq(&it.chain, chain))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.head.is_none() && self.rest.is_empty() && self.user_events.is_empty()
    }

    pub fn merge(&mut self, other: &Self) {
        self.user_events.merge(&other.user_events);
        self.rest.merge(&other.rest);
        let own = self.head.take();
        for it in own.iter().chain(&other.head) {
            if !it.has_passed(Stage::Ended) {
                self.reach(&it.chain, it.number);
            }
        }
    }

    pub(super) fn reach(&mut self, chain: &Arc<Chain>, number: u64) {
        let number = number.max(self.reached(chain));
        self.leave_out(chain);
        let chain = chain.clone();
        let earlier = self.head.replace(ChainPrefix { chain, number });
        if let Some(earlier) = earlier.filter(|it| !it.has_passed(Stage::Ended)) {
            self.rest.merge(&Trie::of(earlier));
        }
    }

    pub(super) fn leave_out(&mut self, chain: &Arc<Chain>) {
        if self.head.take_if(|it| it.chain.id == chain.id).is_none() {
            self.rest.remove(chain.id);
        }
    }

    /// The number up to which it includes the chain's commands. Those that have ended may be missing.
    pub(super) fn reached(&self, chain: &Chain) -> u64 {
        let head = self.head().filter(|it| it.chain.id == chain.id);
        (head.or_else(|| self.rest.get(chain.id))).map_or(0, |it| it.number)
    }

    pub(super) fn before(&self, stage: Stage) -> impl Iterator<Item = &ChainPrefix> {
        let head = self.head().filter(|it| !it.has_passed(stage));
        self.rest.before(stage).chain(head)
    }

    #[inline]
    fn has_passed(&self, stage: Stage) -> bool {
        self.head().is_none_or(|it| it.has_passed(stage)) && self.rest.has_passed(stage)
    }

    /// For each chain that has any, the positions of those that are surely in flight.
    pub fn in_flight(&self) -> impl Iterator<Item = (u64, RangeInclusive<u64>)> {
        let stage = Stage::MayHaveEnded;
        let chains = (self.before(stage)).map(move |it| (it.key(), it.before(stage)));
        chains.filter(|(_, numbers)| !numbers.is_empty())
    }

    /// The program has seen all of these commands end.
    pub fn observe_end(&self) {
        for it in self.before(Stage::Ended) {
            it.chain.ended.fetch_max(it.number, Relaxed);
        }
    }

    /// The program may see these commands end without a call that shows it.
    pub fn suppose_end(&self) {
        for it in self.before(Stage::MayHaveEnded) {
            it.chain.supposed.fetch_max(it.number, Relaxed);
        }
    }

    #[inline]
    pub fn has_ended(&self) -> bool {
        self.has_passed(Stage::Ended)
    }

    pub fn may_have_ended(&self) -> bool {
        self.has_passed(Stage::MayHaveEnded)
    }

    /// The user events among these that have no status yet, or a failing one.
    pub fn incomplete_user_events(&self) -> impl Iterator<Item = &UserEvent> {
        self.user_events.before(Stage::Ended).map(Arc::as_ref)
    }

    pub fn awaits_user_event(&self) -> bool {
        !self.user_events.has_passed(Stage::Ended)
    }

    /// For each chain that has any, how many of these the program has not seen end.
    pub(super) fn open_commands(&self) -> impl Iterator<Item = u64> {
        let open = |it: &ChainPrefix| it.number.saturating_sub(it.chain.ended.load(Relaxed));
        self.before(Stage::Ended).map(open)
    }

    pub fn has_unflushed(&self) -> bool {
        !self.has_passed(Stage::Issued)
    }

    /// Of an event's clock: the event's own command, unless it was flushed.
    fn unflushed_head(&self) -> Option<&ChainPrefix> {
        self.head().filter(|it| !it.has_passed(Stage::Issued))
    }

    pub fn has_unflushed_head(&self) -> bool {
        self.unflushed_head().is_some()
    }

    /// The event's `command`, if it has not been flushed, as one that `dependent` relies on.
    pub fn head_as_dependency(
        &self,
        command: Site,
        dependent: Site,
    ) -> Option<UnflushedDependency> {
        let ChainPrefix { chain, number } = self.unflushed_head()?;
        Some(chain.dependency(*number, command, dependent))
    }

    /// A command of another queue, `dependent`, waits for the event of `command`.
    pub fn note_dependent(&self, command: Site, dependent: Site) {
        if let Some(ChainPrefix { chain, number }) = self.unflushed_head() {
            let dependency = chain.dependency(*number, command, dependent);
            let mut dependencies = lock(&chain.dependencies);
            dependencies.retain(|(number, _)| *number > chain.passed(Stage::Issued));
            if dependencies.len() < MOST_DEPENDENCIES {
                dependencies.push((*number, dependency));
            }
        }
    }

    /// One that another queue waits for and that is still not flushed, on the first so many chains.
    pub fn unflushed_dependency(&self, chains: usize) -> Option<UnflushedDependency> {
        self.before(Stage::Issued).take(chains).find_map(|it| {
            let (open, dependencies) = (it.before(Stage::Issued), lock(&it.chain.dependencies));
            let found = dependencies.iter().find(|it| open.contains(&it.0));
            found.map(|(_, dependency)| dependency.clone())
        })
    }

    /// A command that is still not flushed, and whose callback has completed one of the user events.
    pub fn unflushed_completer(&self) -> Option<UnflushedDependency> {
        let mut user_events = self.user_events.before(Stage::Issued);
        user_events.find_map(|user_event| user_event.unflushed_completer())
    }

    /// The latest launches that the program has not seen end, oldest first, of the first so many chains.
    pub fn running_launches(
        &self,
        chains: usize,
    ) -> SmallVec<[RunningLaunch; RunningLaunch::MOST_REMEMBERED]> {
        let mut running = SmallVec::new();
        for it in self.before(Stage::Ended).take(chains) {
            let (open, launches) = (it.before(Stage::Ended), lock(&it.chain.launches));
            let launches = launches.iter().filter(|(number, _)| open.contains(number));
            running.extend(launches.map(|(_, launch)| launch.clone()));
        }
        running
    }
}
