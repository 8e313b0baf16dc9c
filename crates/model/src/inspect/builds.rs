//! Building, compiling and linking.

use super::common;
use crate::build::log::CompilerLog;
use crate::build::options::OptionText;
use crate::check::{Check, Checked, OrStop, Stop, only_if};
use crate::rules::general::list_count;
use crate::rules::programs::program_not_built::{self, BuildState};
use crate::rules::programs::{
    bad_binary, build_failed, build_options, decimal_comma, missing_feature, program_state,
    source_text,
};
use crate::state::objects::{DeviceFacts, Program, Ref};
use crate::{Fault, kernel_memory};
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Handle, Status, args};

pub fn build(check: &Check, options: Address) -> Checked {
    common::callback_data(check);
    if !options.is_null() {
        common::pointer(check, "options", options)?;
    }
    let program = check.subject_as::<Program>()?;
    let refused = check.refused_with(CL_INVALID_OPERATION);
    // A driver may overlook the kernels, and then fail for a reason of its own.
    if check.require(program_state::check_no_kernels(program)) {
        let is_spir = || check.memory().text(options).contains("-x spir");
        program_state::check_source(check.id, program, is_spir, refused)?;
    }
    if refused && !check.is_explained() {
        for device in check.devices() {
            let state = BuildState::ask(check.host, program.handle(), device.handle);
            program_state::check_idle(program, state)?;
        }
    }
    let status = check.refusal_status()?;
    only_if(build_failed::is_failure(status))?;
    Ok(diagnose(check, program, status)?)
}

pub fn compile(check: &Check, call: args::clCompileProgram) -> Checked {
    let (count, names) = (call.num_input_headers.into(), call.header_include_names);
    list_count::check_pair("num_input_headers", count, "header_include_names", names)?;
    common::pointers(check, "header_include_names", names, count)?;
    build(check, call.options)
}

/// The log of the first device that the build failed for, or else of the first with a log.
fn log_of(check: &Check, program: Handle) -> String {
    let mut devices = check.ask(program).handles(CL_PROGRAM_DEVICES);
    let has_failed = |device| BuildState::ask(check.host, program, device) == BuildState::Failed;
    devices.sort_by_cached_key(|device| !has_failed(*device));
    let log = |device| check.ask(program).on(device).text(CL_PROGRAM_BUILD_LOG);
    let mut logs = devices.into_iter().filter_map(log);
    logs.find(|log| !log.is_empty()).unwrap_or_default()
}

/// Of a failed build. A log often shows only a symptom, so the causes that it would hide come first.
fn diagnose(check: &Check, program: Ref<Program>, status: Status) -> Result<(), Fault> {
    let device = check.context().and_then(|it| it.devices(check.host).next());
    let build = program.source_build();
    if let (Some(build), Some(device)) = (&build, check.host.rehearsed()) {
        missing_feature::check(build, device)?;
    }
    let translation = build.as_ref().map(|build| &build.translation);
    let log = CompilerLog::new(log_of(check, program.handle()), translation);
    let options = match translation {
        Some(translation) => OptionText::parse(&translation.options),
        None if check.id == CallId::clBuildProgram => {
            OptionText::parse(&check.memory().c_string(Address(check.words[3])))
        }
        None => OptionText::default(),
    };
    if let Some(source) = program.source() {
        source_text::check(&source, &log, program.object.born)?;
    }
    decimal_comma::check_failed(&options, &log, check.host.decimal_mark())?;
    build_options::check_failed(check.host, device, status, &options, &log)?;
    if let (Some(build), Some(device)) = (&build, device)
        && let Some(fault) = kernel_memory::explain(check.host, build, &device.capacity, &log)
    {
        return Err(fault);
    }
    if let Some(device) = device {
        bad_binary::check_built(check.host, device, program, &log)?;
    }
    Ok(build_failed::check(status, log, device)?)
}

/// A comma in a number can also compile, as the comma operator, and silently change the result.
pub fn accepted(check: &Check) -> Checked {
    let build = check
        .subject_as::<Program>()?
        .source_build()
        .or_not_applicable()?;
    let options = OptionText::parse(&build.translation.options);
    let (source, version) = (&build.translation.source, build.translation.target.version);
    let device = check.devices().next();
    check.require(build_options::check_accepted(
        check.host, device, &options, version,
    ));
    decimal_comma::check_built(&options, source, check.host.decimal_mark())?;
    Ok(())
}

pub fn link(check: &Check, call: args::clLinkProgram) -> Checked {
    common::callback_data(check);
    let status = check.refusal_status()?;
    if let Some(cause) = check.all::<Program>().find_map(|input| input.failure()) {
        check.follow(cause);
        return Err(Stop::Reported);
    }
    let mut devices = check.known_context()?.devices(check.host);
    let device = devices.next().or_unreadable()?;
    let has_failed = build_failed::is_failure(status);
    for input in check.all::<Program>() {
        let state = BuildState::ask(check.host, input.handle(), device.handle);
        program_state::check_link_input(input, state, has_failed)?;
    }
    only_if(has_failed)?;
    let linked = Some(Handle(check.returned())).filter(|it| !it.is_null());
    let log = CompilerLog::new(linked.map(|it| log_of(check, it)).unwrap_or_default(), None);
    let options = OptionText::parse(&check.memory().c_string(call.options));
    build_options::check_linked(status, &options, &log)?;
    Ok(build_failed::check(status, log, Some(device))?)
}

/// Goes on if the program has been built: for `device`, or for any.
pub fn executable(check: &Check, program: Ref<Program>, device: Option<&DeviceFacts>) -> Checked {
    let all = check.ask(program.handle()).handles(CL_PROGRAM_DEVICES);
    let devices = device.map_or(all, |device| vec![device.handle]);
    let state = |device| BuildState::ask(check.host, program.handle(), device);
    let states: Vec<_> = devices.into_iter().map(state).collect();
    let blamed = check.refused_with(CL_INVALID_PROGRAM_EXECUTABLE);
    if states.contains(&BuildState::Executable) && !blamed {
        return Ok(());
    }
    if let Some(cause) = program.failure() {
        check.follow(cause);
        return Err(Stop::Reported);
    }
    // A build with a callback may succeed as a call and fail later.
    if states.contains(&BuildState::Failed)
        && let Err(fault) = diagnose(check, program, CL_BUILD_PROGRAM_FAILURE)
    {
        check.raise_at(program.built_at(), fault.class(), fault);
        return Err(Stop::Reported);
    }
    for state in states {
        program_not_built::check(program, state, device)?;
    }
    Err(Stop::NotApplicable)
}
