use crate::rules::prelude::*;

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
