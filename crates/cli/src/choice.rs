//! The devices that a command is about: this machine's or a dump's, and one of them by number.

use crate::input;
use anyhow::{Context, bail};
use clwhy_device::driver::Conditions;
use clwhy_device::local::{LocalDevice, survey};
use clwhy_device::profile::{self, Profile};
use clwhy_report::plain;
use clwhy_supervisor::output::to_stderr;
use std::path::Path;

pub fn find(conditions: &Conditions) -> anyhow::Result<Vec<LocalDevice>> {
    let survey = survey(conditions, clwhy_doctor::registered_libraries)
        .context("cannot start a process for the drivers")?;
    for trouble in &survey.troubles {
        to_stderr(&format!("clwhy: {}\n", plain(trouble)));
    }
    if survey.found.is_empty() {
        for platform in &survey.empty_platforms {
            to_stderr(&format!(
                "clwhy: the platform {} has no device\n",
                plain(platform)
            ));
        }
        to_stderr("clwhy: no OpenCL device was found; `clwhy doctor` says why\n");
    } else if !survey.troubles.is_empty() {
        to_stderr("clwhy: devices may be missing from this list; `clwhy doctor` says why\n");
    }
    Ok(survey.found)
}

/// Says on standard error what is doubtful in it.
pub fn read_dump(path: &Path) -> anyhow::Result<Profile> {
    let name = input::name(path);
    let read = || {
        anyhow::Ok(profile::read(&input::read(
            path,
            profile::MAX_DUMP_BYTES as u64,
        )?)?)
    };
    let reading = read().with_context(|| format!("cannot read {name}"))?;
    for note in &reading.notes {
        to_stderr(&format!("clwhy: {name}: {note}\n"));
    }
    if reading.profile.devices.is_empty() {
        to_stderr(&format!(
            "clwhy: {name} lists no OpenCL device; `clwhy doctor` on its machine says why\n"
        ));
    }
    Ok(reading.profile)
}

/// Each with its number in the table.
pub fn choose<T>(all: Vec<T>, wanted: Option<usize>) -> anyhow::Result<Vec<(usize, T)>> {
    if let Some(number) = wanted
        && !all.is_empty()
        && !(1..=all.len()).contains(&number)
    {
        bail!(
            "there is no device {number}: the numbers go from 1 to {}",
            all.len()
        );
    }
    let is_wanted = |(number, _): &(usize, T)| wanted.is_none_or(|wanted| wanted == *number);
    Ok((1..).zip(all).filter(is_wanted).collect())
}
