//! All that something waits for.

mod gate;

pub use gate::{Callback, Callbacks, Gate};

use super::lane::{Lane, Loan, RunningLaunch};
use super::trie::{Entry, Stage, Trie};
use crate::{Site, lock};
use smallvec::SmallVec;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// The first ones are kept: a wait for a later command is one for these too.
const MOST_LOANS: usize = 4;

/// The commands of a lane, up to a number.
#[derive(Clone)]
pub(super) struct Stretch {
    pub lane: Arc<Lane>,
    pub number: u64,
}

impl Entry for Stretch {
    const SPENT: Stage = Stage::Ended;

    fn key(&self) -> u64 {
        self.lane.id
    }

    #[inline]
    fn has_passed(&self, stage: Stage) -> bool {
        self.number <= self.lane.passed(stage)
    }

    fn is_beyond(&self, other: &Self) -> bool {
        self.number > other.number
    }
}

impl Stretch {
    /// The numbers of those that have not passed this stage.
    fn before(&self, stage: Stage) -> RangeInclusive<u64> {
        self.lane.passed(stage) + 1..=self.number
    }
}

#[derive(Clone, Default)]
pub struct Ancestry {
    /// The latest to be added, which for an event is its own command's. It takes no allocation.
    head: Option<Stretch>,
    /// Those of other lanes.
    rest: Trie<Stretch>,
    gates: Trie<Arc<Gate>>,
}

impl Ancestry {
    pub fn of_gate(gate: Arc<Gate>) -> Self {
        Self {
            gates: Trie::of(gate),
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn of_lane(lane: Arc<Lane>, number: u64) -> Self {
        Self {
            head: Some(Stretch { lane, number }),
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn head(&self) -> Option<&Stretch> {
        self.head.as_ref()
    }

    pub(super) fn head_alone(&self) -> Self {
        Self {
            head: self.head.clone(),
            ..Self::default()
        }
    }

    /// Whether it holds nothing but commands of this lane.
    #[inline]
    pub(super) fn is_within(&self, lane: &Arc<Lane>) -> bool {
        self.gates.is_empty()
            && self.rest.is_empty()
            && self.head().is_none_or(|it| Arc::ptr_eq(&it.lane, lane))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.head.is_none() && self.rest.is_empty() && self.gates.is_empty()
    }

    pub fn merge(&mut self, other: &Self) {
        self.gates.merge(&other.gates);
        self.rest.merge(&other.rest);
        let own = self.head.take();
        for it in own.iter().chain(&other.head) {
            if !it.has_passed(Stage::Ended) {
                self.reach(&it.lane, it.number);
            }
        }
    }

    pub(super) fn reach(&mut self, lane: &Arc<Lane>, number: u64) {
        let number = number.max(self.reached(lane));
        self.leave_out(lane);
        let lane = lane.clone();
        let earlier = self.head.replace(Stretch { lane, number });
        if let Some(earlier) = earlier.filter(|it| !it.has_passed(Stage::Ended)) {
            self.rest.merge(&Trie::of(earlier));
        }
    }

    pub(super) fn leave_out(&mut self, lane: &Arc<Lane>) {
        if self.head.take_if(|it| it.lane.id == lane.id).is_none() {
            self.rest.remove(lane.id);
        }
    }

    /// The number up to which it includes the lane's commands. Those that have ended may be missing.
    pub(super) fn reached(&self, lane: &Lane) -> u64 {
        let head = self.head().filter(|it| it.lane.id == lane.id);
        (head.or_else(|| self.rest.get(lane.id))).map_or(0, |it| it.number)
    }

    pub(super) fn before(&self, stage: Stage) -> impl Iterator<Item = &Stretch> {
        let head = self.head().filter(|it| !it.has_passed(stage));
        self.rest.before(stage).chain(head)
    }

    #[inline]
    fn has_passed(&self, stage: Stage) -> bool {
        self.head().is_none_or(|it| it.has_passed(stage)) && self.rest.has_passed(stage)
    }

    /// For each lane that has any, the positions of those that are surely in flight.
    pub fn in_flight(&self) -> impl Iterator<Item = (u64, RangeInclusive<u64>)> {
        let stage = Stage::MayHaveEnded;
        let lanes = self
            .before(stage)
            .map(move |it| (it.key(), it.before(stage)));
        lanes.filter(|(_, numbers)| !numbers.is_empty())
    }

    /// The program has seen all of these commands end.
    pub fn observe_end(&self) {
        for it in self.before(Stage::Ended) {
            it.lane.ended.fetch_max(it.number, Relaxed);
        }
    }

    /// The program may see these commands end without a call that shows it.
    pub fn suppose_end(&self) {
        for it in self.before(Stage::MayHaveEnded) {
            it.lane.supposed.fetch_max(it.number, Relaxed);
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
    pub fn closed_gates(&self) -> impl Iterator<Item = &Gate> {
        self.gates.before(Stage::Ended).map(Arc::as_ref)
    }

    pub fn is_gated(&self) -> bool {
        !self.gates.has_passed(Stage::Ended)
    }

    /// For each lane that has any, how many of these the program has not seen end.
    pub(super) fn open_commands(&self) -> impl Iterator<Item = u64> {
        let open = |it: &Stretch| it.number.saturating_sub(it.lane.ended.load(Relaxed));
        self.before(Stage::Ended).map(open)
    }

    pub fn has_unflushed(&self) -> bool {
        !self.has_passed(Stage::Issued)
    }

    /// Of an event's ancestry: the event's own command, unless it was flushed.
    fn unflushed_head(&self) -> Option<&Stretch> {
        self.head().filter(|it| !it.has_passed(Stage::Issued))
    }

    pub fn has_unflushed_head(&self) -> bool {
        self.unflushed_head().is_some()
    }

    /// The event's `command`, if it has not been flushed, as one that `user` relies on.
    pub fn head_as_loan(&self, command: Site, user: Site) -> Option<Loan> {
        let Stretch { lane, number } = self.unflushed_head()?;
        Some(lane.loan(*number, command, user))
    }

    /// A command of another queue, `user`, waits for the event of `command`.
    pub fn lend_head(&self, command: Site, user: Site) {
        if let Some(Stretch { lane, number }) = self.unflushed_head() {
            let loan = lane.loan(*number, command, user);
            let mut loans = lock(&lane.loans);
            loans.retain(|(number, _)| *number > lane.passed(Stage::Issued));
            if loans.len() < MOST_LOANS {
                loans.push((*number, loan));
            }
        }
    }

    /// One that another queue waits for and that is still not flushed, on the first so many lanes.
    pub fn unflushed_loan(&self, lanes: usize) -> Option<Loan> {
        self.before(Stage::Issued).take(lanes).find_map(|it| {
            let (open, loans) = (it.before(Stage::Issued), lock(&it.lane.loans));
            let (_, loan) = loans.iter().find(|(number, _)| open.contains(number))?;
            Some(loan.clone())
        })
    }

    /// A command that is still not flushed, and whose callback has completed one of the user events.
    pub fn unflushed_opener(&self) -> Option<Loan> {
        let mut gates = self.gates.before(Stage::Issued);
        gates.find_map(|gate| gate.unflushed_opener())
    }

    /// The latest launches that the program has not seen end, oldest first, of the first so many lanes.
    pub fn running_launches(
        &self,
        lanes: usize,
    ) -> SmallVec<[RunningLaunch; RunningLaunch::MOST_REMEMBERED]> {
        let mut running = SmallVec::new();
        for it in self.before(Stage::Ended).take(lanes) {
            let (open, launches) = (it.before(Stage::Ended), lock(&it.lane.launches));
            let launches = launches.iter().filter(|(number, _)| open.contains(number));
            running.extend(launches.map(|(_, launch)| launch.clone()));
        }
        running
    }
}
