//! Why OpenCL does not start.
//!
//! An [`Examination`] gathers facts and runs trials, and judges nothing. The rules run nothing,
//! so each can be tested on a machine that exists only as data.

mod environment;
mod examination;
mod family;
mod generation;
mod libraries;
mod loader;
pub mod render;
mod rules;
mod system;
mod trial;
mod vendors;

pub use examination::Examination;
pub use rules::{PAGES, judge};
pub use trial::DriverTrial;

use clwhy_device::driver::Conditions;
use clwhy_report::Finding;
use clwhy_sys::circumstances::Circumstances;
use clwhy_sys::machine::{Machine, registry};
use itertools::Itertools;
use std::ffi::OsString;

/// What is wrong with OpenCL under these circumstances, the most relevant first. It prints nothing,
/// and finds nothing if it cannot start a child process.
pub fn diagnose(circumstances: &Circumstances) -> Vec<Finding> {
    let examination = Examination::make(circumstances, Conditions::default().time_limit);
    examination.as_ref().map(judge).unwrap_or_default()
}

/// The drivers that a loader would open in this process's environment, each once.
pub fn registered_libraries() -> Vec<OsString> {
    let machine = Machine {
        registry: registry(),
        ..Machine::default()
    };
    let system = system::System::of(&machine);
    let environment = environment::Environment::new(system, std::env::vars_os());
    let loader = loader::LoaderFile::assumed(system);
    let registered = vendors::Vendors::read(&loader, &environment, &machine);
    let named = registered.registrations.into_iter().map(|it| it.library);
    let listed = environment.list("OCL_ICD_FILENAMES").into_iter();
    let libraries = named.chain(listed.filter(|_| !machine.is_elevated()));
    libraries.sorted().dedup().map(Into::into).collect()
}
