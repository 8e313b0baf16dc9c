//! The accesses to a storage that many later ones follow, and that may still be in flight.
//!
//! They are indexed by their bytes, and those that differ only in their command lie together. So a
//! new access meets few of them, and none if it follows them all.

use super::pending::PendingAccess;
use crate::span_index::SpanIndex;
use crate::state::order::{Command, VectorClock};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// With more than these in flight, all are forgotten.
const MOST_ACCESSES: usize = 1 << 16;
/// Searches take at most so many steps, and so many more for each command. That keeps a run linear.
const FIRST_STEPS: i64 = 1 << 24;
const STEPS_PER_COMMAND: i64 = 512;
/// Up to so many chains are looked at again and again.
const FEW_CHAINS: u64 = 32;

#[derive(Default)]
pub struct Archive {
    /// The latest of each kind comes last.
    kinds: SpanIndex<u64, Vec<PendingAccess>>,
    /// At least as many as it holds.
    count: usize,
    sweep_at: usize,
    /// What follows these follows all of them, and those that were forgotten.
    frontier: VectorClock,
    forgotten: VectorClock,
    /// Beyond those that its commands have granted.
    steps_taken: i64,
}

fn kind_of(it: &PendingAccess) -> u64 {
    FxBuildHasher.hash_one((it.identity(), it.place.area, it.place.view.serial))
}

impl Archive {
    pub fn may_be_over(&self) -> bool {
        self.frontier.may_have_ended()
    }

    /// It must be no open mapping.
    pub fn add(&mut self, old: PendingAccess) {
        old.last_command()
            .inspect(|it| it.add_to(&mut self.frontier));
        let alike = self.kinds.entry(&old.place.area.range(), kind_of(&old));
        if alike.pop_if(|it| it.precedes(&old)).is_none() {
            self.count += 1;
        }
        alike.reserve_exact(alike.is_empty().into());
        alike.push(old);
        if self.count > self.sweep_at {
            self.sweep();
        }
    }

    fn sweep(&mut self) {
        self.count = 0;
        self.kinds.retain_within(0..u64::MAX, |alike| {
            alike.retain(|it| !it.may_be_over());
            self.count += alike.len();
            !alike.is_empty()
        });
        if self.count > MOST_ACCESSES {
            self.forgotten.merge(&self.frontier);
            (self.kinds, self.count) = Default::default();
        }
        self.sweep_at = 2 * self.count + 64;
    }

    /// Whether none of them can be in progress together with this command.
    pub fn precedes(&mut self, command: &Command) -> bool {
        let mut steps = 0;
        self.steps_taken -= STEPS_PER_COMMAND;
        let precedes =
            self.steps_taken < FIRST_STEPS && command.follows_all(&self.frontier, &mut steps);
        self.steps_taken = self.steps_taken.saturating_add_unsigned(steps);
        if precedes && steps > FEW_CHAINS {
            self.frontier = VectorClock::default();
            command.add_to(&mut self.frontier);
        }
        precedes
    }

    /// For an access that it does not precede, adds to `conflicts` one of each kind that may conflict
    /// with that. Returns whether those are all.
    pub fn search(
        &mut self,
        new: &PendingAccess,
        excludes: impl Fn(&PendingAccess) -> bool,
        conflicts: &mut Vec<PendingAccess>,
    ) -> bool {
        if self.steps_taken >= FIRST_STEPS {
            return false;
        }
        let mut steps = 0;
        let passed = self.kinds.retain_within(new.place.area.range(), |alike| {
            while alike.pop_if(|it| it.is_superseded_by(new)).is_some() {}
            if alike.last().is_some_and(&excludes) {
                let mut latest_first = alike.iter().rev().inspect(|_| steps += 1);
                let open = latest_first.find(|it| !it.may_be_over() && !it.precedes(new));
                conflicts.extend(open.cloned());
            }
            !alike.is_empty()
        });
        let is_whole = new.command.follows_all(&self.forgotten, &mut steps);
        self.steps_taken = self.steps_taken.saturating_add_unsigned(passed + steps);
        is_whole
    }

    pub fn suppose_over(&mut self) {
        self.kinds.retain_within(0..u64::MAX, |alike| {
            alike.iter().for_each(PendingAccess::suppose_over);
            false
        });
        self.forgotten.suppose_end();
    }
}
