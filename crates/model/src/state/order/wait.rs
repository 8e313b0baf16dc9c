//! What a blocked call waits for, in a form that another process can read while it does.

use super::chain::{RunningLaunch, UnflushedDependency};
use super::clock::VectorClock;
use crate::{Diagnosis, Site};
use clwhy_api::CallId;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Of launches, and of user events.
const MOST_NAMED: usize = 4;
/// A call that ends nothing may come again and again, so it looks at no more chains than these.
const MOST_CHAINS: usize = 32;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    pub site: Site,
    /// How many commands must end first, of those that the program has not seen end.
    pub commands: u64,
    /// There are more than were counted.
    pub has_more: bool,
    pub launches: SmallVec<[RunningLaunch; MOST_NAMED]>,
    pub user_events: Vec<AwaitedEvent>,
    pub unflushed: Option<UnflushedDependency>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum WaitKind {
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
    pub(crate) fn new(site: Site, awaited: &VectorClock) -> Self {
        let incomplete = awaited.incomplete_user_events();
        let unset = incomplete.filter(|it| it.setting.get().is_none());
        let user_events = unset.take(MOST_NAMED).map(|event| AwaitedEvent {
            number: event.number,
            born: event.born,
            first_held: event.first_held.get().copied().filter(|it| *it != site),
            released: event.released.get().copied(),
        });
        let chains = match site.call {
            CallId::clGetEventInfo | CallId::clSetEventCallback | CallId::clReleaseCommandQueue => {
                MOST_CHAINS
            }
            _ => usize::MAX,
        };
        let mut open = awaited.open_commands();
        let launches = awaited.running_launches(chains).into_iter();
        Self {
            site,
            commands: open.by_ref().take(chains).sum(),
            has_more: open.next().is_some(),
            launches: launches.take(MOST_NAMED).collect(),
            user_events: user_events.collect(),
            unflushed: awaited.unflushed_dependency(chains),
        }
    }

    pub fn kind(&self) -> WaitKind {
        match self.site.call {
            CallId::clGetEventInfo => WaitKind::Polls,
            CallId::clSetEventCallback => WaitKind::MayAwaitCallback,
            _ => WaitKind::Blocks,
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
        let held = (self.first_held).map(|it| (it, "this command has it in its wait list"));
        let released = (self.released).map(|it| (it, "its last reference was released here"));
        let born = "the user event was created here, and has no status";
        (diagnosis.at(self.born, born)).at_each(held.into_iter().chain(released))
    }
}
