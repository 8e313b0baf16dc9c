//! The non-blocking transfers that the program has not seen end.

use super::pending::Pending;
use super::transfer::{Transfer, TransferClass};
use crate::lock;
use crate::state::order::{Command, VectorClock};
use crate::state::region::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

/// Beyond this one is forgotten for each new one, and the run says so.
const MOST_TRANSFERS: usize = 1 << 16;

/// What a call spends on transfers that a later wait or sweep will come to in any case.
pub const MOST_LOOKS: usize = 128;

#[derive(Default)]
pub struct TransferList {
    pub list: Pending,
    /// Commands that may write to host memory, and that the list does not hold.
    pub other_writers: VectorClock,
}

#[derive(Default)]
pub struct Transfers {
    state: Mutex<TransferList>,
    /// Spares the lock to programs that only make blocking transfers.
    exist: AtomicBool,
}

impl TransferList {
    /// Returns whether one that is in flight had to make room.
    pub fn add(&mut self, new: Transfer) -> bool {
        let is_covered = |old: &Transfer, new: &Transfer| {
            old.is_over()
                || (old.range == new.range
                    && old.fills == new.fills
                    && old.command.happens_before(&new.command))
        };
        let Some(new) = self.list.replace_within(new, MOST_LOOKS, is_covered) else {
            return false;
        };
        self.list.sweep(4);
        let is_full = self.list.len() >= MOST_TRANSFERS;
        let dropped = is_full.then(|| self.list.remove_first()).flatten();
        if let Some(dropped) = dropped.as_ref().filter(|it| it.fills) {
            self.other_writers.merge(&dropped.command.clock());
        }
        let class = new.class();
        self.list.add(new, class);
        dropped.is_some_and(|it| it.command.is_in_flight())
    }

    /// Drops the fingerprints of the sources there, after a last `look` at each.
    pub fn unguard(&mut self, range: &Range, mut look: impl FnMut(&mut Transfer)) {
        for mut it in (self.list).take_within(TransferClass::Guarded, range) {
            look(&mut it);
            it.fingerprint = None;
            self.list.add(it, TransferClass::OtherSources);
        }
    }
}

impl Transfers {
    pub fn exist(&self) -> bool {
        self.exist.load(Ordering::Acquire)
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut TransferList) -> R) -> R {
        let mut state = lock(&self.state);
        let result = change(&mut state);
        self.exist.store(state.list.len() > 0, Ordering::Release);
        result
    }

    pub fn visit(&self, visit: impl FnOnce(&mut TransferList)) {
        if self.exist() {
            visit(&mut lock(&self.state));
        }
    }

    /// Empty if the lock is held, as it may be when a signal handler exits.
    pub fn at_exit<R>(&self, pick: impl Fn(&Transfer) -> Option<R>) -> Vec<R> {
        let state = self.state.try_lock();
        let all = state.iter().flat_map(|it| it.list.iter());
        all.filter_map(pick).collect()
    }

    /// Also keeps the caller from returning, and reusing memory, while another thread examines it.
    pub fn forget_the_ended(&self) {
        self.update(|state| state.list.sweep(MOST_LOOKS));
    }

    /// OpenCL itself may change these addresses from now on.
    pub fn allow_change(&self, range: &Range) {
        self.visit(|state| state.unguard(range, |_| {}));
    }

    pub fn mark_reported(&self, command: &Command) {
        self.visit(|state| state.list.each_of(command, |it| it.awaited = true));
    }

    pub fn is_being_written(&self, range: &Range) -> bool {
        let state = lock(&self.state);
        let goes_on = |it: &Transfer| !it.command.has_ended();
        !state.other_writers.has_ended()
            || state
                .list
                .any_within(TransferClass::Destinations, range, goes_on)
    }
}
