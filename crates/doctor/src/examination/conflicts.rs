//! Libraries that a program has loaded, and that a driver brings its own copy of.
//!
//! A process holds one library of each name, so the driver gets the program's.

use super::{Driver, Examination};
use crate::libraries::real;
use crate::system::System;
use crate::trial::{Route, TrialRun};
use clwhy_device::driver::each;
use clwhy_sys::paths::file_name;
use std::io;
use std::path::{Path, PathBuf};

/// A library beside which a driver does not start.
#[derive(Clone, Debug)]
pub struct Conflict {
    pub of_program: PathBuf,
    pub of_driver: PathBuf,
    pub run: TrialRun,
}

/// Tries a driver that starts alone after each of the `loaded` libraries that takes the place of one of its own.
pub fn find(
    examination: &Examination,
    driver: &Driver,
    loaded: &[PathBuf],
) -> io::Result<Vec<Conflict>> {
    let alone = &driver.run.seen;
    if !driver.is_registered() || alone.platforms.is_empty() {
        return Ok(Vec::new());
    }
    let with_namesake = |own: &Path| {
        let name = |path: &Path| match examination.system() {
            System::Linux => file_name(path),
            System::Windows => file_name(path).to_lowercase(),
        };
        let namesake = loaded.iter().find(|it| name(it) == name(own))?;
        (real(namesake) != real(own)).then(|| (namesake, real_folder(own)))
    };
    let own = alone.dependencies.iter().map(Path::new);
    let pairs: Vec<_> = own.filter_map(with_namesake).collect();
    let mut conflicts = each(&pairs, |(of_program, of_driver)| {
        let mut route = examination.direct(&[driver]);
        if let Route::Direct { libraries, .. } = &mut route {
            libraries.insert(0, of_program.into());
        }
        Ok(Conflict {
            of_program: of_program.into(),
            of_driver: of_driver.clone(),
            run: examination.try_out(route, Vec::new())?,
        })
    })?;
    // If nothing was opened, the program's library does not load on its own, which proves nothing.
    conflicts.retain(|it| it.run.seen.opened.is_some() && it.run.seen.platforms.is_empty());
    Ok(conflicts)
}

/// Without the `..` of a run path, but still under the name that outlasts an update.
fn real_folder(library: &Path) -> PathBuf {
    match (library.parent(), library.file_name()) {
        (Some(folder), Some(name)) => real(folder).join(name),
        _ => library.into(),
    }
}
