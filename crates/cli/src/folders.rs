//! Where clwhy keeps files: for one run, and from run to run.

use crate::linux;
use clwhy_kernel::FrontEnd;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use tempfile::TempDir;

pub fn scratch_places() -> impl Iterator<Item = PathBuf> {
    let runtime = env::var_os("XDG_RUNTIME_DIR").map(PathBuf::from);
    let places = [
        Some(env::temp_dir()),
        runtime,
        Some("/tmp".into()),
        Some("/dev/shm".into()),
        Some("/var/tmp".into()),
    ];
    places
        .into_iter()
        .flatten()
        .filter(|place| place.is_absolute())
}

pub fn private_folder(place: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new()
        .prefix("clwhy-")
        .permissions(fs::Permissions::from_mode(0o700))
        .tempdir_in(place)
}

pub fn cache_folder() -> Option<PathBuf> {
    let home = || Some(env::home_dir()?.join(".cache"));
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|it| it.is_absolute())
        .or_else(home)?;
    // Under sudo, the home folder may be another user's.
    let existing = cache.ancestors().find(|folder| folder.exists())?;
    linux::is_own_and_executable(existing).then_some(())?;
    let folder = cache.join("clwhy");
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(&folder)
        .ok()?;
    Some(folder)
}

/// With its answers kept in the cache. None if there is no clang.
pub fn cached_front_end() -> Option<FrontEnd> {
    let cache = cache_folder().map(|folder| folder.join("kernels"));
    FrontEnd::find().map(|it| it.with_cache(cache))
}
