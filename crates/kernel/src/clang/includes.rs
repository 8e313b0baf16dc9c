//! Finds the files that a source may include, without running clang.
//!
//! Every `#include` is followed into every folder, whatever the conditionals say. So the files are
//! all those that clang would read, and perhaps some more.

use crate::syntax::lexer::Lexer;
use crate::syntax::options::Options;
use clwhy_launch::program::Translation;
use clwhy_sys::paths;
use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

const MOST_FILES: usize = 4096;
const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Includes {
    pub files: Vec<PathBuf>,
    /// Of their paths and their contents.
    pub digest: u64,
    /// When the latest was changed. None if there are none.
    pub newest: Option<SystemTime>,
}

/// None if only clang can tell, as where a macro gives a file's name.
pub fn includes(units: &[Translation]) -> Option<Includes> {
    let (mut hasher, mut newest, mut files) = (DefaultHasher::new(), None, Vec::new());
    for unit in units.iter().filter(|it| it.may_read_files()) {
        let home = Path::new("/").join(paths::from_bytes(&unit.folder));
        let mut folders = vec![home.clone()];
        for options in [&unit.options, &unit.outside_options] {
            let named = Options::parse(options).ok()?.include_folders;
            folders.extend(named.iter().map(|it| home.join(it)));
        }
        let embedded = unit.headers.iter().map(|(_, text)| text);
        let mut pending: Vec<PathBuf> = Vec::new();
        for text in embedded.chain([&unit.source]) {
            pending.extend(candidates(text, &folders)?);
        }
        let (mut seen, mut bytes) = (HashSet::new(), 0);
        while let Some(path) = pending.pop() {
            let Some(file) = fs::metadata(&path).ok().filter(|it| it.is_file()) else {
                continue;
            };
            let own_folder = path.parent()?.to_owned();
            if !seen.insert((
                own_folder.canonicalize().ok()?,
                path.file_name()?.to_owned(),
            )) {
                continue;
            }
            bytes += file.len();
            let is_small = seen.len() <= MOST_FILES && bytes <= MOST_BYTES;
            let text = is_small.then(|| fs::read(&path))?.ok()?;
            (&path, &text).hash(&mut hasher);
            newest = newest.max(Some(file.modified().ok()?));
            pending.extend(candidates(&text, &[&folders[..], &[own_folder]].concat())?);
            files.push(path);
        }
    }
    let digest = hasher.finish();
    Some(Includes {
        files,
        digest,
        newest,
    })
}

fn candidates(text: &[u8], folders: &[PathBuf]) -> Option<Vec<PathBuf>> {
    let text = String::from_utf8_lossy(text);
    let names = included_names(&text)?.into_iter();
    Some(
        names
            .flat_map(|name| folders.iter().map(move |it| it.join(name)))
            .collect(),
    )
}

fn included_names(text: &str) -> Option<Vec<&str>> {
    let (mut names, mut previous) = (Vec::new(), "");
    for token in Lexer::new(text) {
        match token.text {
            "include" | "include_next" | "import" if matches!(previous, "#" | ":" | "%:" | "=") => {
                let rest = text[token.end()..].lines().next()?.trim_start();
                let closing = if rest.starts_with('<') { '>' } else { '"' };
                let (name, _) = rest.strip_prefix(['<', '"'])?.split_once(closing)?;
                names.push(
                    Some(name).filter(|it| !it.contains(['\\', char::REPLACEMENT_CHARACTER]))?,
                );
            }
            word if word.starts_with("__has_include") => return None,
            _ => {}
        }
        previous = token.text;
    }
    Some(names)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unit(source: &str, folder: &Path) -> [Translation; 1] {
        [Translation {
            source: source.into(),
            options: b"-I lib".into(),
            folder: folder.as_os_str().as_encoded_bytes().into(),
            ..Translation::default()
        }]
    }

    #[test]
    fn the_digest_changes_with_any_file_that_may_be_read_and_with_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        let source = unit("#if 0\n # include <deep/a.h> // b.h\n#endif", folder.path());
        let mut digests = HashSet::from([includes(&source).unwrap().digest]);
        for (name, text, matters) in [
            (
                "lib/deep/a.h",
                "#include \"b.h\"\n#include \"../deep/a.h\"",
                true,
            ),
            ("lib/deep/b.h", "one", true),
            ("lib/deep/b.h", "two", true),
            ("lib/deep/c.h", "unused", false),
            ("deep/a.h", "", true),
        ] {
            write(name, text);
            assert_eq!(
                digests.insert(includes(&source).unwrap().digest),
                matters,
                "{name}"
            );
        }
    }

    #[test]
    fn a_name_that_takes_a_preprocessor_is_not_guessed_at() {
        for source in [
            "#include NAME",
            "#if __has_include(\"a.h\")\n#endif",
            "#include \"a\\\n.h\"",
        ] {
            assert_eq!(includes(&unit(source, Path::new("/"))), None, "{source}");
        }
    }
}
