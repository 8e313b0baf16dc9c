//! Remembers which source gave which binary, for the runs that load it from the program's cache.
//!
//! Unlike clang's answers this cannot be worked out again, so it outlasts an update of clwhy.

use clwhy_channel::kernels::{Digest, Recipe};
use clwhy_kernel::FrontEnd;
use clwhy_model::rules::kernels::unchecked_kernel::Reason;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};
use tempfile::{NamedTempFile, TempDir};

const VERSION: u32 = 1;
/// Past this, the entries that were used longest ago go.
const MOST_BYTES: u64 = 256 << 20;

pub struct Binaries {
    folder: Option<PathBuf>,
    /// Serves for this run, where the user has no cache folder.
    _scratch: Option<TempDir>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    recipe: Recipe,
    /// The twin of a source whose headers have changed would compute something else.
    fingerprints: Vec<Option<u64>>,
}

fn fingerprints(front_end: Option<&FrontEnd>, recipe: &Recipe) -> Vec<Option<u64>> {
    let reading = recipe.units.iter().filter(|it| it.may_read_files());
    reading.map(|it| front_end?.fingerprint(it).ok()).collect()
}

impl Binaries {
    pub fn open() -> Self {
        let lasting = crate::folders::cache_folder().map(|it| it.join("binaries"));
        let lasting = lasting.filter(|it| fs::create_dir_all(it).is_ok());
        let scratch = lasting.is_none().then(TempDir::new).and_then(Result::ok);
        if let Some(folder) = &lasting {
            let _ = prune(folder);
        }
        Self {
            folder: lasting.or_else(|| Some(scratch.as_ref()?.path().to_owned())),
            _scratch: scratch,
        }
    }

    fn path(&self, Digest { hash, size }: Digest) -> Option<PathBuf> {
        let name = format!("{VERSION}-{hash:016x}-{size}.json");
        Some(self.folder.as_ref()?.join(name))
    }

    /// A failure leaves the binary unknown, which the summary of a later run tells.
    pub fn remember(
        &self,
        front_end: Option<&FrontEnd>,
        digest: Digest,
        recipe: Recipe,
    ) -> Option<()> {
        let fingerprints = fingerprints(front_end, &recipe);
        let entry = serde_json::to_vec(&Entry {
            recipe,
            fingerprints,
        })
        .ok()?;
        let file = NamedTempFile::new_in(self.folder.as_ref()?).ok()?;
        fs::write(&file, entry).ok()?;
        file.persist(self.path(digest)?).ok().map(drop)
    }

    pub fn recall(&self, front_end: Option<&FrontEnd>, digest: Digest) -> Result<Recipe, Reason> {
        let path = self.path(digest).ok_or(Reason::Binary)?;
        let bytes = fs::read(&path).or(Err(Reason::Binary))?;
        let entry: Entry = serde_json::from_slice(&bytes).or(Err(Reason::Binary))?;
        let _ = fs::File::open(path).and_then(|it| it.set_modified(SystemTime::now()));
        match fingerprints(front_end, &entry.recipe) {
            _ if front_end.is_none() => Err(Reason::NoClang),
            _ if entry.fingerprints.contains(&None) => Err(Reason::Binary),
            now if now != entry.fingerprints => Err(Reason::ChangedInclude),
            _ => Ok(entry.recipe),
        }
    }
}

fn prune(folder: &Path) -> io::Result<()> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)?.flatten() {
        let file = entry.metadata()?;
        entries.push((file.modified()?, file.len(), entry.path()));
    }
    entries.sort();
    let mut total = 0;
    for (_, size, path) in entries.iter().rev() {
        total += size;
        if total > MOST_BYTES {
            fs::remove_file(path)?;
        }
    }
    Ok(())
}
