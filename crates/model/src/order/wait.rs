//! What a blocked call waits for, in a form that another process can read while it does.

use super::{Ancestry, Launch, Loan};
use crate::{Diagnosis, Site};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Of launches, and of user events.
const MOST_NAMED: usize = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Wait {
    /// The blocking call. A `clSetEventCallback` stands for a wait that may follow outside OpenCL.
    pub site: Site,
    /// How many commands must end first, of those that the program has not seen end.
    pub commands: u64,
    pub launches: SmallVec<[Launch; MOST_NAMED]>,
    pub user_events: Vec<AwaitedEvent>,
    pub unflushed: Option<Loan>,
}

/// A user event that had no status when the wait began.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AwaitedEvent {
    pub number: u64,
    born: Site,
    first_held: Option<Site>,
    pub released: Option<Site>,
}

impl Wait {
    pub(crate) fn new(site: Site, awaited: &Ancestry) -> Self {
        let unset = awaited
            .closed_gates()
            .filter(|it| it.setting.get().is_none());
        let user_events = unset.take(MOST_NAMED).map(|gate| AwaitedEvent {
            number: gate.number,
            born: gate.born,
            first_held: gate.first_held.get().copied(),
            released: gate.released.get().copied(),
        });
        let mut launches = awaited.running_launches();
        launches.truncate(MOST_NAMED);
        Self {
            site,
            commands: awaited.open_commands(),
            launches,
            user_events: user_events.collect(),
            unflushed: awaited.unflushed_loan(),
        }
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
