//! What changes in a program's calls while limits on one allocation are lifted.

use crate::Check;
use crate::host::{Driver, Lift, ProgramMemory};
use crate::rules::memory::{limit_not_lifted, long_fill};
use crate::state::objects::Memory;
use clwhy_api::additions::CL_MEM_FLAGS_INTEL;
use clwhy_api::queries::*;
use clwhy_api::{Address, Call, Handle, args};

/// What takes the place of one of a call's arguments.
pub enum Replacement {
    Flags(u64),
    Properties(Vec<u64>),
}

/// Of an allocation above the stated limit: the position of an argument, and its replacement.
pub fn unrestricted(check: &Check) -> Option<(usize, Replacement)> {
    use Call::*;
    let flag_for = |size| {
        let mut lifts = check.devices().filter_map(|it| check.ask(it.handle).lift());
        let lift = lifts.find(|it| size > it.stated && size <= it.limit)?;
        Some(lift.extras.memory_flags).filter(|it| *it != 0)
    };
    let in_flags = |position: usize, size| {
        let flags = check.words[position] | flag_for(size)?;
        Some((position, Replacement::Flags(flags)))
    };
    let in_properties = |position: usize, size| {
        let (memory, list) = (check.memory(), Address(check.words[position]));
        let flags = memory.property(list, CL_MEM_FLAGS_INTEL).unwrap_or(0) | flag_for(size)?;
        let others = memory
            .properties(list)
            .filter(|it| it.0 != CL_MEM_FLAGS_INTEL);
        let words = others
            .flat_map(<[u64; 2]>::from)
            .chain([CL_MEM_FLAGS_INTEL, flags, 0]);
        Some((position, Replacement::Properties(words.collect())))
    };
    match check.call() {
        clCreateBuffer(it) => in_flags(1, it.size),
        clCreateBufferWithProperties(it) => in_flags(2, it.size),
        clCreateBufferWithPropertiesINTEL(it) => in_flags(2, it.size),
        clSVMAlloc(it) => in_flags(1, it.size),
        clHostMemAllocINTEL(it) => in_properties(1, it.size),
        clDeviceMemAllocINTEL(it) => in_properties(2, it.size),
        clSharedMemAllocINTEL(it) => in_properties(2, it.size),
        _ => None,
    }
}

/// Of a valid fill that a driver may get wrong: the call, and its pattern.
pub fn long_fill(check: &Check) -> Option<(args::clEnqueueFillBuffer, Vec<u8>)> {
    let Call::clEnqueueFillBuffer(call) = check.call() else {
        return None;
    };
    let start = check
        .get::<Memory>(call.buffer)?
        .storage()
        .1
        .saturating_add(call.offset);
    let is_safe = long_fill::is_within_reach(start.saturating_add(call.size), call.pattern_size);
    let pattern = || check.memory().all_bytes(call.pattern, call.pattern_size);
    Some((
        call,
        (!is_safe && call.size > 0 && !check.found_fault()).then(pattern)??,
    ))
}

fn changing_builds(host: &dyn Driver, context: Handle) -> Option<&Lift> {
    let devices = host.ask(context).handles(CL_CONTEXT_DEVICES).into_iter();
    devices
        .filter_map(|it| host.ask(it).lift())
        .find(|it| it.changes_builds())
}

/// What a build in this live context gets in place of the options that it was `given`, as a C string.
pub fn build_options(
    host: &(impl Driver + ProgramMemory),
    context: Handle,
    given: Address,
) -> Option<Vec<u8>> {
    let added = changing_builds(host, context)?
        .extras
        .build_options
        .as_bytes();
    let given = (host as &dyn ProgramMemory).c_string(given);
    Some([&given, &b" "[..], added, b"\0"].concat())
}

/// Whether the call makes a program from binaries that lack the option, which it then reports.
pub fn refuses_binaries(check: &Check) -> bool {
    let Call::clCreateProgramWithBinary(call) = check.call() else {
        return false;
    };
    let lift = check
        .context()
        .and_then(|_| changing_builds(check.host, call.context));
    !check.require(limit_not_lifted::check_binary(lift))
}

/// Of a query that the driver has answered: where the answer lies, and what is to replace it.
pub fn answer(check: &Check) -> Option<(Address, u64)> {
    let Call::clGetDeviceInfo(call) = check.call() else {
        return None;
    };
    let is_limit = call.param_name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && call.param_value_size >= 8;
    let lift =
        (is_limit && !call.param_value.is_null()).then(|| check.ask(call.device).lift())??;
    Some((call.param_value, lift.limit))
}

/// Reports the devices of a new context whose limit stays.
pub fn note_context(check: &Check, context: Handle) {
    for device in check.ask(context).handles(CL_CONTEXT_DEVICES) {
        check.require(limit_not_lifted::check(check.ask(device)));
    }
}
