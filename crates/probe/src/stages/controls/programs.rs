//! Hands programs and builds to the clwhy process, and puts the user's edits in their place.
//!
//! An edit comes before the checks, so that they judge what the driver gets.

use super::live_program::LiveProgram;
use super::{settings, state, tell};
use crate::runtime::{CallInProgress, attempt, consult};
use clwhy_api::CallId::*;
use clwhy_api::queries::*;
use clwhy_api::{Address, Call, Functions, Handle, Kind, Words};
use clwhy_channel::controls::{ControlMessage, ControlReply, Material, ProgramBuild};
use clwhy_model::controls::given_code;
use clwhy_model::host::ProgramMemory;
use clwhy_model::lock;

const CL_BUILD_SUCCESS: i32 = 0;
const CL_BUILD_NONE: i32 = -1;
const OPTIONS: usize = 3;

/// Checks the call and makes it.
type Proceed<'a> = &'a dyn Fn(Words) -> u64;

#[inline(never)]
pub fn perform(call: &CallInProgress, words: Words, proceed: Proceed) -> u64 {
    match call.id.core() {
        clCreateProgramWithSource
        | clCreateProgramWithBinary
        | clCreateProgramWithIL
        | clCreateProgramWithBuiltInKernels
        | clLinkProgram => create(call, words, proceed),
        clBuildProgram | clCompileProgram => build(call, words, proceed),
        clGetProgramInfo if words[1] as u32 == CL_PROGRAM_BINARIES && words[3] != 0 => {
            // A kernel may have lent it, after the program's own release.
            let name = || lock(&state().program_names).get(&words[0]).cloned();
            consult(call, || tell(call, ControlMessage::BinaryFetched(name()?)));
            proceed(words)
        }
        _ => proceed(words),
    }
}

fn name_of(call: &CallInProgress, program: u64) -> Option<String> {
    call.live_context(Kind::Program, program)?;
    lock(&state().program_names).get(&program).cloned()
}

fn material(call: &CallInProgress, words: &Words) -> Option<Material> {
    let host: &dyn ProgramMemory = call;
    match Call::decode(call.id.core(), words) {
        Call::clLinkProgram(it) => {
            let inputs = host.words(it.input_programs, it.num_input_programs.into());
            let names = inputs.filter_map(|it| name_of(call, it));
            Some(Material::Linked(names.collect()))
        }
        other => given_code(host, other).map(Material::Code),
    }
}

fn create(call: &CallInProgress, mut words: Words, proceed: Proceed) -> u64 {
    let ask = || match tell(call, ControlMessage::Program(material(call, &words)?))? {
        ControlReply::Program { name, substitute } => Some((name, substitute)),
        _ => None,
    };
    let (name, substitute) = consult(call, ask).unzip();
    let text = substitute.flatten().map(|it| [&it[..], b"\0"].concat());
    let strings = text.as_ref().map(|it| [it.as_ptr()]);
    if let Some(strings) = &strings {
        words[1..4].copy_from_slice(&[1, strings.as_ptr() as u64, 0]);
    }
    let link = name.clone().filter(|_| call.id == clLinkProgram);
    let link = consult(call, || Some(announce(call, link?, &words)));

    let program = proceed(words);
    attempt(call, || {
        let mut names = lock(&state().program_names);
        match name.filter(|_| program != 0) {
            Some(name) => names.insert(program, name),
            None => names.remove(&program),
        };
        drop(names);
        if let Some(link) =
            link.filter(|_| name_of(call, program).is_some() && settings(call).dumps_programs)
        {
            dump_results(call, Handle(program), &words, &link);
        }
    });
    program
}

fn options(call: &dyn ProgramMemory, words: &Words) -> Vec<u8> {
    call.c_string(Address(words[OPTIONS]))
}

fn announce(call: &CallInProgress, program: String, words: &Words) -> ProgramBuild {
    let options = options(call, words);
    let build = ProgramBuild { program, options };
    tell(call, ControlMessage::Building(build.clone()));
    build
}

fn build(call: &CallInProgress, mut words: Words, proceed: Proceed) -> u64 {
    let (program, added) = (words[0], &settings(call).build_options);
    let join = || [options(call, &words), added.clone()].join(&b' ');
    let edited = consult(call, || {
        (!added.is_empty()).then(|| [join().trim_ascii_start(), b"\0"].concat())
    });
    if let Some(edited) = &edited {
        words[OPTIONS] = edited.as_ptr() as u64;
    }
    let begin = || Some(announce(call, name_of(call, program)?, &words));
    let Some(build) = consult(call, begin).filter(|_| settings(call).dumps_programs) else {
        return proceed(words);
    };
    let (driver, program) = (call.driver(), Handle(program));
    // SAFETY: the program is live. The build's callback may release it, but not this reference.
    let _ = unsafe { driver.clRetainProgram(program) };
    let returned = proceed(words);
    attempt(call, || dump_results(call, program, &words, &build));
    // SAFETY: it is the reference that was taken above.
    let _ = unsafe { driver.clReleaseProgram(program) };
    returned
}

fn dump_results(call: &CallInProgress, program: Handle, words: &Words, build: &ProgramBuild) {
    let (host, program): (&dyn ProgramMemory, _) = (call, LiveProgram(call.driver(), program));
    let listed = Vec::from_iter(host.words(Address(words[2]), (words[1] as u32).into()));
    let devices = program.info(CL_PROGRAM_DEVICES).handles();
    let devices = devices.unwrap_or_default();
    let is_listed = |it: &Handle| listed.is_empty() || listed.contains(&it.0);
    let status = |it: &Handle| program.status(*it).filter(|_| is_listed(it));
    let statuses: Vec<_> = devices.iter().map(status).collect();
    let mut binaries = Vec::new().into_iter();
    if statuses.contains(&Some(CL_BUILD_SUCCESS)) {
        match program.has_costly_binary(&devices) {
            true => _ = tell(call, ControlMessage::BinarySkipped),
            false => binaries = program.binaries().into_iter(),
        }
    }
    for (device, status) in devices.into_iter().zip(statuses) {
        let binary = binaries.next().unwrap_or_default();
        if status.is_some_and(|it| it != CL_BUILD_NONE) {
            let log = program.build_info(device, CL_PROGRAM_BUILD_LOG);
            let built = ControlMessage::Built {
                build: build.clone(),
                device: program.device_text(device, CL_DEVICE_NAME),
                log: log.text_bytes().unwrap_or_default(),
                binary,
            };
            tell(call, built);
        }
    }
}
