//! A folder of the cache that outlasts an update of clwhy, with one JSON value in each file.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};
use tempfile::{NamedTempFile, TempDir};

/// A file takes at least so much of a disk.
const BLOCK_BYTES: u64 = 4096;

pub struct Store {
    folder: Option<PathBuf>,
    /// Serves for this run, where the user has no cache folder.
    scratch: Option<TempDir>,
}

impl Store {
    /// Past `most_bytes`, the entries that were used longest ago go.
    pub fn open(name: &str, most_bytes: u64) -> Self {
        let lasting = clwhy_sys::paths::cache_subfolder(name);
        let mut scratch = None;
        match &lasting {
            Some(folder) => _ = prune(folder, most_bytes),
            None => scratch = clwhy_sys::paths::private_folder(&std::env::temp_dir()).ok(),
        }
        Self {
            folder: lasting.or_else(|| Some(scratch.as_ref()?.path().to_owned())),
            scratch,
        }
    }

    /// Whether a later run will find it.
    pub fn put(&self, name: &str, value: &impl Serialize) -> bool {
        let put = |folder: &PathBuf| {
            let file = NamedTempFile::new_in(folder).ok()?;
            fs::write(&file, serde_json::to_vec(value).ok()?).ok()?;
            file.persist(folder.join(name)).ok()
        };
        self.folder.as_ref().and_then(put).is_some() && self.scratch.is_none()
    }

    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let path = self.folder.as_ref()?.join(name);
        let value = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        let _ = fs::File::open(path).and_then(|it| it.set_modified(SystemTime::now()));
        Some(value)
    }

    pub fn remove(&self, name: &str) {
        self.folder
            .iter()
            .for_each(|it| _ = fs::remove_file(it.join(name)));
    }
}

fn prune(folder: &Path, most_bytes: u64) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        let file = entry.metadata()?;
        entries.push((file.modified()?, file.len().max(BLOCK_BYTES), entry.path()));
    }
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries.iter().rev() {
        total += size;
        if total > most_bytes {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
