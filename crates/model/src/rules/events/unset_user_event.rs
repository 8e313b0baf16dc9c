use crate::rules::prelude::*;

page! {
    /// The program ended while a call waited for a user event that had no status.
    ///
    /// The wait may be indirect: through a wait list, or behind an earlier command of an in-order queue.
    "unset-user-event", [], ["clFinish", "clWaitForEvents", "clEnqueue*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnsetUserEvent {
    pub born: Site,
}

impl Rule for UnsetUserEvent {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new(
            "never returned, likely because it waits for a user event that nothing completed",
        )
        .at(
            self.born,
            "the user event was created here, and had no status when the wait began",
        )
        .help("call clSetUserEventStatus before this call blocks, or from another thread")
    }

    fn stance(&self) -> Stance {
        Stance::Blocking
    }
}
