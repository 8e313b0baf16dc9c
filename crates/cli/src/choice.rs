//! The devices that a command is about: this machine's or a dump's, and one of them by number.

use crate::input;
use anyhow::{Context, bail};
use clwhy_device::driver::Conditions;
use clwhy_device::local::{LocalDevice, survey};
use clwhy_device::profile::{self, Profile};
use clwhy_report::plain;
use clwhy_supervisor::output::say;
use std::path::Path;

pub fn find(conditions: &Conditions) -> anyhow::Result<Vec<LocalDevice>> {
    let survey = survey(conditions, clwhy_doctor::registered_libraries)
        .context("cannot start a process for the drivers")?;
    for trouble in &survey.troubles {
        say(&plain(trouble));
    }
    if survey.found.is_empty() {
        for platform in &survey.empty_platforms {
            say(&format!("the platform {} has no device", plain(platform)));
        }
        say("no OpenCL device was found; `clwhy doctor` says why");
    } else if !survey.troubles.is_empty() {
        say("devices may be missing from this list; `clwhy doctor` says why");
    }
    Ok(survey.found)
}

/// Says on standard error what is doubtful in it.
pub fn read_dump(path: &Path) -> anyhow::Result<Profile> {
    let name = input::name(path);
    let most = profile::MAX_DUMP_BYTES as u64;
    let read = || anyhow::Ok(profile::read(&input::read(path, most)?)?);
    let reading = read().with_context(|| format!("cannot read {name}"))?;
    for note in &reading.notes {
        say(&format!("{name}: {note}"));
    }
    if reading.profile.devices.is_empty() {
        say(&format!(
            "{name} lists no OpenCL device; `clwhy doctor` on its machine says why"
        ));
    }
    Ok(reading.profile)
}

/// Each with its number in the table.
pub fn choose<T>(all: Vec<T>, wanted: Option<usize>) -> anyhow::Result<Vec<(usize, T)>> {
    let count = all.len();
    if let Some(number) = wanted.filter(|it| count > 0 && !(1..=count).contains(it)) {
        bail!("there is no device {number}: the numbers go from 1 to {count}");
    }
    let is_wanted = |(number, _): &(usize, T)| wanted.is_none_or(|wanted| wanted == *number);
    Ok((1..).zip(all).filter(is_wanted).collect())
}
