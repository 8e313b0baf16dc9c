//! Lays out a program's embedded headers where clang will find them by their include names.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use tempfile::TempDir;

/// How many folders a name may climb with `..`.
const HEADROOM: usize = 8;

pub struct Headers {
    _scratch: TempDir,
    /// The folder that the names start from.
    pub root: PathBuf,
    /// False if a header was left out, because its name leads elsewhere or is no file's name.
    pub complete: bool,
}

impl Headers {
    pub fn write(headers: &[(String, Vec<u8>)]) -> io::Result<Self> {
        let scratch = tempfile::Builder::new().prefix("clwhy-").tempdir()?;
        let mut root = std::path::absolute(scratch.path())?;
        root.extend(["_"; HEADROOM]);
        fs::create_dir_all(&root)?;
        let written = headers.iter().filter(|(name, text)| {
            stays_inside(Path::new(name)) && create(&root.join(name), text).is_ok()
        });
        Ok(Self {
            complete: written.count() == headers.len(),
            _scratch: scratch,
            root,
        })
    }
}

fn stays_inside(name: &Path) -> bool {
    let mut parts = name.components();
    let depth = parts.try_fold(HEADROOM, |depth, part| match part {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    depth.is_some()
}

fn create(file: &Path, text: &[u8]) -> io::Result<()> {
    if file.is_file() {
        // Of two headers with one name, OpenCL uses the first.
        return Ok(());
    }
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    File::create_new(file)?.write_all(text)
}
