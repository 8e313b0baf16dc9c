//! User events, and the callbacks that complete them.

use super::VectorClock;
use crate::state::order::chain::UnflushedDependency;
use crate::state::order::trie::{Stage, TrieEntry};
use crate::{Site, lock};
use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

const MOST_CALLBACKS: usize = 64;

/// An event that the program itself gives a status.
pub struct UserEvent {
    /// Counts the user events of the process, from 1.
    pub number: u64,
    pub born: Site,
    pub setting: OnceLock<(i32, Site)>,
    /// The first command that has it in its wait list.
    pub first_held: OnceLock<Site>,
    /// A call to give it a status has begun.
    pub is_being_set: AtomicBool,
    /// Where the program gave up its last reference, if it had no status then.
    pub released: OnceLock<Site>,
    /// One of these has given it its status.
    completers: OnceLock<Vec<Callback>>,
}

impl UserEvent {
    pub fn new(number: u64, born: Site) -> Self {
        Self {
            number,
            born,
            setting: OnceLock::new(),
            first_held: OnceLock::new(),
            is_being_set: AtomicBool::new(false),
            released: OnceLock::new(),
            completers: OnceLock::new(),
        }
    }

    pub fn note_release(&self, site: Site) {
        if !self.is_being_set.load(Relaxed) {
            self.released.get_or_init(|| site);
        }
    }

    /// The callback that has likely completed it, if that cannot be one of a flushed command.
    fn unflushed_callback(&self) -> Option<&Callback> {
        let completers = self.completers.get()?;
        let are_unflushed = completers.iter().all(|it| it.event.has_unflushed_head());
        completers.last().filter(|_| are_unflushed)
    }

    pub(super) fn unflushed_completer(&self) -> Option<UnflushedDependency> {
        let it = self.unflushed_callback()?;
        it.event.head_as_dependency(it.command, it.site)
    }
}

impl TrieEntry for Arc<UserEvent> {
    const SPENT: Stage = Stage::Issued;

    fn key(&self) -> u64 {
        self.number
    }

    fn has_passed(&self, stage: Stage) -> bool {
        matches!(self.setting.get(), Some((0.., _)))
            && (!matches!(stage, Stage::Issued) || self.unflushed_callback().is_none())
    }

    fn is_beyond(&self, _: &Self) -> bool {
        false
    }
}

/// A callback on an event.
#[derive(Clone)]
pub struct Callback {
    pub event: VectorClock,
    /// The call that made the event.
    pub command: Site,
    pub site: Site,
    pub user_data: u64,
}

/// The latest callbacks. No call shows which of them runs, so it is found by ruling others out.
#[derive(Default)]
pub struct Callbacks(Mutex<Known>);

#[derive(Default)]
struct Known {
    /// Each with the number of the first user event that was made after its event was seen to end.
    latest: VecDeque<(Callback, u64)>,
    /// A user event with a lower number may be completed by a callback that is not among them.
    complete_from: u64,
}

impl Callbacks {
    pub fn add(&self, callback: Callback) {
        let mut known = lock(&self.0);
        if known.latest.len() == MOST_CALLBACKS
            && let Some((_, over_from)) = known.latest.pop_front()
        {
            known.complete_from = known.complete_from.max(over_from);
        }
        known.latest.push_back((callback, u64::MAX));
    }

    /// The driver may call the program for something other than an event.
    pub fn admit_others(&self) {
        lock(&self.0).complete_from = u64::MAX;
    }

    pub fn note_new(&self, user_event: &UserEvent) {
        for (callback, over_from) in &mut lock(&self.0).latest {
            if *over_from == u64::MAX
                && callback.event.has_ended()
                && !callback.event.awaits_user_event()
            {
                *over_from = user_event.number;
            }
        }
    }

    /// A callback completes the user event that has this handle. Those that were given the handle are likeliest.
    pub fn note_completion(&self, user_event: &UserEvent, handle: u64) {
        let known = lock(&self.0);
        let possible = || {
            let all = known.latest.iter();
            all.filter_map(|(it, over_from)| (user_event.number < *over_from).then_some(it))
        };
        let is_named = possible().any(|it| it.user_data == handle);
        let completers = || possible().filter(|it| !is_named || it.user_data == handle);
        if (is_named || user_event.number >= known.complete_from)
            && completers().all(|it| it.event.has_unflushed_head())
        {
            // Without the rest of their clock, user events keep no other user events alive.
            let alone = |it: &Callback| Callback {
                event: it.event.head_alone(),
                ..*it
            };
            _ = user_event.completers.set(completers().map(alone).collect());
        }
    }
}
