//! What a blocked call waits for, in a form that another process can read while it does.

use super::{Ancestry, Launch, Loan};
use crate::rules::events::unset_user_event::{Proof, UnsetUserEvent};
use crate::rules::order::unflushed_command::{Reliance, UnflushedCommand};
use crate::{Diagnosis, Fault, Site};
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
    pub launches: SmallVec<[Launch; MOST_NAMED]>,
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
    released: Option<Site>,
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

    /// What shows that it does not end, if anything does.
    pub fn proof(&self, all_threads_are_blocked: bool) -> Option<Proof> {
        let is_released = self.user_events.iter().any(|it| it.released.is_some());
        match self.manner() {
            Manner::Blocks | Manner::Polls if is_released => Some(Proof::Released),
            Manner::Polls => None,
            _ => all_threads_are_blocked.then_some(Proof::AllThreadsBlocked),
        }
    }

    /// Why it would not end, if there is a reason.
    pub fn blame(&self, proof: Proof) -> Option<(Site, Fault)> {
        let (site, manner) = (self.site, self.manner());
        (manner != Manner::MayAwaitCallback || proof != Proof::None).then_some(())?;
        if !self.user_events.is_empty() {
            let wait = self.clone();
            return Some((site, UnsetUserEvent { wait, proof }.into()));
        }
        let loan = self.unflushed.as_ref()?;
        let reliance = match manner {
            Manner::Polls if loan.user == site => Reliance::Polling,
            Manner::MayAwaitCallback if loan.user == site => Reliance::Callback,
            _ => Reliance::WaitList(site),
        };
        Some((
            loan.user,
            UnflushedCommand::new(loan, reliance, false).into(),
        ))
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
