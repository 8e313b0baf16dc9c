use crate::rules::prelude::*;
use crate::state::order::VectorClock;

page! {
    /// A wait fails because the program gave a negative status to a user event that it depends on.
    ///
    /// That is how commands are cancelled, so this is a warning.
    "failed-event", [CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST], ["clWaitForEvents", "clEnqueue*"],
    setup: "cl_event gate = clCreateUserEvent(context, NULL);",
    wrong: "clSetUserEventStatus(gate, -1);\nclWaitForEvents(1, &gate);",
    right: "clSetUserEventStatus(gate, CL_COMPLETE);\nclWaitForEvents(1, &gate);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedEvent {
    status: i32,
    set: Site,
}

/// For a call that the driver has refused because of what it waits for.
pub fn check(awaited: &VectorClock) -> Result<(), FailedEvent> {
    let mut events = awaited.incomplete_user_events();
    let setting = events.find_map(|it| it.setting.get());
    fault_if_some(setting, |&(status, set)| FailedEvent { status, set })
}

impl Rule for FailedEvent {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        Diagnosis::new(format!("depends on a user event that was given the negative status {}", self.status))
            .at(self.set, "the status was set here")
            .help("a negative status cancels every command that waits for the event; pass CL_COMPLETE to let them run")
    }
}
