//! Creating programs and kernels.

use super::builds::{self, bad_binary};
use super::common;
use crate::Check;
use crate::rules::general::{list_count, negative_size, zero_size};
use crate::rules::programs::bad_binary::Expected;
use crate::rules::programs::kernel_name::{KernelName, Scope};
use crate::rules::programs::program_not_built::{self, ProgramNotBuilt};
use crate::rules::programs::specialization::{self, Specialization};
use crate::rules::programs::spirv_module;
use crate::state::objects::{Binary, Device, DeviceFacts, Program, ProgramOrigin, Ref};
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, Handle, args};

pub fn from_source(check: &Check, call: args::clCreateProgramWithSource) -> Option<()> {
    check.ensure(zero_size::check("count", call.count.into()))?;
    common::pointer(check, "strings", call.strings)?;
    if !call.lengths.is_null() {
        common::pointer(check, "lengths", call.lengths)?;
        for (index, length) in check
            .memory()
            .words(call.lengths, call.count.into())
            .enumerate()
        {
            check.ensure(negative_size::check(|| format!("lengths[{index}]"), length))?;
        }
    }
    for (index, string) in check
        .memory()
        .words(call.strings, call.count.into())
        .enumerate()
    {
        if !check.host.read(Address(string), &mut [0]) {
            return common::pointer(check, &format!("strings[{index}]"), Address(string));
        }
    }
    Some(())
}

pub fn from_binary(check: &Check, call: args::clCreateProgramWithBinary) -> Option<()> {
    common::pointer(check, "lengths", call.lengths)?;
    common::pointer(check, "binaries", call.binaries)?;
    let binaries = || {
        let lengths = check.memory().words(call.lengths, call.num_devices.into());
        (0..).zip(lengths.zip(check.memory().words(call.binaries, call.num_devices.into())))
    };
    for (index, (length, binary)) in binaries() {
        check.ensure(negative_size::check(|| format!("lengths[{index}]"), length))?;
        check.ensure(zero_size::check(&format!("lengths[{index}]"), length))?;
        common::pointer(check, &format!("binaries[{index}]"), Address(binary))?;
    }
    check.refused_with(CL_INVALID_BINARY).then_some(())?;
    let status_of = |index: u64| check.memory().uint(call.binary_status.offset(4 * index));
    let blamed = |(index, _): &(u64, _)| status_of(*index) == Some(CL_INVALID_BINARY.0 as u32);
    let (index, (length, binary)) = binaries().find(blamed).or(binaries().next())?;
    let device = check.get::<Device>(Handle(check.memory().element(call.device_list, index)?))?;
    let given = Binary::read(check.host, Address(binary), length);
    check.raise(bad_binary(
        check,
        device.facts(check.host),
        Expected::Binary,
        given,
    ));
    None
}

pub fn from_il(check: &Check, il: Address, length: u64) -> Option<()> {
    common::pointer(check, "il", il)?;
    check.ensure(zero_size::check("length", length))?;
    let offered = check
        .devices()
        .filter_map(|it| check.ask(it.handle).text(CL_DEVICE_IL_VERSION));
    let offered = offered.collect::<Vec<_>>().join(" ");
    (!offered.trim().is_empty()).then_some(())?;
    let module = check.memory().bytes(il, length);
    if module.len() as u64 == length {
        check.ensure(spirv_module::check(&module, &offered))?;
    }
    check.refused_with(CL_INVALID_VALUE).then_some(())?;
    let device = check.devices().next()?;
    let given = Binary::read(check.host, il, length);
    check.raise(bad_binary(check, device, Expected::Il(offered), given));
    None
}

pub fn specialize(check: &Check, call: args::clSetProgramSpecializationConstant) -> Option<()> {
    let program = check.get::<Program>(call.program)?;
    common::pointer(check, "spec_value", call.spec_value);
    match &program.origin {
        ProgramOrigin::Il(module) => check.ensure(specialization::check(
            module.as_ref()?,
            call.spec_id,
            call.spec_size,
        )),
        _ => check.ensure(Err(Specialization::NoModule(program.named()))),
    }
}

/// Some drivers make kernels from a binary that was never built.
fn was_built(check: &Check, program: Ref<Program>) -> Option<()> {
    let was_tried = program.built_at().is_some() || program.failure().is_some();
    if was_tried || program.origin == ProgramOrigin::BuiltIn {
        return Some(());
    }
    check.ensure(Err(ProgramNotBuilt {
        program: program.named(),
        state: program_not_built::State::Unbuilt,
        device: None,
        built_at: None,
    }))
}

fn names(list: Option<String>) -> Option<Vec<String>> {
    let list = list?;
    let names = list
        .split(';')
        .map(str::trim)
        .filter(|name| !name.is_empty());
    Some(names.map(str::to_owned).collect())
}

pub fn built_in(check: &Check, call: args::clCreateProgramWithBuiltInKernels) -> Option<()> {
    common::pointer(check, "kernel_names", call.kernel_names)?;
    check.after_refusal()?;
    let devices = check.context()?.devices(check.host);
    let offered =
        devices.filter_map(|it| names(check.ask(it.handle).text(CL_DEVICE_BUILT_IN_KERNELS)));
    let offered: Vec<_> = offered.flatten().collect();
    let mut wanted = names(Some(check.memory().text(call.kernel_names)))?.into_iter();
    let wanted = wanted.find(|name| !offered.contains(name))?;
    check.raise(KernelName {
        wanted,
        offered,
        scope: Scope::Device,
    });
    None
}

pub fn kernel(check: &Check, call: args::clCreateKernel) -> Option<()> {
    common::pointer(check, "kernel_name", call.kernel_name)?;
    let program = check.get::<Program>(call.program)?;
    was_built(check, program)?;
    check.after_refusal()?;
    executable(check, program, None)?;
    let wanted = check.memory().text(call.kernel_name);
    // NVIDIA's driver crashes when asked for the names of no kernels.
    let listed = match check.ask(call.program).number(CL_PROGRAM_NUM_KERNELS) {
        Some(0) => Some(Vec::new()),
        Some(_) => names(check.ask(call.program).text(CL_PROGRAM_KERNEL_NAMES)),
        None => None,
    };
    let offered = listed.or(check.refused_with(CL_INVALID_KERNEL_NAME).then(Vec::new))?;
    (!offered.contains(&wanted)).then_some(())?;
    let scope = Scope::of(program, &wanted);
    check.raise(KernelName {
        wanted,
        offered,
        scope,
    });
    None
}

pub fn all_kernels(check: &Check, call: args::clCreateKernelsInProgram) -> Option<()> {
    let program = check.get::<Program>(call.program)?;
    was_built(check, program)?;
    check.after_refusal()?;
    executable(check, program, None)?;
    let count = check.ask(call.program).number(CL_PROGRAM_NUM_KERNELS)?;
    check.ensure(list_count::check_room(
        "num_kernels",
        call.num_kernels,
        count,
        "kernel",
    ))
}

/// Goes on if the program has been built: for `device`, or for any.
pub fn executable(
    check: &Check,
    program: Ref<Program>,
    device: Option<&DeviceFacts>,
) -> Option<()> {
    let all = check.ask(program.handle()).handles(CL_PROGRAM_DEVICES);
    let devices = device.map_or(all, |device| vec![device.handle]);
    let states: Vec<_> = devices
        .iter()
        .map(|it| builds::state(check, program.handle(), *it))
        .collect();
    if states.contains(&program_not_built::State::Executable)
        && !check.refused_with(CL_INVALID_PROGRAM_EXECUTABLE)
    {
        return Some(());
    }
    if let Some(cause) = program.failure() {
        check.follow(cause);
    } else if states.contains(&program_not_built::State::Failed) {
        // A build with a callback may succeed as a call and fail later.
        builds::report_failure(check, program, program.built_at());
    } else {
        let state = *states
            .iter()
            .find(|it| **it != program_not_built::State::Executable)?;
        let device = device.map(|device| device.name.clone());
        check.raise(ProgramNotBuilt {
            program: program.named(),
            state,
            device,
            built_at: program.built_at(),
        });
    }
    None
}
