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

#[derive(Default)]
pub struct Failures(Mutex<VecDeque<(Leftover, FindingId)>>);

impl Failures {
    pub fn record(&self, leftover: Leftover, cause: FindingId) {
        let mut failures = lock(&self.0);
        failures.retain(|(earlier, _)| *earlier != leftover);
        failures.truncate(REMEMBERED);
        failures.push_front((leftover, cause));
    }

    pub fn cause_of(&self, leftover: Leftover) -> Option<FindingId> {
        let failures = lock(&self.0);
        let found = failures.iter().find(|(earlier, _)| *earlier == leftover);
        found.map(|(_, cause)| *cause)
    }
}
