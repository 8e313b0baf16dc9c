//! Has the driver build an instrumented kernel, without letting its compiler hold up the program
//! for long.
//!
//! A build that is likely to be hard is first tried in a process of its own, which can crash or be
//! ended. The build in this process has a thread, which the launch stops waiting for.

use super::agreement::Agreement;
use super::variants::BuiltKernel;
use crate::os;
use crate::runtime::driver::{ContextDriver, Owned};
use crate::stages::sanitizer::Stage;
use clwhy_api::CallId::{self, *};
use clwhy_api::constants::CL_DEVICE_TYPE_CPU;
use clwhy_api::queries::*;
use clwhy_api::{Functions, Handle};
use clwhy_channel::kernels::{Candidate, InstrumentedMessage, TestBuild};
use clwhy_launch::instrumented::InstrumentedKernel;
use clwhy_launch::program::StandaloneSource;
use clwhy_model::rules::kernels::unchecked_kernel::{Mishap, Reason, complaint};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError};

/// With more checks than these, more than those of bounds or a barrier, an instrumented kernel is hard for the
/// compilers of CPU drivers.
const MOST_EASY_CHECKS: usize = 200;
/// Compilers recurse deeply.
const STACK_BYTES: usize = 64 << 20;

pub struct BuildRequest<'a> {
    pub device: Handle,
    pub kernel: &'a InstrumentedKernel,
    /// The same for all builds of this instrumented kernel.
    pub identity: u64,
    pub units: Vec<StandaloneSource>,
    pub link_options: Vec<u8>,
    pub checks: usize,
}

/// The same in any run for the same device and driver.
pub fn identity_of_compiler(driver: &ContextDriver, device: Handle) -> u64 {
    let names = [CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION];
    FxBuildHasher.hash_one(names.map(|it| driver.device_text(device, it)))
}

pub fn build(stage: Stage, request: BuildRequest) -> Result<BuiltKernel, Reason> {
    let (process, driver, device) = (stage.process, stage.context.driver.clone(), request.device);
    let limit = stage.sanitizer.settings.build_time_limit;
    let compiler = identity_of_compiler(&driver, device);
    let number = stage.sanitizer.builds_begun.fetch_add(1, Relaxed);
    let candidate = Candidate {
        number,
        key: FxBuildHasher.hash_one((request.identity, &request.kernel.name, compiler)),
        kernel: request.kernel.name.clone(),
        site: stage.check.full_site(),
    };
    // A second context on a GPU would take memory that the program may need.
    let device_type = driver.device_number(device, CL_DEVICE_TYPE);
    let is_cpu = device_type.is_some_and(|it| it & CL_DEVICE_TYPE_CPU != 0);
    let is_hard = stage.sanitizer.settings.checks != Default::default()
        || request.kernel.gathers
        || request.checks > MOST_EASY_CHECKS;
    let test = match &request.units[..] {
        [source] if is_cpu && is_hard => Some(Box::new(TestBuild {
            source: source.clone(),
            kernel: request.kernel.name.clone(),
            device: driver.device_text(device, CL_DEVICE_NAME),
            circumstances: stage.call.circumstances(),
        })),
        _ => None,
    };
    let underway = &process.shared.instrumented;
    let (program, kernel) = underway.while_waiting(number, true, || {
        let question = InstrumentedMessage::MayBuild(candidate, test);
        (process.link).ask_permission(question, limit.saturating_mul(2))?;
        let (sender, built) = mpsc::channel();
        let (units, link_options) = (request.units, request.link_options);
        let awaited = Arc::new(());
        let waiter = Arc::downgrade(&awaited);
        let name = request.kernel.name.clone();
        let work = move || {
            let is_awaited = || waiter.strong_count() > 0;
            let program = compile_and_link(&driver, device, &units, &link_options, is_awaited);
            // Rusticl goes on compiling when a kernel is created.
            _ = sender.send(program.and_then(|program| {
                let kernel = program.kernel(&name).ok_or(Reason::Missing)?;
                Ok((program, kernel))
            }));
        };
        os::spawn_without_signals(STACK_BYTES, work).or(Err(Reason::NoMemory))?;
        built.recv_timeout(limit).unwrap_or_else(|error| {
            let mishap = match error {
                RecvTimeoutError::Timeout => Mishap::SlowBuild(limit.as_secs()),
                RecvTimeoutError::Disconnected => Mishap::CrashedInBuild,
            };
            process.link.tell_of_mishap(number, mishap);
            Err(Reason::Mishap(mishap))
        })
    })?;
    Ok(BuiltKernel {
        first_kernel: Some(kernel).into(),
        program,
        number,
        agreement: Agreement::default(),
    })
}

fn compile_and_link(
    driver: &ContextDriver,
    device: Handle,
    units: &[StandaloneSource],
    options: &[u8],
    is_awaited: impl Fn() -> bool,
) -> Result<Owned, Reason> {
    if let ([unit], []) = (units, options) {
        return program(driver, device, clBuildProgram, unit);
    }
    let units = units.iter().map(|unit| match is_awaited() {
        true => program(driver, device, clCompileProgram, unit),
        false => Err(Reason::NoAnswer),
    });
    let units = units.collect::<Result<Vec<_>, _>>()?;
    let handles: Vec<_> = units.iter().map(|it| it.handle).collect();
    match driver.link(device, options, &handles) {
        (Some(program), status) if status.is_success() => Ok(program),
        (Some(program), _) => Err(failure(driver, device, &program)),
        (None, status) => Err(Reason::Unbuilt(status.to_string())),
    }
}

pub fn program(
    driver: &ContextDriver,
    device: Handle,
    how: CallId,
    source: &StandaloneSource,
) -> Result<Owned, Reason> {
    let program = driver.program(source.text.as_bytes());
    let program = program.ok_or(Reason::NoMemory)?;
    match program.build(how, device, source.options.as_bytes()) {
        Ok(()) => Ok(program),
        Err(_) => Err(failure(driver, device, &program)),
    }
}

fn failure(driver: &ContextDriver, device: Handle, program: &Owned) -> Reason {
    // SAFETY: the program is the sanitizer's own, and was built for this device.
    let log = unsafe { driver.clGetProgramBuildInfo(program.handle, device, CL_PROGRAM_BUILD_LOG) };
    Reason::Unbuilt(complaint(&log.text().unwrap_or_default()))
}
