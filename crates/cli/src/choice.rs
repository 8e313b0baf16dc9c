//! The devices that a command is about: this machine's or a dump's, and one of them by number.

use crate::input;
use anyhow::{Context, bail};
use clwhy_api::queries::{CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_PLATFORM_NAME};
use clwhy_device::driver::Conditions;
use clwhy_device::local::{LocalDevice, survey};
use clwhy_device::profile::{self, Profile};
use clwhy_report::plain;
use clwhy_supervisor::output::say;
use itertools::Itertools;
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

pub fn name_of(found: &LocalDevice) -> &str {
    found.device.text(CL_DEVICE_NAME).unwrap_or_default().trim()
}

/// The one with this number in the table, or with this in its name or else in its platform's.
pub fn named(all: Vec<LocalDevice>, wanted: &str) -> anyhow::Result<(usize, LocalDevice)> {
    let wanted = wanted.trim().to_lowercase();
    let having = |query| {
        let has = |it: &LocalDevice| {
            it.device
                .text(query)
                .is_some_and(|it| it.to_lowercase().contains(&wanted))
        };
        Some(all.iter().positions(has).collect_vec()).filter(|it| !it.is_empty())
    };
    // Many names have a number in them, such as 4090.
    let numbered = wanted
        .parse()
        .ok()
        .filter(|it| (1..=all.len()).contains(it))
        .map(|it| vec![it - 1]);
    let is_small_number = wanted.parse::<u8>().is_ok_and(|it| it < 100);
    let by_name = || {
        [CL_DEVICE_NAME, CL_PLATFORM_NAME, CL_DEVICE_VERSION]
            .into_iter()
            .filter(|_| !is_small_number)
            .find_map(having)
    };
    let listed = |indices: &[usize]| {
        indices
            .iter()
            .map(|it| format!("{} is \"{}\"", it + 1, plain(name_of(&all[*it]))))
            .join(", ")
    };
    match numbered.or_else(by_name).as_deref() {
        Some(&[index]) => Ok((index + 1, all.into_iter().nth(index).context("no device")?)),
        Some(several) => bail!(
            "{wanted:?} fits several devices, so give a number: {}",
            listed(several)
        ),
        None if all.is_empty() => bail!("there is no device {wanted:?}"),
        None => bail!(
            "there is no device {wanted:?}: {}",
            listed(&Vec::from_iter(0..all.len()))
        ),
    }
}
