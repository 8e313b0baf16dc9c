//! Creating programs and kernels.

use super::{builds, common};
use crate::check::{Check, Checked, OrStop, only_if};
use crate::rules::general::{list_count, negative_size, zero_size};
use crate::rules::programs::{
    bad_binary, kernel_name, program_not_built, specialization, spirv_module,
};
use crate::state::objects::{Binary, Device, Program, Ref};
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Handle, args};

pub fn from_source(check: &Check, call: args::clCreateProgramWithSource) -> Checked {
    let count = call.count.into();
    zero_size::check("count", count)?;
    common::pointer(check, "strings", call.strings)?;
    if !call.lengths.is_null() {
        common::pointer(check, "lengths", call.lengths)?;
        negative_size::check_each("lengths", check.memory().words(call.lengths, count))?;
    }
    common::pointers(check, "strings", call.strings, count)
}

pub fn from_binary(check: &Check, call: args::clCreateProgramWithBinary) -> Checked {
    common::pointer(check, "lengths", call.lengths)?;
    common::pointer(check, "binaries", call.binaries)?;
    let memory = check.memory();
    let words = |array| memory.words(array, call.num_devices.into());
    let binaries = || (0..).zip(words(call.lengths).zip(words(call.binaries).map(Address)));
    for (index, (length, binary)) in binaries() {
        negative_size::check(format_args!("lengths[{index}]"), length)?;
        zero_size::check(format_args!("lengths[{index}]"), length)?;
        common::pointer(check, format_args!("binaries[{index}]"), binary)?;
    }
    only_if(!check.is_explained())?;
    let status = check.refusal_status()?;
    let status_of = |index: u64| memory.uint(call.binary_status.offset(4 * index));
    let blamed = binaries().find(|it| status_of(it.0) == Some(CL_INVALID_BINARY.0 as u32));
    let (index, (length, binary)) = blamed.or(binaries().next()).or_unreadable()?;
    let device = Handle(memory.element(call.device_list, index).or_unreadable()?);
    let device = check.operand::<Device>(device)?.facts(check.host);
    let given = Binary::read(memory, binary, length);
    Ok(bad_binary::check(check.host, status, device, given, None)?)
}

pub fn from_il(check: &Check, il: Address, length: u64) -> Checked {
    common::pointer(check, "il", il)?;
    zero_size::check("length", length)?;
    let versions = |device| check.ask(device).text(CL_DEVICE_IL_VERSION);
    let offered = check.devices().filter_map(|it| versions(it.handle));
    let offered = offered.collect::<Vec<_>>().join(" ");
    only_if(!offered.trim().is_empty())?;
    let module = check.memory().bytes(il, length);
    if module.len() as u64 == length {
        spirv_module::check(&module, &offered)?;
    }
    let status = check.refusal_status()?;
    let device = check.devices().next().or_unreadable()?;
    let given = Binary::read(check.host, il, length);
    bad_binary::check(check.host, status, device, given, Some(offered))?;
    Ok(())
}

pub fn specialize(check: &Check, call: args::clSetProgramSpecializationConstant) -> Checked {
    let program = check.operand(call.program)?;
    check.require(common::pointer(check, "spec_value", call.spec_value));
    specialization::check(program, call.spec_id, call.spec_size)?;
    Ok(())
}

pub fn built_in(check: &Check, call: args::clCreateProgramWithBuiltInKernels) -> Checked {
    common::pointer(check, "kernel_names", call.kernel_names)?;
    only_if(check.refused())?;
    let wanted = check.memory().text(call.kernel_names);
    kernel_name::check_built_in(check.host, check.known_context()?, &wanted)?;
    Ok(())
}

/// Goes on if the driver has refused to make kernels of a program that is built.
fn refused_kernels<'a>(check: &'a Check, program: Handle) -> Checked<Ref<'a, Program>> {
    let program = check.operand(program)?;
    program_not_built::check_tried(program)?;
    only_if(check.refused())?;
    builds::executable(check, program, None)?;
    Ok(program)
}

pub fn kernel(check: &Check, call: args::clCreateKernel) -> Checked {
    common::pointer(check, "kernel_name", call.kernel_name)?;
    let program = refused_kernels(check, call.program)?;
    let wanted = check.memory().text(call.kernel_name);
    let blamed = check.refused_with(CL_INVALID_KERNEL_NAME);
    Ok(kernel_name::check(check.host, program, wanted, blamed)?)
}

pub fn all_kernels(check: &Check, call: args::clCreateKernelsInProgram) -> Checked {
    refused_kernels(check, call.program)?;
    let count = check.ask(call.program).number(CL_PROGRAM_NUM_KERNELS);
    list_count::check_kernels(call.num_kernels, count.or_unreadable()?)?;
    Ok(())
}
