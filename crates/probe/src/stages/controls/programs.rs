//! Hands programs and builds to the clwhy process, and puts the user's edits in their place.
//!
//! An edit comes before the checks, so that they judge what the driver gets.

use crate::runtime::{CallInProgress, consult};
use clwhy_api::CallId::*;
use clwhy_api::queries::*;
use clwhy_api::{Address, Handle, Kind, Words, args};
use clwhy_channel::controls::{ControlMessage, ControlReply, Material, ProgramBuild};
use clwhy_model::controls::source_of;
use clwhy_model::host::Driver;
use clwhy_model::host::ProgramMemory;
use clwhy_model::injection;
use clwhy_model::lock;
use std::time::{Duration, Instant};

const CL_BUILD_SUCCESS: i32 = 0;
const CL_BUILD_NONE: i32 = -1;
const CL_BUILD_IN_PROGRESS: i32 = -3;
/// For a build that goes on in the background. Its callback may be waiting for the program.
const BUILD_TIME_LIMIT: Duration = Duration::from_secs(120);
/// Of a program whose binary PoCL is asked for.
const FEW_KERNELS: u64 = 4;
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
            let name = || {
                lock(&call.controlled().program_names)
                    .get(&words[0])
                    .cloned()
            };
            consult(call, || call.tell(ControlMessage::BinaryFetched(name()?)));
            proceed(words)
        }
        _ => proceed(words),
    }
}

fn name_of(call: &CallInProgress, program: u64) -> Option<String> {
    let (model, cache) = (&call.thread.process.model, &call.thread.cache);
    injection::live_context(model, cache, Kind::Program, Handle(program))?;
    lock(&call.controlled().program_names)
        .get(&program)
        .cloned()
}

fn material(call: &CallInProgress, words: &Words) -> Option<Material> {
    let host: &dyn ProgramMemory = call;
    Some(match call.id.core() {
        clCreateProgramWithSource => Material::Source(source_of(host, words.into())),
        clCreateProgramWithIL => Material::Il(host.bytes(Address(words[1]), words[2])),
        clCreateProgramWithBinary => {
            let it = args::clCreateProgramWithBinary::from(words);
            let list = |array| host.words(array, it.num_devices.into());
            let binaries = list(it.binaries).zip(list(it.lengths));
            let binaries = binaries.map(|(start, size)| host.bytes(Address(start), size));
            Material::Binaries(binaries.collect())
        }
        clLinkProgram => {
            let it = args::clLinkProgram::from(words);
            let inputs = host.words(it.input_programs, it.num_input_programs.into());
            Material::Linked(inputs.filter_map(|it| name_of(call, it)).collect())
        }
        _ => return None,
    })
}

fn create(call: &CallInProgress, mut words: Words, proceed: Proceed) -> u64 {
    let ask = || match call.tell(ControlMessage::Program(material(call, &words)?))? {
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
    let link = consult(call, || Some(announce(call, link?, options(call, &words))));

    let program = proceed(words);
    consult(call, || {
        let mut names = lock(&call.controlled().program_names);
        match name.filter(|_| program != 0) {
            Some(name) => names.insert(program, name),
            None => names.remove(&program),
        };
        drop(names);
        name_of(call, program)?;
        dump_results(call, program, &words, &link?)
    });
    program
}

fn options(call: &dyn ProgramMemory, words: &Words) -> Vec<u8> {
    call.c_string(Address(words[OPTIONS]))
}

fn announce(call: &CallInProgress, program: String, options: Vec<u8>) -> ProgramBuild {
    let build = ProgramBuild { program, options };
    call.tell(ControlMessage::Building(build.clone()));
    build
}

fn build(call: &CallInProgress, mut words: Words, proceed: Proceed) -> u64 {
    let (program, added) = (words[0], &call.controls().build_options);
    let join = || [options(call, &words), added.clone()].join(&b' ');
    let edited = consult(call, || {
        (!added.is_empty()).then(|| [join().trim_ascii_start(), b"\0"].concat())
    });
    if let Some(edited) = &edited {
        words[OPTIONS] = edited.as_ptr() as u64;
    }
    let begin = || {
        Some(announce(
            call,
            name_of(call, program)?,
            options(call, &words),
        ))
    };
    let Some(build) = consult(call, begin).filter(|_| call.controls().dumps_programs) else {
        return proceed(words);
    };
    // SAFETY: the program is live. The build's callback may release it, but not this reference.
    unsafe { call.invoke(clRetainProgram, &[program]) };
    let returned = proceed(words);
    consult(call, || dump_results(call, program, &words, &build));
    // SAFETY: it is the reference that was taken above.
    unsafe { call.invoke(clReleaseProgram, &[program]) };
    returned
}

fn program_words(call: &CallInProgress, program: u64, name: u32) -> Vec<u64> {
    (call.driver()).words(clGetProgramInfo, &[program, name.into()], 1)
}

/// Waits for the build on this device to end.
fn build_status(call: &CallInProgress, program: u64, device: u64) -> Option<i32> {
    let start = Instant::now();
    loop {
        let status = call.query(
            clGetProgramBuildInfo,
            &[program, device],
            CL_PROGRAM_BUILD_STATUS,
        );
        match i32::from_ne_bytes(status?.try_into().ok()?) {
            CL_BUILD_IN_PROGRESS if start.elapsed() < BUILD_TIME_LIMIT => {
                std::thread::sleep(Duration::from_millis(1));
            }
            status => return Some(status),
        }
    }
}

/// One for each of the program's devices.
fn binaries(call: &CallInProgress, program: u64) -> Option<Vec<Vec<u8>>> {
    let sizes = program_words(call, program, CL_PROGRAM_BINARY_SIZES);
    let mut binaries: Vec<_> = sizes.iter().map(|size| vec![0; *size as usize]).collect();
    let start = |it: &mut Vec<u8>| it.first_mut().map_or(0, |it| std::ptr::from_mut(it) as u64);
    let mut starts: Vec<_> = binaries.iter_mut().map(start).collect();
    let (room, starts) = (size_of_val(&starts[..]) as u64, starts.as_mut_ptr() as u64);
    let arguments = [program, CL_PROGRAM_BINARIES.into(), room, starts];
    // SAFETY: the program is live, and each start leads to as many bytes as the driver asked for.
    let status = unsafe { call.invoke(clGetProgramInfo, &arguments) }?;
    (status as i32 == 0).then_some(binaries)
}

/// PoCL's binary holds machine code for each kernel, which it makes only when it is asked. For a
/// library of kernels that the program never launches, that takes minutes or never ends.
fn has_costly_binary(call: &CallInProgress, program: u64, devices: &[u64]) -> bool {
    let is_pocl = |device: &u64| {
        let version = (call.driver()).text(clGetDeviceInfo, &[*device, CL_DEVICE_VERSION.into()]);
        String::from_utf8_lossy(&version)
            .to_lowercase()
            .contains("pocl")
    };
    let kernels = || program_words(call, program, CL_PROGRAM_NUM_KERNELS).pop();
    devices.iter().any(is_pocl) && kernels().is_some_and(|it| it > FEW_KERNELS)
}

fn dump_results(
    call: &CallInProgress,
    program: u64,
    words: &Words,
    build: &ProgramBuild,
) -> Option<()> {
    call.controls().dumps_programs.then_some(())?;
    let host: &dyn ProgramMemory = call;
    let listed: Vec<_> = host
        .words(Address(words[2]), (words[1] as u32).into())
        .collect();
    let devices = program_words(call, program, CL_PROGRAM_DEVICES);
    let statuses: Vec<_> = (devices.iter())
        .map(|it| {
            build_status(call, program, *it).filter(|_| listed.is_empty() || listed.contains(it))
        })
        .collect();
    let is_built = statuses.contains(&Some(CL_BUILD_SUCCESS));
    let is_costly = is_built && has_costly_binary(call, program, &devices);
    if is_costly {
        call.tell(ControlMessage::BinarySkipped);
    }
    let binaries = (is_built && !is_costly)
        .then(|| binaries(call, program))
        .flatten();
    let mut binaries = binaries.unwrap_or_default().into_iter();
    for (device, status) in devices.into_iter().zip(statuses) {
        let binary = binaries.next().unwrap_or_default();
        if status.is_some_and(|it| it != CL_BUILD_NONE) {
            let name = (call.driver()).text(clGetDeviceInfo, &[device, CL_DEVICE_NAME.into()]);
            let log = [program, device, CL_PROGRAM_BUILD_LOG.into()];
            call.tell(ControlMessage::Built {
                build: build.clone(),
                device: String::from_utf8_lossy(&name).into(),
                log: call.driver().text(clGetProgramBuildInfo, &log),
                binary,
            });
        }
    }
    Some(())
}
