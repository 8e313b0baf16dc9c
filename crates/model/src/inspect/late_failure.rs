//! A kernel's fault surfaces at whichever call next hears from the device.

use crate::Check;
use crate::rules::launch::kernel_fault::KernelFault;
use crate::rules::resources::watchdog;
use crate::state::order::RunningLaunch;
use crate::track::holdings;
use clwhy_api::Status;
use clwhy_api::constants::CL_DEVICE_TYPE_GPU;
use clwhy_api::queries::{CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, CL_DEVICE_TYPE};
use clwhy_api::status::*;

fn is_telling(status: Status) -> bool {
    matches!(
        status,
        CL_OUT_OF_RESOURCES
            | CL_INVALID_COMMAND_QUEUE
            | CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
            | NVIDIA_KERNEL_FAULT
    )
}

/// Folds the call under the fault that has broken its context, if one has.
pub fn follows_earlier(check: &Check, status: Status) -> bool {
    let cause = check.context().and_then(|it| it.broken_by.get().copied());
    let cause = cause.filter(|_| is_telling(status) || status.is_resource_error());
    cause.inspect(|cause| check.follow(*cause)).is_some()
}

/// The launches on any queue of the call's context that the program has not seen end.
pub fn running_in_context(check: &Check) -> Vec<RunningLaunch> {
    let mut running = Vec::new();
    if let Some(context) = check.context() {
        context.each_timeline(|it| running.extend(it.everything().running_launches(usize::MAX)));
    }
    running
}

/// Only NVIDIA says whether a device has one. The kernel's drivers of other GPUs do by default.
pub fn has_watchdog(check: &Check) -> Option<bool> {
    let device = check.ask(holdings::account(check)?.device);
    let stated = device.number(CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV);
    let is_gpu = || Some(device.number(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_GPU != 0);
    stated.map(|it| it != 0).or_else(is_gpu)
}

/// Blames the launches that were running, if the status fits. Returns whether it did.
pub fn blame_launches(check: &Check, status: Status) -> bool {
    let Some(context) = check.context().filter(|_| is_telling(status)) else {
        return false;
    };
    let mut launches = check.awaited().running_launches(usize::MAX).into_vec();
    // A fault takes all queues with it, but a failed event concerns only those that wait for it.
    if launches.is_empty() && matches!(status, CL_OUT_OF_RESOURCES | NVIDIA_KERNEL_FAULT) {
        launches = running_in_context(check);
    }
    // A launch that lacks registers or memory has the same code, but would have had it before.
    let kernel = check.kernel();
    if let Some(kernel) = kernel
        && status == CL_OUT_OF_RESOURCES
        && !launches.iter().any(|it| it.kernel == kernel.facts.name)
    {
        return false;
    }
    let elapsed = |since| check.host.now().saturating_sub(since);
    let Some(running_time) = launches.iter().map(|it| elapsed(it.since)).max() else {
        return false;
    };
    let waited = check.notes.waiting_since.get().map(elapsed);
    let fault = KernelFault::new(&launches, running_time);
    match has_watchdog(check) == Some(true) && watchdog::fits(&launches, running_time, waited) {
        true => check.raise(watchdog::Watchdog(fault)),
        false => check.raise(fault),
    }
    if let Some(cause) = check.root() {
        context.broken_by.get_or_init(|| cause);
    }
    true
}
