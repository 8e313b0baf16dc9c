use crate::rules::prelude::*;
use crate::state::call::Invocation;
use crate::state::order::RunningLaunch;
use clwhy_api::status::*;
use std::time::Duration;

page! {
    /// A call fails with no fault of its own, while earlier launches were still running: likely one of them faulted.
    ///
    /// A launch returns before its kernel runs. When the kernel then reads or writes outside its
    /// memory, or runs until a watchdog ends it, the error reaches whichever call next hears from the
    /// device. GPU drivers refuse everything in the context after that. `--check-kernels` finds the
    /// access itself.
    "kernel-fault", [CL_OUT_OF_RESOURCES, CL_INVALID_COMMAND_QUEUE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, NVIDIA_KERNEL_FAULT],
    ["clFinish", "clFlush", "clWaitForEvents", "clEnqueue*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelFault {
    pub(crate) launches: Vec<(String, Site)>,
    /// Since the first of them was enqueued.
    pub(crate) running_time: Duration,
    /// With repeats.
    pub(crate) launch_count: usize,
}

/// Whether drivers answer so after a kernel has faulted.
pub fn is_telling(status: Status) -> bool {
    PAGE.statuses.contains(&status)
}

/// Of a call that has failed with no fault of its own.
pub fn check(call: &Invocation, status: Status, now: Duration) -> Result<(), KernelFault> {
    let Some(context) = call.context().filter(|_| is_telling(status)) else {
        return Ok(());
    };
    let mut running = call.awaited().running_launches(usize::MAX).into_vec();
    // A fault takes all queues with it, but a failed event concerns only those that wait for it.
    if running.is_empty() && matches!(status, CL_OUT_OF_RESOURCES | NVIDIA_KERNEL_FAULT) {
        running = context.running_launches();
    }
    // A launch that lacks registers or memory has the same code, but would have had it before.
    if let Some(kernel) = call.kernel()
        && status == CL_OUT_OF_RESOURCES
        && !running.iter().any(|it| it.kernel == kernel.facts.name)
    {
        return Ok(());
    }
    let since = running.iter().map(|it| it.since).min();
    fault_if_some(since, |since| KernelFault {
        launches: KernelFault::distinct(&running),
        running_time: now.saturating_sub(since),
        launch_count: running.len(),
    })
}

pub fn with_launches(launches: &[(String, Site)], diagnosis: Diagnosis) -> Diagnosis {
    let remark = |name| format!("`{name}` was launched here, and not seen to end");
    diagnosis.at_each(launches.iter().map(|(name, site)| (*site, remark(name))))
}

fn without_repeats<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for item in items {
        if !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

impl KernelFault {
    pub(crate) fn distinct(running: &[RunningLaunch]) -> Vec<(String, Site)> {
        without_repeats(running.iter().map(|it| (it.kernel.to_string(), it.site)))
    }

    /// `` `blur` or `scale` ``.
    pub fn names(&self) -> String {
        backticked(without_repeats(self.launches.iter().map(|it| &it.0)), "or")
    }
}

impl Rule for KernelFault {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let seconds = self.running_time.as_secs_f64();
        let diagnosis = Diagnosis::new(format!("fails, likely because the earlier launch of {} faulted on the device", self.names()))
                        .label("this call's arguments are in order")
            .notes((seconds >= 1.0).then(|| format!("the failure came {seconds:.1} s after the launch")))
            .suggest_kernel_checks("run with --check-kernels, which finds the line of an index outside its buffer or of a null buffer; a very long run can fail this way too");
        with_launches(&self.launches, diagnosis)
    }
}

/// The shortest in common use is 2 s, that of Windows. Our clock may be a tick behind.
pub const SHORTEST_LIMIT: Duration = Duration::from_millis(1980);
