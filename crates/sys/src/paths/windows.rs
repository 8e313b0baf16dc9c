//! A user's temporary and local folders are closed to other users, and new folders inherit that.

use crate::win32::wide;
use std::ffi::{OsStr, OsString};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};
use windows_sys::Win32::Storage::FileSystem::GetShortPathNameW;

/// Between the paths in a variable such as `PATH`.
pub const LIST_SEPARATOR: &str = ";";
/// It names the folder for temporary files.
pub const TEMPORARY_VARIABLE: &str = "TMP";

/// A path as C code or a file gave it: in UTF-8, or else in the system's code page.
/// `as_encoded_bytes` is the way back.
pub fn from_bytes(bytes: &[u8]) -> PathBuf {
    str::from_utf8(bytes)
        .map(PathBuf::from)
        .unwrap_or_else(|_| {
            let (mut units, size) = (vec![0; bytes.len()], bytes.len() as i32);
            let (from, to) = (bytes.as_ptr(), units.as_mut_ptr());
            // SAFETY: both have that many elements.
            let length = unsafe { MultiByteToWideChar(CP_ACP, 0, from, size, to, size) };
            OsString::from_wide(&units[..length as usize]).into()
        })
}

/// What to start for a command's first word. Like the command prompt, it looks in the working folder
/// first, and tries each ending of `PATHEXT`.
pub fn find_program(word: &OsStr) -> PathBuf {
    let here = || which::which(Path::new(".").join(word));
    (here().or_else(|_| which::which(word))).unwrap_or_else(|_| word.into())
}

/// Leaves the way to `target` as the text of `pointer.path`, since a link takes special rights.
pub fn point_to(target: &Path, pointer: &Path) -> io::Result<()> {
    fs::write(pointer.with_extension("path"), &*target.to_string_lossy())
}

/// Another name for `folder`, for compilers that take no blanks or backslashes. It keeps its blanks
/// on a disk without short names.
pub fn plain_alias(folder: &Path, _spare: PathBuf) -> io::Result<PathBuf> {
    let (long, mut short) = (wide(folder), vec![0; 32768]);
    // SAFETY: the name ends with a zero, and the result has that much room.
    let length =
        unsafe { GetShortPathNameW(long.as_ptr(), short.as_mut_ptr(), short.len() as u32) };
    let name = short.get(..length as usize).filter(|it| !it.is_empty());
    let name = name.map_or_else(|| folder.to_string_lossy().into(), String::from_utf16_lossy);
    Ok(name.replace('\\', "/").into())
}

pub fn other_scratch_places() -> impl Iterator<Item = PathBuf> {
    user_cache().map(|it| it.join("Temp")).into_iter()
}

pub fn user_cache() -> Option<PathBuf> {
    let chosen = ["XDG_CACHE_HOME", "LOCALAPPDATA"].into_iter();
    (chosen.filter_map(env::var_os).map(PathBuf::from)).find(|it| it.is_absolute())
}

/// With any folders above it that are missing.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

pub fn private_temporary() -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

pub use private_temporary as executable_temporary;

pub fn is_own_and_executable(folder: &Path) -> bool {
    folder.is_dir()
}

/// Whether it lies in this user's profile.
pub fn is_safe_from_others(folder: &Path) -> bool {
    let homes = [env::home_dir(), env::var_os("LOCALAPPDATA").map(Into::into)];
    let mut homes = homes.into_iter().flatten().flat_map(dunce::canonicalize);
    homes.any(|home| folder.starts_with(home))
}
