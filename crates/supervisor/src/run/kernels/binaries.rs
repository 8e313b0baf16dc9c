//! Remembers which source gave which binary, for the runs that load it from the program's cache.
//!
//! Unlike clang's answers this cannot be worked out again, so it outlasts an update of clwhy.

use super::store::Store;
use clwhy_kernel::FrontEnd;
use clwhy_launch::program::{Digest, NoSource, Recipe};
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 256 << 20;

pub struct Binaries(Store);

#[derive(Serialize, Deserialize)]
struct Entry {
    recipe: Recipe,
    /// A source whose headers have changed is no longer that of the binary.
    fingerprints: Vec<Option<u64>>,
}

fn fingerprints(front_end: Option<&FrontEnd>, recipe: &Recipe) -> Vec<Option<u64>> {
    let reading = recipe.units.iter().filter(|it| it.may_read_files());
    reading
        .map(|it| clwhy_kernel::fingerprint(front_end?, it).ok())
        .collect()
}

fn name(Digest { hash, size }: Digest) -> String {
    format!("{VERSION}-{hash:016x}-{size}.json")
}

impl Binaries {
    pub fn open() -> Self {
        Self(Store::open("binaries", MOST_BYTES))
    }

    /// A failure leaves the binary unknown, which the summary of a later run tells.
    pub fn remember(&self, front_end: Option<&FrontEnd>, digest: Digest, recipe: Recipe) {
        let entry = Entry {
            fingerprints: fingerprints(front_end, &recipe),
            recipe,
        };
        self.0.put(&name(digest), &entry);
    }

    pub fn recall(
        &self,
        front_end: Option<&FrontEnd>,
        digest: Digest,
        with_includes: bool,
    ) -> Result<Recipe, NoSource> {
        let entry: Entry = self.0.get(&name(digest)).ok_or(NoSource::Binary)?;
        if !with_includes && entry.recipe.may_read_files() {
            return Err(NoSource::Binary);
        }
        match fingerprints(front_end, &entry.recipe) {
            _ if front_end.is_none() => Err(NoSource::NoClang),
            _ if entry.fingerprints.contains(&None) => Err(NoSource::Binary),
            now if now != entry.fingerprints => Err(NoSource::ChangedInclude),
            _ => Ok(entry.recipe),
        }
    }
}
