//! Proves a cause by trying a failing driver again without it. Only the child process is changed.

use super::environment::Environment;
use super::examination::{Driver, Examination};
use super::family::Family;
use super::run::{Run, each};
use super::trial::{Route, Trial};
use clwhy_device::driver::Stop;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    LiftAddressSpace,
    /// Another cache folder, in place of the one that [`pocl_cache`] gives.
    FreshCache,
    Unset(String),
    /// PoCL runs the system's linker for each kernel.
    UsualPath,
}

pub const USUAL_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The folder in which PoCL builds kernels, and the variable that chose it.
pub fn pocl_cache(environment: &Environment) -> (PathBuf, Option<&'static str>) {
    let choices = [("XDG_CACHE_HOME", "pocl"), ("HOME", ".cache/pocl")];
    let chosen = choices.iter().find_map(|&(name, within)| {
        Some((
            Path::new(environment.filled(name)?).join(within),
            Some(name),
        ))
    });
    let own = environment
        .get("POCL_CACHE_DIR")
        .map(|folder| (folder.into(), Some("POCL_CACHE_DIR")));
    own.or(chosen).unwrap_or_else(|| ("/tmp/pocl".into(), None))
}

pub fn find(examination: &Examination, driver: &Driver) -> io::Result<Option<Remedy>> {
    let run = &driver.run;
    let has_devices = run.devices().next().is_some();

    if !driver.is_tried() || driver.file.is_none() || (has_devices && run.is_clean()) {
        return Ok(None);
    }
    let remedies = candidates(examination, driver);
    let cured = each(&remedies, |remedy| cures(examination, driver, remedy))?;
    Ok(remedies
        .into_iter()
        .zip(cured)
        .find(|(_, cured)| *cured)
        .map(|(remedy, _)| remedy))
}

/// The most telling first.
fn candidates(examination: &Examination, driver: &Driver) -> Vec<Remedy> {
    let limits = &examination.machine.limits;
    let is_pocl = driver.family() == Some(Family::Pocl);
    let is_only_empty = driver.run.is_clean() && !driver.run.seen.platforms.is_empty();
    let mut starts = driver
        .family()
        .map_or(Vec::new(), |family| family.traits().variables.into());
    if !is_only_empty {
        starts.extend(["LD_PRELOAD", "LD_LIBRARY_PATH", "TMPDIR"]);
    }
    let mut remedies = Vec::new();
    if limits.address_space.is_some() && limits.address_space != limits.hard_address_space {
        remedies.push(Remedy::LiftAddressSpace);
    }
    // Each remedy that fails would cost the time limit again.
    if matches!(driver.run.stop, Some(Stop::Hang(_))) {
        return remedies;
    }
    remedies.extend(is_pocl.then_some(Remedy::FreshCache));
    let set = examination.environment.names_starting(&starts);
    remedies.extend(set.map(|name| Remedy::Unset(name.into())));
    remedies.extend((is_pocl && !is_only_empty).then_some(Remedy::UsualPath));
    remedies
}

fn cures(examination: &Examination, driver: &Driver, remedy: &Remedy) -> io::Result<bool> {
    let mut conditions = examination.conditions.clone();
    let mut route = examination.direct(&[driver]);
    let cache;
    match remedy {
        Remedy::LiftAddressSpace => conditions.address_space_limit = Some(u64::MAX),
        Remedy::FreshCache => {
            let Ok(folder) = tempfile::tempdir() else {
                return Ok(false);
            };
            cache = folder;
            conditions
                .changes
                .push(("POCL_CACHE_DIR".into(), Some(cache.path().into())));
        }
        Remedy::Unset(name) => conditions.changes.push((name.into(), None)),
        Remedy::UsualPath => conditions
            .changes
            .push(("PATH".into(), Some(USUAL_PATH.into()))),
    }
    // Without LD_LIBRARY_PATH, the name might come to another file.
    if let (Route::Direct { libraries, .. }, Some(file)) = (&mut route, &driver.file) {
        *libraries = vec![file.into()];
    }
    // A device that a variable hid may be another user's: it is listed, and given no work.
    let exercise = driver.run.stocked().cloned().collect();
    let run = Run::of(&Trial { route, exercise }, &conditions)?;
    Ok(run.is_clean() && run.devices().next().is_some())
}
