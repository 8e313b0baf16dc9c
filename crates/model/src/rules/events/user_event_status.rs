use crate::rules::prelude::*;
use crate::state::objects::Event;
use clwhy_api::constants::EXECUTION_STATES;

page! {
    /// An event's status is set twice, to a value that is not final, or on an event that is no user event.
    "user-event-status", [CL_INVALID_OPERATION, CL_INVALID_VALUE, CL_INVALID_EVENT], ["clSetUserEventStatus"],
    setup: "cl_event gate = clCreateUserEvent(context, NULL);",
    wrong: "clSetUserEventStatus(gate, CL_RUNNING);",
    right: "clSetUserEventStatus(gate, CL_COMPLETE);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum UserEventStatus {
    NotUserEvent(Named),
    NotFinal(i32),
    AlreadySet(Site),
}

pub fn check(event: Ref<Event>, status: i32) -> Result<(), UserEventStatus> {
    match event.user_event.as_ref().map(|it| it.setting.get()) {
        None => Err(UserEventStatus::NotUserEvent(event.named())),
        Some(_) if status > 0 => Err(UserEventStatus::NotFinal(status)),
        Some(Some((_, site))) => Err(UserEventStatus::AlreadySet(*site)),
        Some(None) => Ok(()),
    }
}

impl Rule for UserEventStatus {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::NotUserEvent(event) => Diagnosis::new(format!("is given the event of {}, which is not a user event", event.born.call))
                .created(event)
                .help("only an event from clCreateUserEvent can be set; an enqueue overwrites the event variable in its last argument"),
            Self::NotFinal(status) => {
                let name = EXECUTION_STATES.name(*status as u64).map(|name| format!(" ({name})")).unwrap_or_default();
                Diagnosis::new(format!("is given the execution_status {status}{name}, which is not a final one"))
                    .help("pass CL_COMPLETE, which is 0, or a negative number to cancel the commands that wait")
            }
            Self::AlreadySet(site) => Diagnosis::new("sets the status of a user event that was already set")
                .at(*site, "first set here")
                .help("a user event can be set only once: create a new one for each use"),
        }
    }
}
