//! Edited sources. A file's name holds the digest of the source that it stands for.

use anyhow::{Context, bail, ensure};
use clwhy_device::kernel_file::read_source;
use clwhy_model::list;
use clwhy_sys::paths::quoted;
use itertools::Itertools;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hasher;
use std::path::{Path, PathBuf};

const DIGITS: usize = 12;

/// Users keep these names, so it must never change.
pub fn digest(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())[..DIGITS].into()
}

fn digest_in(path: &Path) -> Option<String> {
    let name = path.file_stem()?.to_string_lossy();
    let mut words = name.split(|it: char| !it.is_ascii_alphanumeric());
    let is_digest = |it: &&str| it.len() == DIGITS && it.bytes().all(|it| it.is_ascii_hexdigit());
    words.rfind(is_digest).map(str::to_ascii_lowercase)
}

struct Edit {
    path: PathBuf,
    text: String,
}

pub struct Substitutes {
    place: PathBuf,
    edits: BTreeMap<String, Edit>,
    nameless: Vec<PathBuf>,
    used: BTreeSet<String>,
}

fn sources_in(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries: Vec<_> = std::fs::read_dir(folder)?.try_collect()?;
    let is_source = |it: &Path| {
        it.extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("cl"))
    };
    let paths = entries.iter().map(|it| it.path()).sorted();
    Ok(paths.filter(|it| it.is_file() && is_source(it)).collect())
}

impl Substitutes {
    pub fn read(place: PathBuf) -> anyhow::Result<Self> {
        let is_file = place.is_file();
        let paths = match is_file {
            true => vec![place.clone()],
            false => sources_in(&place).with_context(|| format!("cannot read {place:?}"))?,
        };
        let (mut edits, mut nameless) = (BTreeMap::<_, Edit>::new(), Vec::new());
        for path in paths {
            let Some(original) = digest_in(&path) else {
                ensure!(
                    !is_file,
                    "the name of {path:?} does not say which source it replaces: keep the {DIGITS} digits that --dump-programs gave it"
                );
                nameless.push(path);
                continue;
            };
            let cannot_read = || format!("cannot read {}", quoted(&path));
            if digest(&std::fs::read(&path).with_context(cannot_read)?) == original {
                continue;
            }
            if let Some(other) = edits.get(&original) {
                bail!(
                    "{:?} and {path:?} are edits of the same source: move one away, or name the file",
                    other.path
                );
            }
            let read = || read_source(std::fs::File::open(&path)?);
            let text = read().with_context(cannot_read)?;
            edits.insert(original, Edit { path, text });
        }
        Ok(Self {
            place,
            edits,
            nameless,
            used: BTreeSet::new(),
        })
    }

    pub fn take(&mut self, digest: &str) -> Option<Vec<u8>> {
        let edit = self.edits.get(digest)?;
        self.used.insert(digest.into());
        Some(edit.text.clone().into())
    }

    pub fn summary(&self) -> Vec<String> {
        let edits = self.edits.iter().map(|(digest, edit)| {
            let path = edit.path.display();
            match self.used.contains(digest) {
                true => format!("substituted {path}"),
                false => {
                    format!("{path} was not substituted: the program never passed its original")
                }
            }
        });
        let none = self.edits.is_empty().then(|| {
            let place = self.place.display();
            format!("nothing was substituted: {place} holds no edit of a dumped source")
        });
        let nameless = (!self.nameless.is_empty()).then(|| {
            let names = list(self.nameless.iter().take(3).map(|it| it.display()), "and");
            format!(
                "passed over .cl files without the digits of a dump in their names, such as {names}"
            )
        });
        edits.chain(none).chain(nameless).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_is_the_head_of_fnv_1a() {
        assert_eq!(digest(b"foobar"), "85944171f739");
    }

    #[test]
    fn a_file_may_be_renamed_around_its_digest() {
        for name in ["scale-85944171f739.cl", "my 85944171F739 (copy).CL"] {
            assert_eq!(digest_in(name.as_ref()).unwrap(), "85944171f739");
        }
        assert_eq!(digest_in("85944171f739/scale.cl".as_ref()), None);
    }
}
