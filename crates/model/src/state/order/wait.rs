//! What a blocked call waits for, in a form that another process can read while it does.

use super::ancestry::Ancestry;
use super::lane::{Loan, RunningLaunch};
use crate::{Diagnosis, Site};
use clwhy_api::CallId;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Of launches, and of user events.
const MOST_NAMED: usize = 4;
/// A call that ends nothing may come again and again, so it looks at no more lanes than these.
const MOST_LANES: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    pub site: Site,
    /// How many commands must end first, of those that the program has not seen end.
    pub commands: u64,
    /// Those are all that were counted.
    pub has_more: bool,
    pub launches: SmallVec<[RunningLaunch; MOST_NAMED]>,
    pub user_events: Vec<AwaitedEvent>,
    pub unflushed: Option<Loan>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Manner {
    Blocks,
    Polls,
    /// The program has set a callback. No call shows whether it waits for that.
    MayAwaitCallback,
}

/// A user event that had no status when the wait began.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AwaitedEvent {
    pub number: u64,
    born: Site,
    first_held: Option<Site>,
    pub(crate) released: Option<Site>,
}

impl Wait {
    pub(crate) fn new(site: Site, awaited: &Ancestry) -> Self {
        let unset = awaited
            .closed_gates()
            .filter(|it| it.setting.get().is_none());
        let user_events = unset.take(MOST_NAMED).map(|gate| AwaitedEvent {
            number: gate.number,
            born: gate.born,
            first_held: gate.first_held.get().copied().filter(|it| *it != site),
            released: gate.released.get().copied(),
        });
        let lanes = match site.call {
            CallId::clGetEventInfo | CallId::clSetEventCallback | CallId::clReleaseCommandQueue => {
                MOST_LANES
            }
            _ => usize::MAX,
        };
        let mut open = awaited.open_commands();
        let launches = awaited.running_launches(lanes).into_iter().take(MOST_NAMED);
        Self {
            site,
            commands: open.by_ref().take(lanes).sum(),
            has_more: open.next().is_some(),
            launches: launches.collect(),
            user_events: user_events.collect(),
            unflushed: awaited.unflushed_loan(lanes),
        }
    }

    pub fn manner(&self) -> Manner {
        match self.site.call {
            CallId::clGetEventInfo => Manner::Polls,
            CallId::clSetEventCallback => Manner::MayAwaitCallback,
            _ => Manner::Blocks,
        }
    }

    /// Whether the program must still do something for it to end.
    pub fn needs_program(&self) -> bool {
        !self.user_events.is_empty() || self.unflushed.is_some()
    }

    pub fn without_names(&self) -> Self {
        let mut wait = self.clone();
        wait.launches.clear();
        wait.unflushed.iter_mut().for_each(|it| it.kernel = None);
        wait
    }
}

impl AwaitedEvent {
    pub(crate) fn point_to(&self, diagnosis: Diagnosis) -> Diagnosis {
        let places = [
            (
                Some(self.born),
                "the user event was created here, and has no status",
            ),
            (self.first_held, "this command has it in its wait list"),
            (self.released, "its last reference was released here"),
        ];
        places
            .into_iter()
            .fold(diagnosis, |diagnosis, (site, remark)| match site {
                Some(site) => diagnosis.at(site, remark),
                None => diagnosis,
            })
    }
}
