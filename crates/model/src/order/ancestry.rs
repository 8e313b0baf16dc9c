//! All that something waits for.

use super::command::{Command, Lane, Launch, Loan};
use crate::{Site, lock};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// Only so many gates are kept: they serve to explain a wait, and any one of them does.
const MOST_GATES: usize = 16;
/// The first ones are kept: a wait for a later command is one for these too.
const MOST_LOANS: usize = 4;

/// A user event: a gate that the program opens by giving it a status.
pub struct Gate {
    /// Counts the user events of the process, from 1.
    pub number: u64,
    pub born: Site,
    pub setting: OnceLock<(i32, Site)>,
    /// The first command that has it in its wait list.
    pub first_held: OnceLock<Site>,
    /// A call to give it a status has begun.
    pub is_opening: AtomicBool,
    /// Where the program gave up its last reference, if it had no status then.
    pub released: OnceLock<Site>,
}

impl Gate {
    pub fn new(number: u64, born: Site) -> Self {
        Self {
            number,
            born,
            setting: OnceLock::new(),
            first_held: OnceLock::new(),
            is_opening: AtomicBool::new(false),
            released: OnceLock::new(),
        }
    }

    pub fn note_release(&self, site: Site) {
        if !self.is_opening.load(Relaxed) {
            self.released.get_or_init(|| site);
        }
    }

    fn is_open(&self) -> bool {
        matches!(self.setting.get(), Some((0.., _)))
    }
}

#[derive(Clone, Default)]
pub struct Ancestry {
    /// For each lane, the number up to which its commands are included.
    lanes: SmallVec<[(Arc<Lane>, u64); 1]>,
    gates: Vec<Arc<Gate>>,
    /// Gates were left out, and may still be closed.
    more_gates: bool,
}

impl Ancestry {
    pub fn of_gate(gate: Arc<Gate>) -> Self {
        let gates = vec![gate];
        Self {
            gates,
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn of_lane(lane: Arc<Lane>, number: u64) -> Self {
        let lanes = [(lane, number)].into();
        Self {
            lanes,
            ..Self::default()
        }
    }

    /// Whether it holds nothing but commands of this lane.
    #[inline]
    pub(super) fn is_within(&self, lane: &Arc<Lane>) -> bool {
        let mut lanes = self.lanes.iter();
        self.gates.is_empty() && !self.more_gates && lanes.all(|(it, _)| Arc::ptr_eq(it, lane))
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty() && self.gates.is_empty() && !self.more_gates
    }

    pub fn merge(&mut self, other: &Self) {
        for (lane, number) in &other.lanes {
            if *number > lane.ended.load(Relaxed) {
                self.reach(lane, *number);
            }
        }
        self.more_gates |= other.more_gates;
        if !other.gates.is_empty() {
            self.gates.extend(other.gates.iter().cloned());
            self.gates.sort_by_key(Arc::as_ptr);
            self.gates.dedup_by_key(|gate| Arc::as_ptr(gate));
        }
        self.forget_the_ended();
    }

    pub(super) fn reach(&mut self, lane: &Arc<Lane>, number: u64) {
        let mut lanes = self.lanes.iter_mut();
        match lanes.find(|(known, _)| Arc::ptr_eq(known, lane)) {
            Some((_, reached)) => *reached = number.max(*reached),
            None => self.lanes.push((lane.clone(), number)),
        }
    }

    pub(super) fn leave_out(&mut self, lane: &Arc<Lane>) {
        self.lanes.retain(|(known, _)| !Arc::ptr_eq(known, lane));
    }

    fn forget_the_ended(&mut self) {
        self.gates.retain(|gate| !gate.is_open());
        self.more_gates |= self.gates.len() > MOST_GATES;
        self.gates.truncate(MOST_GATES);
        self.lanes
            .retain(|(lane, number)| *number > lane.ended.load(Relaxed));
    }

    pub(super) fn reaches(&self, lane: &Arc<Lane>, number: u64) -> bool {
        let mut lanes = self.lanes.iter();
        lanes.any(|(known, reached)| Arc::ptr_eq(known, lane) && *reached >= number)
    }

    pub fn includes(&self, command: &Command) -> bool {
        self.reaches(&command.lane, command.number)
    }

    /// The program has seen all of these commands end.
    pub fn observe_end(&self) {
        for (lane, number) in &self.lanes {
            lane.ended.fetch_max(*number, Relaxed);
        }
    }

    /// The program may see these commands end without a call that shows it.
    pub fn suppose_end(&self) {
        for (lane, number) in &self.lanes {
            lane.supposed.fetch_max(*number, Relaxed);
        }
    }

    pub fn has_ended(&self) -> bool {
        let mut lanes = self.lanes.iter();
        lanes.all(|(lane, number)| lane.ended.load(Relaxed) >= *number)
    }

    /// The user events among these that have no status yet, or a failing one.
    pub fn closed_gates(&self) -> impl Iterator<Item = &Gate> {
        let gates = self.gates.iter().map(Arc::as_ref);
        gates.filter(|gate| !gate.is_open())
    }

    pub fn is_gated(&self) -> bool {
        self.more_gates || self.closed_gates().next().is_some()
    }

    /// How many of these the program has not seen end.
    pub(super) fn open_commands(&self) -> u64 {
        let open =
            |(lane, number): &(Arc<Lane>, u64)| number.saturating_sub(lane.ended.load(Relaxed));
        self.lanes.iter().map(open).sum()
    }

    pub fn has_unflushed(&self) -> bool {
        self.lanes
            .iter()
            .any(|(lane, number)| *number > lane.issued())
    }

    /// Of an event's ancestry: the event's own command, which comes last, unless it was flushed.
    fn unflushed_head(&self) -> Option<&(Arc<Lane>, u64)> {
        self.lanes
            .last()
            .filter(|(lane, number)| *number > lane.issued())
    }

    /// The event's `command`, if it has not been flushed, as one that `user` relies on.
    pub fn head_as_loan(&self, command: Site, user: Site) -> Option<Loan> {
        let (lane, number) = self.unflushed_head()?;
        Some(lane.loan(*number, command, user))
    }

    /// A command of another queue, `user`, waits for the event of `command`.
    pub fn lend_head(&self, command: Site, user: Site) {
        if let Some((lane, number)) = self.unflushed_head() {
            let loan = lane.loan(*number, command, user);
            let mut loans = lock(&lane.loans);
            loans.retain(|(number, _)| *number > lane.issued());
            if loans.len() < MOST_LOANS {
                loans.push((*number, loan));
            }
        }
    }

    /// One of these that another queue waits for, and that is still not flushed.
    pub fn unflushed_loan(&self) -> Option<Loan> {
        self.lanes.iter().find_map(|(lane, reached)| {
            let open = Some(lane.issued() + 1..=*reached).filter(|it| !it.is_empty())?;
            let loans = lock(&lane.loans);
            let (_, loan) = loans.iter().find(|(number, _)| open.contains(number))?;
            Some(loan.clone())
        })
    }

    /// The latest launches among these that the program has not seen end, oldest first.
    pub fn running_launches(&self) -> SmallVec<[Launch; Launch::MOST_REMEMBERED]> {
        let mut running = SmallVec::new();
        for (lane, reached) in &self.lanes {
            let open = lane.ended.load(Relaxed) + 1..=*reached;
            let launches = lock(&lane.launches);
            let launches = launches.iter().filter(|(number, _)| open.contains(number));
            running.extend(launches.map(|(_, launch)| launch.clone()));
        }
        running
    }
}
