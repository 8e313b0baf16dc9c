//! Keeps clang's answers on disk, since a program is run many times with the same kernels.
//!
//! It is only ever a short cut: an entry that cannot be written or read is worked out again.

use super::includes::includes;
use crate::{Error, FrontEnd};
use clwhy_launch::language::Language;
use clwhy_launch::program::Translation;
use clwhy_sys::paths;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const MOST_ENTRIES: usize = 1024;
const LARGEST_ENTRY: usize = 16 << 20;
const MOST_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
    /// Stands for clang and for this program, whose answers these are.
    makers: DefaultHasher,
}

impl Cache {
    pub fn new(folder: PathBuf, clang: &Path) -> Option<Self> {
        let mut makers = DefaultHasher::new();
        for maker in [clang, &std::env::current_exe().ok()?] {
            let file = fs::metadata(maker).ok()?;
            (maker, file.len(), file.modified().ok()?).hash(&mut makers);
        }
        Some(Self { folder, makers })
    }

    fn path(&self, key: impl Hash) -> PathBuf {
        let mut hasher = self.makers.clone();
        key.hash(&mut hasher);
        self.folder
            .join(format!("{VERSION}-{:016x}.json", hasher.finish()))
    }

    fn store(&self, path: &Path, value: &impl Serialize) -> io::Result<()> {
        let bytes = serde_json::to_vec(value)?;
        if bytes.len() > LARGEST_ENTRY {
            return Ok(());
        }
        paths::create_private_folder(&self.folder)?;
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        let sizes = entries
            .iter()
            .flat_map(|it| it.metadata())
            .map(|it| it.len());
        if entries.len() >= MOST_ENTRIES || sizes.sum::<u64>() > MOST_BYTES {
            entries.sort_by_cached_key(|entry| entry.metadata().and_then(|it| it.modified()).ok());
            let mut older = entries.iter().take(entries.len() / 2);
            older.try_for_each(|entry| fs::remove_file(entry.path()))?;
        }
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&bytes)?;
        file.persist(path)?;
        Ok(())
    }
}

impl FrontEnd {
    /// What `ask` has once learnt of the compiler that this stands for.
    pub fn default_language(
        &self,
        compiler: impl Hash,
        ask: impl FnOnce() -> Option<Language>,
    ) -> Option<Language> {
        let key = ("default language", compiler);
        (self.cached_if(key, || Ok(ask()), Option::is_some)).unwrap_or_default()
    }

    /// `key` must hold all that the answer depends on.
    pub(crate) fn cached<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Hash,
        find: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.cached_if(key, find, |_| true)
    }

    /// The same, for an answer that also depends on the files that these units include. It is kept
    /// only if it `is_final`.
    pub(crate) fn cached_with_files<T: Serialize + DeserializeOwned>(
        &self,
        units: &[Translation],
        key: impl Hash,
        find: impl FnOnce() -> Result<T, Error>,
        is_final: impl FnOnce(&T) -> bool,
    ) -> Result<T, Error> {
        let Some(files) = includes(units) else {
            return find();
        };
        let is_current = |found: &T| is_final(found) && includes(units).as_ref() == Some(&files);
        self.cached_if((key, files.digest), find, is_current)
    }

    fn cached_if<T: Serialize + DeserializeOwned>(
        &self,
        key: impl Hash,
        find: impl FnOnce() -> Result<T, Error>,
        keeps: impl FnOnce(&T) -> bool,
    ) -> Result<T, Error> {
        let Some(cache) = &self.cache else {
            return find();
        };
        let path = cache.path(key);
        let keep = |found: &T| _ = keeps(found).then(|| cache.store(&path, found));
        load(&path).map_or_else(|| find().inspect(keep), Ok)
    }
}

fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
