//! Proves a cause by trying a failing driver again without it. Only the child process is changed.

use super::{Driver, Examination};
use crate::family::DriverFamily;
use crate::system::System;
use crate::trial::{DriverTrial, Route, TrialRun};
use clwhy_device::driver::{Stop, each};
use std::io;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Workaround {
    LiftAddressSpace,
    /// Another folder for PoCL to build its kernels in.
    FreshCache,
    Unset(String),
    /// PoCL runs the system's linker for each kernel.
    UsualPath,
}

pub const USUAL_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

pub fn find(examination: &Examination, driver: &Driver) -> io::Result<Option<Workaround>> {
    let run = &driver.run;
    if !driver.is_tried() || driver.file.is_none() || run.has_devices() && run.is_clean() {
        return Ok(None);
    }
    let mut all = candidates(examination, driver);
    let helped = each(&all, |it| helps(examination, driver, it))?;
    Ok(helped.iter().position(|it| *it).map(|at| all.remove(at)))
}

/// The most telling first.
fn candidates(examination: &Examination, driver: &Driver) -> Vec<Workaround> {
    let limits = &examination.machine.limits;
    let is_pocl = driver.family() == Some(DriverFamily::Pocl);
    let is_only_empty = driver.run.is_clean() && !driver.run.seen.platforms.is_empty();
    let families = driver.family().into_iter();
    let mut starts = Vec::from_iter(families.flat_map(|it| it.facts().variables).copied());
    if !is_only_empty {
        starts.extend(["LD_PRELOAD", "LD_LIBRARY_PATH", "TMPDIR"]);
    }
    let mut workarounds = Vec::new();
    if limits.address_space.is_some() && limits.address_space != limits.hard_address_space {
        workarounds.push(Workaround::LiftAddressSpace);
    }
    // Each workaround that fails would cost the time limit again.
    if matches!(driver.run.stop, Some(Stop::Hang(_))) {
        return workarounds;
    }
    workarounds.extend(is_pocl.then_some(Workaround::FreshCache));
    let set = examination.environment.names_starting(&starts);
    workarounds.extend(set.map(|name| Workaround::Unset(name.into())));
    let runs_linker = is_pocl && examination.system() == System::Linux;
    workarounds.extend((runs_linker && !is_only_empty).then_some(Workaround::UsualPath));
    workarounds
}

fn helps(examination: &Examination, driver: &Driver, workaround: &Workaround) -> io::Result<bool> {
    let mut conditions = examination.conditions.clone();
    let mut route = examination.direct(&[driver]);
    let mut set = |name: &str, value| conditions.changes.push((name.into(), value));
    let cache;
    match workaround {
        Workaround::LiftAddressSpace => conditions.address_space_limit = Some(u64::MAX),
        Workaround::FreshCache => {
            let Ok(folder) = tempfile::tempdir() else {
                return Ok(false);
            };
            cache = folder;
            set("POCL_CACHE_DIR", Some(cache.path().into()));
        }
        Workaround::Unset(name) => set(name, None),
        Workaround::UsualPath => set("PATH", Some(USUAL_PATH.into())),
    }
    // Without LD_LIBRARY_PATH, the name might come to another file.
    if let (Route::Direct { libraries, .. }, Some(file)) = (&mut route, &driver.file) {
        *libraries = vec![file.into()];
    }
    // A device that a variable hid may be another user's: it is listed, and given no work.
    let exercise = driver.run.platforms_with_devices().cloned().collect();
    let run = TrialRun::of(&DriverTrial { route, exercise }, &conditions)?;
    Ok(run.is_clean() && run.has_devices())
}
