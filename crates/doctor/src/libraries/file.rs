//! A file that should be a library, in whichever format.

use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf, is_separator};

/// Enough bytes to tell an ELF file's machine, and to quote from any other file.
pub const HEADER: u64 = 48;

/// Whether the system takes the name as a path, and does not search.
pub fn has_slash(name: &Path) -> bool {
    name.to_string_lossy().contains(is_separator)
}

/// The path with its links resolved, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

/// Why a file cannot serve.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Defect {
    Absent,
    DanglingLink(PathBuf),
    Unreadable(String),
    Folder,
    /// A device, a pipe or a socket.
    Special,
    NotLibrary {
        size: u64,
        start: Vec<u8>,
    },
    /// Built for this architecture, which is not ours.
    Foreign(String),
    Truncated {
        size: u64,
    },
}

/// Opens a regular file. A pipe would block, so nothing else is opened.
pub fn open(path: &Path) -> Result<(File, u64), Defect> {
    let refused = |error: std::io::Error| match (error.kind(), fs::read_link(path)) {
        (ErrorKind::PermissionDenied, _) => Defect::Unreadable(error.to_string()),
        (_, Ok(target)) => Defect::DanglingLink(target),
        (ErrorKind::NotFound | ErrorKind::NotADirectory, _) => Defect::Absent,
        _ => Defect::Unreadable(error.to_string()),
    };
    match fs::metadata(path).map_err(refused)? {
        facts if facts.is_dir() => Err(Defect::Folder),
        facts if !facts.is_file() => Err(Defect::Special),
        facts => Ok((File::open(path).map_err(refused)?, facts.len())),
    }
}

/// What a library asks of the system that loads it.
#[derive(Clone, Debug, Default)]
pub struct Linkage {
    pub needed: Vec<PathBuf>,
    /// Folders of its own to search.
    pub run_path: Vec<PathBuf>,
    /// Of a DLL: each function that it imports by name, behind the library that must have it.
    pub functions: Vec<(PathBuf, String)>,
    /// Of a DLL: the libraries that it loads only when it first calls them.
    pub delayed: Vec<PathBuf>,
}

/// At most the first `limit` bytes of a regular file.
pub fn start_of(path: &Path, limit: u64) -> Result<Vec<u8>, Defect> {
    let mut start = Vec::new();
    let _ = open(path)?.0.take(limit).read_to_end(&mut start);
    Ok(start)
}
