use super::kernel_fault::SHORTEST_LIMIT;
use crate::rules::prelude::*;
use clwhy_api::status::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY};
use std::time::Duration;

page! {
    /// A command was accepted, and then failed on the device while clwhy waited for it.
    ///
    /// With `--wait-each`, clwhy waits after each enqueue, so a failure that would surface at a later
    /// call is pinned on its own command. The call still returns what the driver answered.
    "command-failed", [CL_OUT_OF_RESOURCES, CL_INVALID_COMMAND_QUEUE, CL_MEM_OBJECT_ALLOCATION_FAILURE, NVIDIA_KERNEL_FAULT],
    ["clEnqueue*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandFailed {
    pub kernel: Option<String>,
    pub status: Status,
    pub running_time: Duration,
    pub has_watchdog: bool,
}

impl Rule for CommandFailed {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let seconds = self.running_time.as_secs_f64();
        let name = |it| format!("`{it}`");
        let what = self.kernel.as_ref().map_or("its command".into(), name);
        let message = format!("was accepted, but {what} then failed on the device");
        let diagnosis = Diagnosis::new(message)
            .label("clwhy waited for this command")
            .notes((seconds >= 1.0).then(|| format!("the failure came after {seconds:.1} s")));
        match self.kernel {
            _ if [CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY].contains(&self.status) => diagnosis
                .cause(Cause::Exhausted)
                .help("drivers find room for a buffer at its first use: release memory before this command; --eager-alloc shows which buffer does not fit"),
            Some(_) if self.has_watchdog && self.running_time >= SHORTEST_LIMIT => diagnosis
                .cause(Cause::Environment)
                .help("likely the GPU's watchdog ended it: split the work into launches of under a second, or check the kernel for an endless loop"),
            Some(_) => diagnosis.suggest_kernel_checks("likely it indexes outside a buffer or uses a null one: --check-kernels shows the line"),
            None => diagnosis
                .cause(Cause::Unknown)
                .help("check that its host memory is as large as the command, and that the device has room for its buffers"),
        }
    }
}
