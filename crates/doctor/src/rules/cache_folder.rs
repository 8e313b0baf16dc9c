use super::prelude::*;
use crate::environment::Environment;
use crate::examination::Workaround;
use clwhy_sys::machine::why_unfit_for_libraries;
use std::path::PathBuf;

page! {
    /// PoCL cannot use its cache folder.
    ///
    /// It compiles each kernel to a library there and loads it, so the folder must be writable, have
    /// room and not be mounted `noexec`. If PoCL cannot create it, it lists no device at all. The folder
    /// is `POCL_CACHE_DIR`, or else lies in `XDG_CACHE_HOME` or `~/.cache`. Services and containers
    /// often have no home to write to. Other drivers only get slower without their cache.
    "cache-folder", [CL_DEVICE_NOT_FOUND, CL_BUILD_PROGRAM_FAILURE], []
}

pub struct CacheFolder<'a>(&'a Environment);

pub fn check<'a>(environment: &'a Environment, driver: &Driver) -> Option<CacheFolder<'a>> {
    (driver.workaround == Some(Workaround::FreshCache)).then_some(CacheFolder(environment))
}

impl Rule for CacheFolder<'_> {
    fn describe(&self) -> Diagnosis {
        let (folder, from) = match chosen_folder(self.0) {
            Some((folder, name)) => (folder, format!(" (from {})", self.0.spell(name))),
            None => ("/tmp/pocl".into(), String::new()),
        };
        let (path, obstacle) = (folder.display(), why_unfit_for_libraries(&folder));
        let message =
            format!("its cache folder {path}{from} {obstacle}, and with another folder it works");
        Diagnosis::new(message).help(match self.0.system {
            System::Linux => "give it a writable folder (`export POCL_CACHE_DIR=$(mktemp -d)`)",
            System::Windows => "set the variable POCL_CACHE_DIR to a writable folder",
        })
    }
}

/// With the variable that chose it.
fn chosen_folder(environment: &Environment) -> Option<(PathBuf, &'static str)> {
    let within = |name, path| Some((Path::new(environment.filled(name)?).join(path), name));
    let own = environment.get("POCL_CACHE_DIR");
    own.map(|folder| (folder.into(), "POCL_CACHE_DIR"))
        .or_else(|| {
            within("LOCALAPPDATA", "pocl").filter(|_| environment.system == System::Windows)
        })
        .or_else(|| within("XDG_CACHE_HOME", "pocl"))
        .or_else(|| within("HOME", ".cache/pocl"))
}
