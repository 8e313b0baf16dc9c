//! The hidden subcommand in which a child process does one job with a driver.

use clwhy_device::driver::job_kind;
use clwhy_device::{kernel_file, local};
use clwhy_supervisor::run;
use std::process::ExitCode;

pub fn main(name: &str) -> anyhow::Result<ExitCode> {
    let kinds = [
        job_kind::<clwhy_doctor::DriverTrial>(),
        job_kind::<local::Listing>(),
        job_kind::<local::MemorySearch>(),
        job_kind::<kernel_file::FileBuild>(),
        job_kind::<run::TestBuilding>(),
        job_kind::<run::LanguageInquiry>(),
        clwhy_device::driver::service_kind::<clwhy_capture::Replayer>(),
        clwhy_device::driver::service_kind::<clwhy_profile::Workbench>(),
    ];
    match kinds.iter().find(|(kind, _)| *kind == name) {
        Some((_, serve)) => serve().map(|()| ExitCode::SUCCESS),
        None => anyhow::bail!("there is no job {name:?}"),
    }
}
