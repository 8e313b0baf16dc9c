//! Kernel launches.

use super::arguments;
use crate::Check;
use crate::objects::{DeviceFacts, Kernel, Program, Ref, Setting};
use crate::rules::general::negative_size;
use crate::rules::launch::*;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Version, args};

/// The sizes of a launch, one for each of its dimensions.
type Sizes = smallvec::SmallVec<[u64; 3]>;

pub fn nd_range(check: &Check, call: args::clEnqueueNDRangeKernel) -> Option<()> {
    let kernel = check.get::<Kernel>(call.kernel)?;
    let device = check.queue()?.device(check.host)?;
    runnable(check, kernel, device);
    if !(1..=3).contains(&call.work_dim) {
        let most = check
            .host
            .ask(device.handle)
            .number(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)?;
        check.ensure(work_dimensions::check(call.work_dim, most))?;
    }
    let sizes = |name, array| sizes(check, name, array, call.work_dim);
    let offset = sizes("global_work_offset", call.global_work_offset)?;
    let global = sizes("global_work_size", call.global_work_size)?;
    let local = sizes("local_work_size", call.local_work_size)?;
    if check.refused_with(CL_INVALID_GLOBAL_WORK_SIZE)
        || device.target.version < Some(Version::new(2, 1))
    {
        check.ensure(global_size::check_not_empty(&global))?;
    }
    check
        .explain_by(|| global_size::check_addressable(&global, &offset, device.target.address_bits))
        .then_some(())?;
    // With no work-items, drivers ignore the size of a group.
    if !global.contains(&0) {
        check.ensure(work_group_size::check_not_empty(&local))?;
    }
    groups(check, kernel, device, &global, &local)
}

pub fn task(check: &Check, call: args::clEnqueueTask) -> Option<()> {
    let kernel = check.get::<Kernel>(call.kernel)?;
    let device = check.queue()?.device(check.host)?;
    runnable(check, kernel, device);
    groups(check, kernel, device, &[1], &[1])
}

/// Empty for a NULL array.
fn sizes(check: &Check, name: &str, array: Address, dimensions: u32) -> Option<Sizes> {
    if array.is_null() {
        return Some(Sizes::new());
    }
    check.pointer(name, array)?;
    let sizes: Sizes = check.host.words(array, dimensions.into()).collect();
    // An offset below zero wraps around, which some programs rely on.
    if name != "global_work_offset" || check.refused() {
        for (index, size) in sizes.iter().enumerate() {
            check.ensure(negative_size::check(|| format!("{name}[{index}]"), *size))?;
        }
    }
    Some(sizes)
}

fn runnable(check: &Check, kernel: Ref<Kernel>, device: &DeviceFacts) {
    if check.refused_with(CL_INVALID_PROGRAM_EXECUTABLE)
        && let Some(program) = kernel.object.owner_as::<Program>()
    {
        super::programs::executable(check, program, Some(device));
    }
    arguments::at_launch(check, kernel);
    if check.refused_with(CL_OUT_OF_RESOURCES) {
        let limit = |query| {
            check
                .host
                .ask(device.handle)
                .number(query)
                .filter(|it| *it != 0)
        };
        check.require(argument_limit::check(check.host, kernel, limit));
    }
}

/// Drivers allow more than they state, and some allow groups that do not divide the launch, so
/// these only explain a refusal.
fn groups(
    check: &Check,
    kernel: Ref<Kernel>,
    device: &DeviceFacts,
    global: &[u64],
    local: &[u64],
) -> Option<()> {
    let status = check.status()?;
    let about_sizes = matches!(
        status,
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE | CL_INVALID_GLOBAL_WORK_SIZE
    );
    (about_sizes || !check.is_explained()).then_some(())?;
    let name = &*kernel.facts.name;
    let of_device = check.host.ask(device.handle);
    let of_kernel = check.host.ask(kernel.handle()).on(device.handle);

    let required = of_kernel.words(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    if about_sizes || !local.is_empty() {
        check.ensure(required_group_size::check(name, local, &required))?;
    }
    let limits = work_group_size::Limits {
        per_dimension: of_device.words(CL_DEVICE_MAX_WORK_ITEM_SIZES),
        device: of_device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
        kernel: of_kernel.number(CL_KERNEL_WORK_GROUP_SIZE)?,
    };
    if about_sizes {
        check.ensure(work_group_size::check(name, local, &limits))?;
        check.ensure(uneven_groups::check(global, local))?;
    }
    local_memory(check, kernel, device)?;
    check.ensure(work_group_size::check(name, local, &limits))
}

fn local_memory(check: &Check, kernel: Ref<Kernel>, device: &DeviceFacts) -> Option<()> {
    let available = check
        .host
        .ask(device.handle)
        .number(CL_DEVICE_LOCAL_MEM_SIZE)?;
    let reported = check
        .host
        .ask(kernel.handle())
        .on(device.handle)
        .number(CL_KERNEL_LOCAL_MEM_SIZE)?;
    let arguments = kernel
        .settings()
        .filter_map(|(index, setting)| match setting {
            // A NULL of a handle's size may be a null buffer, and is too small to matter.
            Setting::Null { size } if size > 8 => Some((index, size)),
            _ => None,
        });
    check.ensure(local_memory::check(
        &kernel.facts.name,
        reported,
        arguments.collect(),
        available,
    ))
}
