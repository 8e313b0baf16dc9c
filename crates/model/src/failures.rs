//! What failed calls left behind, so that later failures can be traced to them.
//!
//! A failed creation leaves NULL in the program's variable, and a failed enqueue leaves its event
//! variable as it was. A call that then passes such a value has no fault of its own.

use crate::{FindingId, lock};
use clwhy_api::{Handle, Kind};
use std::collections::VecDeque;
use std::sync::Mutex;

const REMEMBERED: usize = 256;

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

#[derive(Default)]
pub struct Failures {
    leftovers: Mutex<VecDeque<(Leftover, FindingId)>>,
    start: Mutex<Start>,
}

impl Failures {
    pub fn record(&self, leftover: Leftover, cause: FindingId) {
        let mut leftovers = lock(&self.leftovers);
        leftovers.retain(|(earlier, _)| *earlier != leftover);
        leftovers.truncate(REMEMBERED);
        leftovers.push_front((leftover, cause));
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
        let leftovers = lock(&self.leftovers);
        let found = leftovers.iter().find(|(earlier, _)| *earlier == leftover);
        found.map(|(_, cause)| *cause).or(of_start)
    }
}
