//! What failed calls left behind, so that later failures can be traced to them.
//!
//! A failed creation leaves NULL in the program's variable, and a failed enqueue leaves its event
//! variable as it was. A call that then passes such a value has no fault of its own. But all
//! NULLs look alike, so one is traced to a failure only until the program has got past that.

use super::objects::{Object, Table};
use crate::{FindingId, Site, lock};
use clwhy_api::{Handle, Kind};
use std::collections::VecDeque;
use std::sync::Mutex;

const REMEMBERED: usize = 256;
/// A program that has created so many objects since a failure has got past it.
const MOST_OBJECTS_SINCE: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Leftover {
    Handle(Kind, Handle),
    /// The NULL of a failed map or SVM allocation.
    NullPointer,
}

/// How far the program has come towards its first context. If that fails, a binding leaves all
/// later objects NULL without so much as a call to create them.
#[derive(Clone, Copy, Default)]
pub enum Start {
    #[default]
    Underway,
    Failed(FindingId),
    Made,
}

#[derive(Clone, Copy)]
pub struct Failure {
    pub cause: FindingId,
    pub site: Site,
    /// The latest serial number by then.
    pub serial: u64,
}

struct LeftoverRecord {
    leftover: Leftover,
    failure: Failure,
    /// Whether the program had got past the failure when it first used such a value.
    is_past: Option<bool>,
}

#[derive(Default)]
pub struct Failures {
    leftovers: Mutex<VecDeque<LeftoverRecord>>,
    start: Mutex<Start>,
}

/// Programs create several of these in a row, so a later one takes the place of the missing one
/// only once it is used.
fn is_replacement(object: &Object) -> bool {
    use Kind::*;
    !matches!(object.kind(), Mem | Sampler | Program | Kernel | Event)
        || object.activity.count() > 0
        || !object.is_live()
}

impl Leftover {
    fn is_past(self, serial: u64, objects: &Table) -> bool {
        match (self, objects.latest_serial().saturating_sub(serial)) {
            (Self::Handle(_, handle), _) if !handle.is_null() => false,
            (_, MOST_OBJECTS_SINCE..) => true,
            (Self::NullPointer, _) | (_, 0) => false,
            (Self::Handle(kind, _), _) => (objects.all().iter())
                .any(|it| it.serial > serial && it.kind() == kind && is_replacement(it)),
        }
    }
}

impl Failures {
    pub fn record(&self, leftover: Leftover, failure: Failure) {
        let mut leftovers = lock(&self.leftovers);
        // A failure that follows from the same cause shows that the program is not past that.
        let goes_on = leftovers
            .iter()
            .any(|it| it.failure.cause == failure.cause && it.is_past == Some(false));
        leftovers.retain(|it| it.leftover != leftover);
        leftovers.truncate(REMEMBERED);
        leftovers.push_front(LeftoverRecord {
            leftover,
            failure,
            is_past: goes_on.then_some(false),
        });
    }

    /// From now on, such a value is put down to this finding on its use.
    pub fn trace_to(&self, leftover: Leftover, cause: FindingId) {
        let mut leftovers = lock(&self.leftovers);
        if let Some(record) = leftovers.iter_mut().find(|it| it.leftover == leftover) {
            (record.failure.cause, record.is_past) = (cause, Some(false));
        }
    }

    fn find(&self, leftover: Leftover) -> Option<(Failure, Option<bool>)> {
        let leftovers = lock(&self.leftovers);
        let record = leftovers.iter().find(|it| it.leftover == leftover)?;
        Some((record.failure, record.is_past))
    }

    /// Settles, at its first use, whether such a value still counts as a failure's.
    pub fn note_use(&self, leftover: Leftover, objects: &Table) {
        if let Some((failure, None)) = self.find(leftover) {
            let is_past = Some(leftover.is_past(failure.serial, objects));
            let mut leftovers = lock(&self.leftovers);
            let same = leftovers.iter_mut().filter(|it| it.leftover == leftover);
            same.for_each(|it| it.is_past = is_past);
        }
    }

    /// The call that left such a value, if the program has got past its failure.
    pub fn past_failure(&self, leftover: Leftover) -> Option<Site> {
        let (failure, is_past) = self.find(leftover)?;
        is_past?.then_some(failure.site)
    }

    pub fn note_start(&self, now: Start) {
        let mut start = lock(&self.start);
        if !matches!(*start, Start::Made) {
            *start = now;
        }
    }

    pub fn cause_of(&self, leftover: Leftover) -> Option<FindingId> {
        let of_start = match (leftover, *lock(&self.start)) {
            (Leftover::Handle(Kind::Platform, _), _) => None,
            (Leftover::Handle(_, Handle::NULL), Start::Failed(cause)) => Some(cause),
            _ => None,
        };
        let found = self.find(leftover).filter(|it| it.1 != Some(true));
        found.map(|(failure, _)| failure.cause).or(of_start)
    }
}
