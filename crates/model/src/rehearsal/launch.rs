//! Launches, as the rehearsed device would take them.

use super::group::GroupLimits;
use crate::host::RehearsedDevice;
use crate::kernel_memory::LaunchMemory;
use crate::rules::launch::argument_limit;
use crate::state::objects::{Kernel, Ref};
use crate::{Check, Fault};
use clwhy_api::queries::*;
use clwhy_api::status::CL_OUT_OF_RESOURCES;
use clwhy_api::{Address, CallId, Handle, Status};

/// `clEnqueueNDRangeKernel` and `clGetKernelSuggestedLocalWorkSize` agree up to the local size.
const DIMENSIONS: usize = 2;
const GLOBAL_SIZE: usize = 4;
const LOCAL_SIZE: usize = 5;

fn kernel_and_device<'a>(check: &'a Check) -> Option<(Ref<'a, Kernel>, Handle)> {
    let device = check.queue()?.device.as_ref()?.handle;
    Some((check.get(Handle(check.words[1]))?, device))
}

/// None for NULL, and for what the driver is to refuse.
fn sizes(check: &Check, position: usize) -> Option<Vec<u64>> {
    let count @ 1..=3 = u64::from(check.words[DIMENSIONS] as u32) else {
        return None;
    };
    let array = Address(check.words[position]);
    (0..count)
        .map(|index| check.memory().element(array, index).filter(|it| *it != 0))
        .collect()
}

fn required_group(check: &Check) -> Option<Vec<u64>> {
    let (kernel, device) = kernel_and_device(check)?;
    let of_kernel = check.ask(kernel.handle()).on(device);
    let required = of_kernel.words(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    required.iter().any(|it| *it != 0).then_some(required)
}

fn group_limits(device: &RehearsedDevice, required: &[u64]) -> GroupLimits {
    let sides = device.numbers(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    let items = device.kernel_limit(required);
    GroupLimits::new(items, sides.unwrap_or_default())
}

pub fn refusal(check: &Check, device: &RehearsedDevice) -> Option<Status> {
    let group = match check.id {
        CallId::clEnqueueTask => None,
        CallId::clEnqueueNDRangeKernel => sizes(check, GLOBAL_SIZE)
            .and_then(|_| sizes(check, LOCAL_SIZE).or_else(|| required_group(check))),
        _ => return None,
    };
    let limits = || group_limits(device, &required_group(check).unwrap_or_default());
    if let Some(status) = group.and_then(|it| limits().refusal(&it)) {
        return Some(status);
    }
    let (kernel, _) = kernel_and_device(check)?;
    if argument_limit::check(check.host, kernel, |query| device.number(query)).is_err() {
        return Some(CL_OUT_OF_RESOURCES);
    }
    let (fault, status) = LaunchMemory::of(check, kernel.handle())?.shortage()?;
    // Where the limit is the real device's own, its driver decides.
    let query = match fault {
        Fault::LocalMemory(_) => CL_DEVICE_LOCAL_MEM_SIZE,
        Fault::ConstantMemory(it) => it.query(),
        _ => return Some(status),
    };
    device.number(query).map(|_| status)
}

/// A group within the rehearsed limits, where the real driver might choose one beyond them.
pub fn fitting_group(check: &Check, device: &RehearsedDevice) -> Option<Vec<u64>> {
    let (rehearsed, global) = (group_limits(device, &[]), sizes(check, GLOBAL_SIZE)?);
    rehearsed.refusal(&global)?;
    let (kernel, device) = kernel_and_device(check)?;
    let ask = |object| check.ask(object).real();
    let of_kernel = ask(kernel.handle()).on(device);
    let items = of_kernel.number(CL_KERNEL_WORK_GROUP_SIZE)?;
    let sides = ask(device).words(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    let real = GroupLimits::new(Some(items), &sides);
    let both = real.and(rehearsed);
    (both != real && required_group(check).is_none()).then(|| both.choose(&global))
}

/// For a launch that leaves its group to the driver: the position of that argument, and the
/// sizes to pass. The kernel may have arrays that fit only the groups that the program was told of.
pub fn local_size(check: &Check) -> Option<(usize, Vec<u64>)> {
    if check.id != CallId::clEnqueueNDRangeKernel || check.words[LOCAL_SIZE] != 0 {
        return None;
    }
    Some((LOCAL_SIZE, fitting_group(check, check.host.rehearsed()?)?))
}
