use crate::lock;
use crate::rules::prelude::*;
use crate::state::objects::{Event, Queue};
use clwhy_api::constants::*;
use clwhy_api::queries::CL_EVENT_COMMAND_EXECUTION_STATUS;

page! {
    /// An event has no timings: its queue does not profile, its command has not ended, or it is a user event.
    "profiling-unavailable", [CL_PROFILING_INFO_NOT_AVAILABLE], ["clGetEventProfilingInfo"],
    setup: "cl_event done;\ncl_ulong end;",
    wrong: "cl_command_queue timed = clCreateCommandQueue(context, device, 0, NULL);\nclEnqueueMarkerWithWaitList(timed, 0, NULL, &done);\nclWaitForEvents(1, &done);\nclGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);",
    right: "cl_command_queue timed = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);\nclEnqueueMarkerWithWaitList(timed, 0, NULL, &done);\nclWaitForEvents(1, &done);\nclGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ProfilingUnavailable {
    Disabled(Named),
    /// With the command's status.
    Unfinished(Named, i32),
    UserEvent(Named),
}

/// For an event whose timings the driver has refused.
pub fn check(driver: &dyn Driver, event: Ref<Event>) -> Result<(), ProfilingUnavailable> {
    use ProfilingUnavailable::*;
    fault_if(event.user_event.is_some(), || UserEvent(event.named()))?;
    let queue = event.object.owner_as::<Queue>();
    let Some((queue, flags)) = queue.and_then(|it| Some((it, (*lock(&it.flags))?))) else {
        return Ok(());
    };
    let profiles = flags & CL_QUEUE_PROFILING_ENABLE != 0;
    fault_if(!profiles, || Disabled(queue.named()))?;
    // The command may have ended since the driver refused.
    let ask = driver.ask(event.handle());
    let is_open = |state: &i32| *state != CL_COMPLETE as i32 || !event.clock.has_ended();
    let state = ask.int(CL_EVENT_COMMAND_EXECUTION_STATUS).filter(is_open);
    fault_if_some(state, |state| Unfinished(event.named(), state))
}

impl Rule for ProfilingUnavailable {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Disabled(queue) => {
                let created = "the queue was created here, without CL_QUEUE_PROFILING_ENABLE";
                let python =
                    "create the queue with properties=cl.command_queue_properties.PROFILING_ENABLE";
                Diagnosis::new("asks for the timing of a command whose queue does not record any")
                    .at(queue.born, created)
                    .help("create the queue with the property CL_QUEUE_PROFILING_ENABLE")
                    .in_python(python)
            }
            Self::Unfinished(event, state) => {
                let state = EXECUTION_STATES.name(*state as u64).filter(|_| *state != 0);
                Diagnosis::new("asks for the timing of a command that is not yet complete")
                    .at(event.born, NOT_AWAITED)
                    .notes(state.map(|state| format!("its status is {state}")))
                    .help("wait for it first, with clWaitForEvents or clFinish")
                    .in_python("call .wait() on the event first")
            }
            Self::UserEvent(event) => {
                Diagnosis::new("asks for the timing of a user event, which has none")
                    .created(event)
                    .help("ask the event that an enqueue returned")
            }
        }
    }
}
