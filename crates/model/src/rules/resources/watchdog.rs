use crate::rules::launch::kernel_fault::{KernelFault, SHORTEST_LIMIT, with_launches};
use crate::rules::prelude::*;
use crate::state::order::RunningLaunch;
use std::time::Duration;

page! {
    /// A wait fails after seconds on a GPU that limits how long a kernel may run.
    ///
    /// A GPU that drives a display is reset when a kernel keeps it busy, and the context is lost. The
    /// time counts from the launch, so it includes any commands before it. A kernel that faults late
    /// in a long run looks the same.
    "watchdog", [CL_OUT_OF_RESOURCES, CL_INVALID_COMMAND_QUEUE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, NVIDIA_KERNEL_FAULT],
    ["clFinish", "clWaitForEvents", "clEnqueue*"],
}

/// A wait that fails sooner shows only that the program was busy elsewhere.
const TELLING_WAIT: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watchdog(KernelFault);

/// Of a fault on a device that has a watchdog, in a call that has `waited` so long.
pub fn check(fault: &KernelFault, waited: Option<Duration>) -> Result<(), Watchdog> {
    // With a long row of launches, the time may well be their sum.
    let is_long_row = fault.launch_count >= RunningLaunch::MOST_REMEMBERED;
    let is_late = fault.running_time >= SHORTEST_LIMIT && waited >= Some(TELLING_WAIT);
    fault_if(is_late && !is_long_row, || Watchdog(fault.clone()))
}

impl Rule for Watchdog {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let (names, seconds) = (self.0.names(), self.0.running_time.as_secs_f64());
        let diagnosis = Diagnosis::new(format!("fails, likely because the GPU's watchdog ended {names} after {seconds:.1} s"))
            .cause(Cause::Environment)
            .label("this call's arguments are in order")
            .note("a fault in the kernel after so long a run would look the same, and --check-kernels would find it")
            .help("split the work into launches of under a second, check the kernel for an endless loop, or use a GPU that drives no display");
        with_launches(&self.0.launches, diagnosis)
    }
}
