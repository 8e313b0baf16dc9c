//! Building, compiling and linking.

use super::common;
use crate::build::log::CompilerLog;
use crate::build::options::Options;
use crate::rules::general::list_count;
use crate::rules::programs::bad_binary::{BadBinary, Expected};
use crate::rules::programs::build_failed::BuildFailed;
use crate::rules::programs::program_not_built::State;
use crate::rules::programs::program_state::ProgramState;
use crate::rules::programs::{build_options, decimal_comma, source_text};
use crate::state::objects::{Binary, DeviceFacts, Object, Program, ProgramOrigin, Ref};
use crate::{Check, Fault, Site, kernel_memory};
use clwhy_api::queries::*;
use clwhy_api::status::*;
use clwhy_api::{Address, CallId, Handle, Version, args};

/// All that its log says when clang rejects the options.
const MESA_ON_BAD_OPTIONS: &str = "Couldn't create Clang invocation";

pub fn state(check: &Check, program: Handle, device: Handle) -> State {
    let build = check.ask(program).on(device);
    match (
        build.int(CL_PROGRAM_BUILD_STATUS),
        build.number(CL_PROGRAM_BINARY_TYPE),
    ) {
        (Some(0), Some(1)) => State::Compiled,
        (Some(0), Some(2)) => State::Library,
        (Some(0), _) => State::Executable,
        (Some(-2), _) => State::Failed,
        (Some(-3), _) => State::InProgress,
        _ => State::Unbuilt,
    }
}

pub fn build(check: &Check, options: Address) -> Option<()> {
    common::callback_data(check);
    if !options.is_null() {
        common::pointer(check, "options", options)?;
    }
    let program = check.subject()?.typed::<Program>()?;
    let is_spir = || check.memory().text(options).contains("-x spir");
    let refused = check.refused_with(CL_INVALID_OPERATION);
    let verdict = ProgramState::check_build(check.id, program, is_spir, refused);
    // A driver may overlook the kernels, and then fail for a reason of its own.
    if let Err(fault) = verdict {
        let is_whole_cause = matches!(fault, ProgramState::NoSource(_));
        check.raise(fault);
        (!is_whole_cause).then_some(())?;
    }
    if refused && !check.is_explained() {
        let mut devices = check.devices();
        devices.find(|it| state(check, program.handle(), it.handle) == State::InProgress)?;
        check.raise(ProgramState::Building(program.named()));
    } else if is_build_failure(check.status()?) {
        report_failure(check, program, None);
    }
    None
}

pub fn compile(check: &Check, call: args::clCompileProgram) -> Option<()> {
    let (count, names) = (call.num_input_headers.into(), call.header_include_names);
    check.ensure(list_count::check_pair(
        "num_input_headers",
        count,
        "header_include_names",
        names,
    ))?;
    for (index, name) in check.memory().words(names, count).enumerate() {
        common::pointer(
            check,
            &format!("header_include_names[{index}]"),
            Address(name),
        )?;
    }
    build(check, call.options)
}

fn is_build_failure(status: clwhy_api::Status) -> bool {
    matches!(
        status,
        CL_BUILD_PROGRAM_FAILURE
            | CL_COMPILE_PROGRAM_FAILURE
            | CL_LINK_PROGRAM_FAILURE
            | CL_INVALID_BUILD_OPTIONS
            | CL_INVALID_COMPILER_OPTIONS
            | CL_INVALID_LINKER_OPTIONS
            | CL_INVALID_BINARY
    )
}

/// The log of the first device that the build failed for, or else of the first with a log.
fn log_of(check: &Check, program: Handle) -> String {
    let mut devices = check.ask(program).handles(CL_PROGRAM_DEVICES);
    devices.sort_by_cached_key(|device| state(check, program, *device) != State::Failed);
    let log = |device| check.ask(program).on(device).text(CL_PROGRAM_BUILD_LOG);
    devices
        .into_iter()
        .filter_map(log)
        .find(|log| !log.is_empty())
        .unwrap_or_default()
}

/// `site` is the build's, where a later call brings the failure to light.
pub fn report_failure(check: &Check, program: Ref<Program>, site: Option<Site>) {
    let fault = diagnose(check, program, log_of(check, program.handle()));
    check.raise_at(site, fault.class(), fault);
}

/// A log often shows only a symptom, so the causes that it would hide come first.
fn diagnose(check: &Check, program: Ref<Program>, log: String) -> Fault {
    let device = check
        .context()
        .and_then(|context| context.devices(check.host).next());
    let build = program
        .builds()
        .into_iter()
        .next()
        .filter(|_| program.origin == ProgramOrigin::Source);
    let translation = build.as_ref().map(|build| &build.translation);
    let log = CompilerLog::new(log, translation);
    let options = match translation {
        Some(translation) => Options::parse(&translation.options),
        None if check.id == CallId::clBuildProgram => {
            Options::parse(&check.memory().c_string(Address(check.words[3])))
        }
        None => Options::default(),
    };

    if let Some(source) = program.source()
        && let Err(fault) = source_text::check(&source, &log, program.object.born)
    {
        return fault.into();
    }
    if let Err(fault) = decimal_comma::check_failed(&options, &log, check.host.decimal_mark()) {
        return fault.into();
    }
    let refused_options = matches!(
        check.status(),
        Some(CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS)
    ) || log.text.contains(MESA_ON_BAD_OPTIONS);
    let language = device.and_then(|it| check.ask(it.handle).text(CL_DEVICE_OPENCL_C_VERSION));
    let facts = build_options::Facts {
        refused: refused_options,
        language: language.and_then(|it| Version::parse(&it)),
        version: device.and_then(|it| it.target.version),
        folder: std::env::current_dir().unwrap_or_default(),
    };
    if let Err(fault) = build_options::check(&options, &log, &facts) {
        return fault.into();
    }
    if let (Some(build), Some(device)) = (&build, device)
        && let Some(fault) = kernel_memory::explain(check.host, build, &device.capacity, &log)
    {
        return fault;
    }
    match (&program.origin, device) {
        (ProgramOrigin::Binary(given), Some(device)) => BadBinary {
            late: Some((program.object.born, log)),
            ..bad_binary(check, device, Expected::Binary, given.clone())
        }
        .into(),
        _ => BuildFailed::new(log, device).into(),
    }
}

/// A comma in a number can also compile, as the comma operator, and silently change the result.
pub fn after_success(check: &Check) -> Option<()> {
    let build = check
        .subject()?
        .typed::<Program>()
        .filter(|program| program.origin == ProgramOrigin::Source)?
        .builds()
        .into_iter()
        .next()?;
    let options = Options::parse(&build.translation.options);
    check.require(build_options::check_accepted(
        &options,
        build.translation.target.version,
    ));
    let verdict = decimal_comma::check_built(
        &options,
        &build.translation.source,
        check.host.decimal_mark(),
    );
    check.ensure(verdict)
}

pub fn link(check: &Check, call: args::clLinkProgram) -> Option<()> {
    common::callback_data(check);
    let status = check.status()?;
    let inputs = || {
        check
            .operands
            .objects
            .iter()
            .filter_map(Object::typed::<Program>)
    };
    if let Some(cause) = inputs().find_map(|input| input.failure()) {
        check.follow(cause);
        return None;
    }
    let device = check.context()?.devices(check.host).next()?;
    for input in inputs() {
        let state = state(check, input.handle(), device.handle);
        // Drivers misreport the type of a binary, so that only counts beside the program's own history.
        let was_built_whole = input
            .built_at()
            .is_some_and(|it| it.call != CallId::clCompileProgram);
        if !is_build_failure(status) || state == State::Unbuilt || was_built_whole {
            check.ensure(ProgramState::check_link_input(input, state))?;
        }
    }
    is_build_failure(status).then_some(())?;
    let linked = Some(Handle(check.returned())).filter(|it| !it.is_null());
    let log = CompilerLog::new(linked.map(|it| log_of(check, it)).unwrap_or_default(), None);
    let facts = build_options::Facts {
        refused: status == CL_INVALID_LINKER_OPTIONS,
        ..Default::default()
    };
    check.ensure(build_options::check(
        &Options::parse(&check.memory().c_string(call.options)),
        &log,
        &facts,
    ))?;
    check.raise(BuildFailed::new(log, Some(device)));
    None
}

pub fn bad_binary(
    check: &Check,
    device: &DeviceFacts,
    expected: Expected,
    given: Binary,
) -> BadBinary {
    BadBinary {
        expected,
        given,
        device: device.name.clone(),
        driver: check
            .ask(device.handle)
            .text(CL_DRIVER_VERSION)
            .unwrap_or_default(),
        late: None,
    }
}
