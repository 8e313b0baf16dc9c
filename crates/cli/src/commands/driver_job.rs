//! The hidden subcommand in which a child process does one job with a driver.

use crate::driver::job_kind;
use crate::{devices, doctor, kernel_file, run};
use std::process::ExitCode;

pub fn main(name: &str) -> anyhow::Result<ExitCode> {
    let kinds = [
        job_kind::<doctor::Trial>(),
        job_kind::<doctor::ComputeModes>(),
        job_kind::<devices::Listing>(),
        job_kind::<devices::Trial>(),
        job_kind::<kernel_file::Building>(),
        job_kind::<run::TestBuilding>(),
    ];
    match kinds.iter().find(|(kind, _)| *kind == name) {
        Some((_, serve)) => serve().map(|()| ExitCode::SUCCESS),
        None => anyhow::bail!("there is no job {name:?}"),
    }
}
