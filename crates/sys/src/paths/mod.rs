//! Files and folders, and where clwhy keeps its own: for one run, and from run to run.

#[cfg(unix)]
mod linux;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use linux as system;
#[cfg(windows)]
use windows as system;

pub use dunce::canonicalize;
pub use system::{
    LIST_SEPARATOR, TEMPORARY_VARIABLE, create_private_folder, find_program, from_bytes,
    is_own_and_executable, plain_alias, point_to,
};

use std::path::{Path, PathBuf};
use std::{fs, io};
use tempfile::TempDir;

/// The folders in which a temporary one may be made, the best first.
pub fn scratch_places() -> impl Iterator<Item = PathBuf> {
    let places = std::iter::once(std::env::temp_dir()).chain(system::other_scratch_places());
    places.filter(|place| place.is_absolute())
}

/// A temporary folder that is closed to other users.
pub fn private_folder(place: &Path) -> io::Result<TempDir> {
    system::private_temporary()
        .prefix("clwhy-")
        .tempdir_in(place)
}

/// Replaces the file in one step, since running programs may have the old one mapped.
pub fn write_library(path: &Path, contents: &[u8]) -> io::Result<()> {
    let mut file = system::executable_temporary().tempfile_in(path.parent().unwrap_or(path))?;
    io::Write::write_all(&mut file, contents)?;
    file.persist(path)?;
    Ok(())
}

/// None unless no other user can change what it holds, since that is run as code.
pub fn cache_folder() -> Option<PathBuf> {
    let cache = system::user_cache()?;
    // Under sudo, the home folder may be another user's.
    match is_own_and_executable(cache.ancestors().find(|folder| folder.exists())?) {
        true => own_folder(&cache.join("clwhy")),
        false => None,
    }
}

pub fn cache_subfolder(name: &str) -> Option<PathBuf> {
    own_folder(&cache_folder()?.join(name))
}

fn own_folder(folder: &Path) -> Option<PathBuf> {
    create_private_folder(folder).ok()?;
    // A link on the way could be made to lead elsewhere later.
    let folder = canonicalize(folder).ok()?;
    system::is_safe_from_others(&folder).then_some(folder)
}

/// Whether both lead to one regular file.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    one.is_file() && other.is_file() && same_file::is_same_file(one, other).unwrap_or(false)
}

/// A folder's entries in order of name; none if it cannot be read.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// In quotes and with its control characters escaped, for a message.
pub fn quoted(path: impl AsRef<Path>) -> String {
    let quoted = format!("{:?}", path.as_ref());
    match std::path::MAIN_SEPARATOR {
        '\\' => quoted.replace(r"\\", r"\"),
        _ => quoted,
    }
}

/// Empty for a path that has none.
pub fn file_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}
