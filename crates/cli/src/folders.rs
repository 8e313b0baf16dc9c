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

/// None unless no other user can change what it holds, since that is run as code.
pub fn cache_folder() -> Option<PathBuf> {
    let home = || Some(env::home_dir()?.join(".cache"));
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .filter(|it| it.is_absolute())
        .or_else(home)?;
    // Under sudo, the home folder may be another user's.
    let existing = cache.ancestors().find(|folder| folder.exists())?;
    linux::is_own_and_executable(existing).then_some(())?;
    own_folder(cache.join("clwhy"))
}

pub fn cache_subfolder(name: &str) -> Option<PathBuf> {
    own_folder(cache_folder()?.join(name))
}

fn own_folder(folder: PathBuf) -> Option<PathBuf> {
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true).mode(0o700).create(&folder).ok()?;
    // A link on the way could be made to lead elsewhere later.
    fs::canonicalize(folder)
        .ok()
        .filter(|it| linux::is_safe_from_others(it))
}

/// With its answers kept in the cache. None if there is no clang.
pub fn cached_front_end() -> Option<FrontEnd> {
    FrontEnd::find().map(|it| it.with_cache(cache_subfolder("kernels")))
}
