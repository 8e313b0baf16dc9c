use crate::lock;
use crate::rules::prelude::*;
use crate::state::objects::{CommandBuffer, Revision};
use clwhy_api::constants::CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR;

page! {
    /// A command buffer is used out of turn.
    ///
    /// It takes commands until `clFinalizeCommandBufferKHR`, and can be enqueued only after that. Before
    /// revision 0.9.8 of the extension, one run must end before the next is enqueued, unless it was
    /// created for simultaneous use.
    "command-buffer-state", [CL_INVALID_OPERATION], ["clCommand*KHR", "clFinalizeCommandBufferKHR", "clEnqueueCommandBufferKHR"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum CommandBufferState {
    Finalized(Site),
    Recording(Named),
    Pending(Site),
}

pub fn check_open(buffer: Ref<CommandBuffer>) -> Result<(), CommandBufferState> {
    let finalized = lock(&buffer.contents).finalized;
    fault_if_some(finalized, CommandBufferState::Finalized)
}

pub fn check_finalized(buffer: Ref<CommandBuffer>) -> Result<(), CommandBufferState> {
    let is_open = lock(&buffer.contents).finalized.is_none();
    fault_if(is_open, || CommandBufferState::Recording(buffer.named()))
}

/// The program may have polled the buffer's state, so this only explains a refusal.
pub fn check_idle(buffer: Ref<CommandBuffer>) -> Result<(), CommandBufferState> {
    let is_old = |it| it < Revision::NO_PENDING_STATE;
    let is_exclusive = buffer.flags & CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR == 0
        && buffer.revision.is_some_and(is_old);
    let latest_run = lock(&buffer.contents).latest_run.clone();
    let pending = latest_run.filter(|run| is_exclusive && !run.has_ended());
    fault_if_some(pending, |run| CommandBufferState::Pending(run.site))
}

impl Rule for CommandBufferState {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Finalized(site) => Diagnosis::new("is given a command buffer that is already finalized")
                .at(*site, "finalized here")
                .help("finalize once, after the last command; for other commands, create another command buffer"),
            Self::Recording(buffer) => Diagnosis::new("is given a command buffer that was never finalized")
                .created(buffer)
                .help("call clFinalizeCommandBufferKHR after the last command"),
            Self::Pending(site) => Diagnosis::new("is given a command buffer whose earlier run has not ended")
                .at(*site, "enqueued here")
                .help("wait for that run, or create the buffer with CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR"),
        }
    }
}
