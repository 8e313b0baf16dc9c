//! Kernel launches.

use super::{arguments, buffers, common, images, programs};
use crate::Check;
use crate::build::options::Options;
use crate::host::Build;
use crate::kernel_memory::LaunchMemory;
use crate::rules::general::{list_count, negative_size};
use crate::rules::launch::{
    argument_limit, global_size, required_group_size, uneven_groups, work_dimensions,
    work_group_size,
};
use crate::rules::memory::wrong_memory_type::Wanted;
use crate::state::kernel_facts::GroupDemands;
use crate::state::objects::{DeviceFacts, Kernel, Memory, Program, Ref};
use crate::state::setting::Setting;
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Version, args};
use std::sync::{Arc, Weak};

/// The sizes of a launch, one for each of its dimensions.
type Sizes = smallvec::SmallVec<[u64; 3]>;

pub fn nd_range(check: &Check, call: args::clEnqueueNDRangeKernel) -> Option<()> {
    let kernel = check.get::<Kernel>(call.kernel)?;
    let device = check.queue()?.device(check.host)?;
    runnable(check, kernel, device);
    let needs_work = check.refused_with(CL_INVALID_GLOBAL_WORK_SIZE)
        || device.target.version < Some(Version::new(2, 1));
    let global = range(
        check,
        device,
        call.work_dim,
        [call.global_work_offset, call.global_work_size],
        needs_work,
    )?;
    let local = sizes(
        check,
        "local_work_size",
        call.local_work_size,
        call.work_dim,
    )?;
    // With no work-items, drivers ignore the size of a group.
    if !global.contains(&0) && !global.is_empty() {
        check.ensure(work_group_size::check_not_empty(&local))?;
        certain_groups(check, kernel, device, &global, &local)?;
    }
    groups(check, kernel, device, &global, &local)
}

/// The global size.
#[inline]
fn range(
    check: &Check,
    device: &DeviceFacts,
    dimensions: u32,
    [offset, global]: [Address; 2],
    needs_work: bool,
) -> Option<Sizes> {
    if !(1..=3).contains(&dimensions) {
        let most = check
            .ask(device.handle)
            .number(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS)?;
        check.ensure(work_dimensions::check(dimensions, most))?;
    }
    let offset = sizes(check, "global_work_offset", offset, dimensions)?;
    let global = sizes(check, "global_work_size", global, dimensions)?;
    check.ensure(global_size::check_not_ints(&global))?;
    if needs_work {
        check.ensure(global_size::check_not_empty(&global))?;
    }
    if !offset.is_empty() && device.target.version == Some(Version::new(1, 0)) {
        check.raise(global_size::GlobalSize::Offset);
    }
    if offset.iter().all(|it| (*it as i64) >= 0) {
        check.ensure(global_size::check_addressable(
            &global,
            &offset,
            device.target.address_bits,
        ))?;
    }
    Some(global)
}

pub fn task(check: &Check, call: args::clEnqueueTask) -> Option<()> {
    let kernel = check.get::<Kernel>(call.kernel)?;
    let device = check.queue()?.device(check.host)?;
    runnable(check, kernel, device);
    certain_groups(check, kernel, device, &[1], &[1])?;
    groups(check, kernel, device, &[1], &[1])
}

pub fn suggestion(check: &Check, call: args::clGetKernelSuggestedLocalWorkSizeKHR) -> Option<()> {
    let device = check.queue()?.device(check.host)?;
    common::pointer(
        check,
        "suggested_local_work_size",
        call.suggested_local_work_size,
    );
    runnable(check, check.get::<Kernel>(call.kernel)?, device);
    range(
        check,
        device,
        call.work_dim,
        [call.global_work_offset, call.global_work_size],
        true,
    )
    .map(drop)
}

pub fn native(check: &Check, call: args::clEnqueueNativeKernel) -> Option<()> {
    let objects = u64::from(call.num_mem_objects);
    common::pointer(check, "user_func", call.user_func);
    check.ensure(list_count::check_pair(
        "cb_args",
        call.cb_args,
        "args",
        call.args,
    ))?;
    check.ensure(list_count::check_pair(
        "num_mem_objects",
        objects,
        "args_mem_loc",
        call.args_mem_loc,
    ))?;
    if objects > 0 {
        common::pointer(check, "args", call.args)?;
    }
    let mut listed = check.memory().handles(call.mem_list, call.num_mem_objects);
    listed.try_for_each(|it| {
        buffers::memory(check, "an entry of mem_list", it, Wanted::Buffer).map(drop)
    })
}

/// Empty for a NULL array.
fn sizes(check: &Check, name: &str, array: Address, dimensions: u32) -> Option<Sizes> {
    if array.is_null() {
        return Some(Sizes::new());
    }
    common::pointer(check, name, array)?;
    let sizes: Sizes = check.memory().words(array, dimensions.into()).collect();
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
        programs::executable(check, program, Some(device));
    }
    arguments::at_launch(check, kernel);
    if check.refused_with(CL_OUT_OF_RESOURCES) {
        let limit = |query| check.ask(device.handle).number(query).filter(|it| *it != 0);
        check.require(argument_limit::check(check.host, kernel, limit));
    }
    if check.refused_with(CL_INVALID_IMAGE_SIZE) {
        images_fit(check, kernel);
    }
}

fn images_fit(check: &Check, kernel: Ref<Kernel>) {
    for (_, setting) in kernel.settings() {
        if let Setting::Object { handle, .. } = setting
            && let Some(object) = check.object(handle)
            && let Some(image) = object.typed::<Memory>().and_then(|it| it.detail.image())
        {
            images::fits_queue(check, image);
        }
    }
}

#[cold]
fn ask_demands(check: &Check, kernel: Ref<Kernel>, device: &DeviceFacts) -> GroupDemands {
    let builds: Vec<_> = kernel
        .facts
        .builds
        .iter()
        .filter_map(Weak::upgrade)
        .collect();
    let is_uniform = |build: &Arc<Build>| {
        let options = [
            &build.translation.options[..],
            &build.translation.outside_options,
        ]
        .join(&b' ');
        uneven_groups::are_ruled_out_by(&Options::parse(&options))
    };
    GroupDemands {
        size: check
            .ask(kernel.handle())
            .on(device.handle)
            .words(CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
        uniform: !builds.is_empty() && builds.iter().all(is_uniform),
    }
}

/// What no driver should accept. A kernel's own limit is left out: NVIDIA states 256 for kernels
/// that run well with more.
#[inline]
fn certain_groups(
    check: &Check,
    kernel: Ref<Kernel>,
    device: &DeviceFacts,
    global: &[u64],
    local: &[u64],
) -> Option<()> {
    if kernel.facts.groups.get().is_none() {
        let demands = ask_demands(check, kernel, device);
        kernel.facts.groups.get_or_init(|| demands);
    }
    // After a refusal `groups` finds the same, and knows the kernel's limit too.
    if local.is_empty() || check.refused() {
        return Some(());
    }
    let (demands, name) = (kernel.facts.groups.get()?, &kernel.facts.name);
    check.ensure(required_group_size::check(name, local, &demands.size))?;
    let mut limits = work_group_size::Limits {
        per_dimension: &device.largest_group_sides,
        device: device.largest_group,
        kernel: u64::MAX,
        registers: None,
    };
    // AMD lets a kernel that requires a size exceed the device's stated limit.
    if work_group_size::check(name, local, &limits).is_err()
        && demands.size.iter().all(|it| *it == 0)
    {
        let of_kernel = check.ask(kernel.handle()).on(device.handle);
        limits.kernel = of_kernel
            .number(CL_KERNEL_WORK_GROUP_SIZE)
            .unwrap_or(u64::MAX);
        check.ensure(work_group_size::check(name, local, &limits))?;
    }
    if demands.uniform || !uneven_groups::are_offered_by(device) {
        check.ensure(uneven_groups::check(global, local))?;
    }
    Some(())
}

/// Drivers allow more than they state, and some allow groups that do not divide the launch, so
/// the sizes only explain a refusal.
fn groups(
    check: &Check,
    kernel: Ref<Kernel>,
    device: &DeviceFacts,
    global: &[u64],
    local: &[u64],
) -> Option<()> {
    let launch = LaunchMemory {
        check,
        kernel,
        device,
    };
    if !check.refused() && !global.contains(&0) {
        launch.foresee(global, local);
    }
    let status = check.status()?;
    let about_sizes = matches!(
        status,
        CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE | CL_INVALID_GLOBAL_WORK_SIZE
    );
    (about_sizes || !check.is_explained()).then_some(())?;
    let name = &*kernel.facts.name;
    let of_device = check.ask(device.handle);
    let of_kernel = check.ask(kernel.handle()).on(device.handle);

    let required = of_kernel.words(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    let limits = work_group_size::Limits {
        per_dimension: &of_device.words(CL_DEVICE_MAX_WORK_ITEM_SIZES),
        device: of_device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE)?,
        kernel: of_kernel.number(CL_KERNEL_WORK_GROUP_SIZE)?,
        registers: device.capacity.registers,
    };
    if about_sizes && local.is_empty() {
        // Passing the required size would not help.
        check.ensure(work_group_size::check(name, &required, &limits))?;
    }
    if about_sizes || !local.is_empty() {
        check.ensure(required_group_size::check(name, local, &required))?;
    }
    if about_sizes {
        check.ensure(work_group_size::check(name, local, &limits))?;
        check.ensure(uneven_groups::check(global, local))?;
    }
    check.ensure(launch.shortage().map_or(Ok(()), |(fault, _)| Err(fault)))?;
    // Too many registers never read as a want of memory.
    (!matches!(
        status,
        CL_OUT_OF_HOST_MEMORY | CL_MEM_OBJECT_ALLOCATION_FAILURE
    ))
    .then_some(())?;
    check.ensure(work_group_size::check(name, local, &limits))
}
