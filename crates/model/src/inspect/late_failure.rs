//! A kernel's fault surfaces at whichever call next hears from the device.

use crate::Check;
use crate::rules::launch::kernel_fault::{self, is_telling};
use crate::rules::resources::watchdog;

use crate::track::holdings;
use clwhy_api::Status;
use clwhy_api::constants::CL_DEVICE_TYPE_GPU;
use clwhy_api::queries::{CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV, CL_DEVICE_TYPE};

/// Folds the call under the fault that has broken its context, if one has.
pub fn follows_earlier(check: &Check, status: Status) -> bool {
    let cause = check.context().and_then(|it| it.broken_by.get().copied());
    let cause = cause.filter(|_| is_telling(status) || status.is_resource_error());
    cause.inspect(|cause| check.follow(*cause)).is_some()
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
    let now = check.host.now();
    let Err(fault) = kernel_fault::check(check, status, now) else {
        return false;
    };
    let waited = (check.notes.waiting_since.get()).map(|since| now.saturating_sub(since));
    if has_watchdog(check) != Some(true) || check.require(watchdog::check(&fault, waited)) {
        check.raise(fault);
    }
    if let (Some(context), Some(cause)) = (check.context(), check.root()) {
        context.broken_by.get_or_init(|| cause);
    }
    true
}
