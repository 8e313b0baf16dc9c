//! Kernel launches.

use super::{arguments, buffers, builds, common, images};
use crate::check::{Check, Checked, OrStop, only_if};
use crate::kernel_memory::LaunchMemory;
use crate::rules::general::{list_count, negative_size, unsupported_feature};
use crate::rules::launch::work_group_size::{self, WorkGroupLimits};
use crate::rules::launch::{
    argument_limit, global_size, required_group_size, uneven_groups, work_dimensions,
};
use crate::rules::memory::wrong_memory_type::MemoryType;
use crate::state::kernel_facts::GroupDemands;
use crate::state::objects::{DeviceFacts, Kernel, Memory, Ref};
use crate::state::setting::Setting;
use crate::sync::once;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Status, Version, args};

/// One for each dimension of a launch.
type WorkSizes = smallvec::SmallVec<[u64; 3]>;

pub fn nd_range(check: &Check, call: args::clEnqueueNDRangeKernel) -> Checked {
    let (kernel, device) = (check.operand(call.kernel)?, check.queue_device()?);
    runnable(check, kernel, device);
    let needs_work = check.refused_with(CL_INVALID_GLOBAL_WORK_SIZE)
        || device.target.version < Some(Version::new(2, 1));
    let (dimensions, arrays) = (
        call.work_dim,
        [call.global_work_offset, call.global_work_size],
    );
    let global = range(check, device, dimensions, arrays, needs_work)?;
    let local = sizes(check, "local_work_size", call.local_work_size, dimensions)?;
    // With no work-items, drivers ignore the size of a group.
    if !global.contains(&0) && !global.is_empty() {
        work_group_size::check_not_empty(&local)?;
        certain_groups(check, kernel, device, &global, &local)?;
    }
    groups(check, kernel, device, &global, &local)
}

/// The global size.
#[inline(always)]
fn range(
    check: &Check,
    device: &DeviceFacts,
    dimensions: u32,
    [offset, global]: [Address; 2],
    needs_work: bool,
) -> Checked<WorkSizes> {
    if !(1..=3).contains(&dimensions) {
        let ask = check.ask(device.handle);
        let most = ask.number(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS);
        work_dimensions::check(dimensions, most.or_unreadable()?)?;
    }
    let offset = sizes(check, "global_work_offset", offset, dimensions)?;
    let global = sizes(check, "global_work_size", global, dimensions)?;
    global_size::check_not_ints(&global)?;
    if needs_work {
        global_size::check_not_empty(&global)?;
    }
    check.require(global_size::check_offset(&offset, device.target.version));
    global_size::check_addressable(&global, &offset, device.target.address_bits)?;
    Ok(global)
}

pub fn task(check: &Check, call: args::clEnqueueTask) -> Checked {
    let (kernel, device) = (check.operand(call.kernel)?, check.queue_device()?);
    runnable(check, kernel, device);
    certain_groups(check, kernel, device, &[1], &[1])?;
    groups(check, kernel, device, &[1], &[1])
}

pub fn suggestion(check: &Check, call: args::clGetKernelSuggestedLocalWorkSize) -> Checked {
    let (device, answer) = (check.queue_device()?, call.suggested_local_work_size);
    check.require(common::pointer(check, "suggested_local_work_size", answer));
    check.require(unsupported_feature::check_dispatch(
        check.host,
        check.id,
        call.command_queue,
        device,
    ));
    runnable(check, check.operand(call.kernel)?, device);
    let arrays = [call.global_work_offset, call.global_work_size];
    range(check, device, call.work_dim, arrays, true).map(drop)
}

pub fn native(check: &Check, call: args::clEnqueueNativeKernel) -> Checked {
    let count = call.num_mem_objects;
    check.require(common::pointer(check, "user_func", call.user_func));
    list_count::check_pair("cb_args", call.cb_args, "args", call.args)?;
    let places = call.args_mem_loc;
    list_count::check_pair("num_mem_objects", count.into(), "args_mem_loc", places)?;
    if count > 0 {
        common::pointer(check, "args", call.args)?;
    }
    for handle in check.memory().handles(call.mem_list, count) {
        buffers::memory(check, "an entry of mem_list", handle, MemoryType::Buffer)?;
    }
    Ok(())
}

/// Empty for a NULL array.
#[inline(always)]
fn sizes(check: &Check, name: &str, array: Address, dimensions: u32) -> Checked<WorkSizes> {
    if array.is_null() {
        return Ok(WorkSizes::new());
    }
    let mut sizes = WorkSizes::from_buf_and_len([0; 3], dimensions.min(3) as usize);
    if !(1..=3).contains(&dimensions) || !check.host.read_words(array, &mut sizes) {
        std::hint::cold_path();
        common::pointer(check, name, array)?;
        sizes = check.memory().words(array, dimensions.into()).collect();
    }
    // An offset below zero wraps around, which some programs rely on.
    if name != "global_work_offset" || check.refused() {
        negative_size::check_each(name, sizes.iter().copied())?;
    }
    Ok(sizes)
}

#[inline(always)]
fn runnable(check: &Check, kernel: Ref<Kernel>, device: &DeviceFacts) {
    match check.refused() {
        true => explain_kernel(check, kernel, device),
        false => _ = check.require(arguments::at_launch(check, kernel)),
    }
}

#[cold]
fn explain_kernel(check: &Check, kernel: Ref<Kernel>, device: &DeviceFacts) {
    if check.refused_with(CL_INVALID_PROGRAM_EXECUTABLE)
        && let Some(program) = kernel.object.owner_as()
    {
        check.require(builds::executable(check, program, Some(device)));
    }
    check.require(arguments::at_launch(check, kernel));
    if check.refused_with(CL_OUT_OF_RESOURCES) {
        let limit = |query| check.ask(device.handle).number(query).filter(|it| *it != 0);
        check.require(argument_limit::check(check.host, kernel, limit));
    }
    if check.refused_with(CL_INVALID_IMAGE_SIZE) {
        for (_, setting) in kernel.settings() {
            if let Setting::Object { handle, .. } = setting
                && let Some(object) = check.object(handle)
                && let Some(image) = object.typed::<Memory>().and_then(|it| it.detail.image())
            {
                check.require(images::fits_queue(check, image));
            }
        }
    }
}

#[cold]
fn ask_demands(check: &Check, kernel: Ref<Kernel>, device: &DeviceFacts) -> GroupDemands {
    let builds = kernel.facts.live_builds();
    let uniform = builds.map(|it| uneven_groups::are_ruled_out_by(&it));
    let of_kernel = check.ask(kernel.handle()).on(device.handle);
    GroupDemands {
        size: of_kernel.words(CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
        uniform: uniform.reduce(|a, b| a && b) == Some(true),
    }
}

/// What no driver should accept. A kernel's own limit counts only beyond the device's: NVIDIA
/// states 256 for kernels that run well with more, and ROCm for devices that do.
#[inline(always)]
fn certain_groups(
    check: &Check,
    kernel: Ref<Kernel>,
    device: &DeviceFacts,
    global: &[u64],
    local: &[u64],
) -> Checked {
    let demands = once(&kernel.facts.groups, || ask_demands(check, kernel, device));
    // After a refusal `groups` finds the same, and knows the kernel's limit too.
    if local.is_empty() || check.refused() {
        return Ok(());
    }
    let name = &kernel.facts.name;
    required_group_size::check(name, local, &demands.size)?;
    let mut limits = WorkGroupLimits {
        per_dimension: &device.largest_group_sides,
        device: device.largest_group,
        kernel: None,
        registers: None,
    };
    // AMD lets a kernel that requires a size exceed the device's stated limit.
    let is_free = demands.size.iter().all(|it| *it == 0);
    if is_free && work_group_size::check(name, local, &limits).is_err() {
        let of_kernel = check.ask(kernel.handle()).on(device.handle);
        limits.kernel = of_kernel.number(CL_KERNEL_WORK_GROUP_SIZE);
        work_group_size::check(name, local, &limits)?;
    }
    if demands.uniform || !uneven_groups::are_offered_by(device) {
        uneven_groups::check(global, local)?;
    }
    Ok(())
}

/// Drivers allow more than they state, and some allow groups that do not divide the launch, so
/// the sizes only explain a refusal.
#[inline(always)]
fn groups(
    check: &Check,
    kernel: Ref<Kernel>,
    device: &DeviceFacts,
    global: &[u64],
    local: &[u64],
) -> Checked {
    let launch = LaunchMemory {
        check,
        kernel,
        device,
    };
    if !check.refused() && !global.contains(&0) {
        launch.foresee(global, local);
    }
    explain_groups(launch, check.refusal_status()?, global, local)
}

#[cold]
fn explain_groups(launch: LaunchMemory, status: Status, global: &[u64], local: &[u64]) -> Checked {
    let LaunchMemory {
        check,
        kernel,
        device,
    } = launch;
    let about_sizes = matches!(
        status,
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE | CL_INVALID_GLOBAL_WORK_SIZE
    );
    only_if(about_sizes || !check.is_explained())?;
    let name = &*kernel.facts.name;
    let of_device = check.ask(device.handle);
    let of_kernel = check.ask(kernel.handle()).on(device.handle);

    let required = of_kernel.words(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    let device_limit = of_device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    let kernel_limit = of_kernel.number(CL_KERNEL_WORK_GROUP_SIZE);
    let limits = WorkGroupLimits {
        per_dimension: &of_device.words(CL_DEVICE_MAX_WORK_ITEM_SIZES),
        device: device_limit.or_unreadable()?,
        kernel: Some(kernel_limit.or_unreadable()?),
        registers: device.capacity.registers,
    };
    if about_sizes && local.is_empty() {
        // Passing the required size would not help.
        work_group_size::check(name, &required, &limits)?;
    }
    if about_sizes || !local.is_empty() {
        required_group_size::check(name, local, &required)?;
    }
    if about_sizes {
        work_group_size::check(name, local, &limits)?;
        uneven_groups::check(global, local)?;
    }
    if let Some((fault, _)) = launch.shortage() {
        return Err(fault.into());
    }
    // Too many registers never read as a want of memory.
    only_if(![CL_OUT_OF_HOST_MEMORY, CL_MEM_OBJECT_ALLOCATION_FAILURE].contains(&status))?;
    Ok(work_group_size::check(name, local, &limits)?)
}
