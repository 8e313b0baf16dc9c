//! A folder that dumps go to, and the names of its files.

use anyhow::Context;
use clwhy_model::counted;
use itertools::Itertools;
use std::fmt::Display;
use std::path::{Path, PathBuf};

pub struct Folder {
    /// As the user typed it.
    pub name: String,
    /// The program may change its working folder.
    path: PathBuf,
    failures: u64,
    first_failure: Option<String>,
}

/// Text of the program's or the driver's, as one part of a file's name.
pub fn name_part(text: &str) -> String {
    const LONGEST: usize = 64;
    let is_plain = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let mut words = text.split(|it| !is_plain(it)).filter(|it| !it.is_empty());
    let (part, hash) = (words.join("-"), crc32fast::hash(text.as_bytes()));
    match part.len() {
        0..=LONGEST => part,
        _ => format!("{}-{hash:08x}", &part[..LONGEST]),
    }
}

impl Folder {
    pub fn create(path: PathBuf) -> anyhow::Result<Self> {
        let prepare = || {
            std::fs::create_dir_all(&path)?;
            tempfile::tempfile_in(&path)?;
            std::path::absolute(&path)
        };
        Ok(Self {
            name: path.display().to_string(),
            path: prepare().with_context(|| format!("cannot write to the folder {path:?}"))?,
            failures: 0,
            first_failure: None,
        })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    pub fn write(&mut self, name: &str, bytes: &[u8]) {
        let path = self.file(name);
        if let Err(error) = std::fs::write(&path, bytes) {
            self.discard(&path, error);
        }
    }

    /// Half a file would pass for a whole one.
    pub fn discard(&mut self, path: &Path, reason: impl Display) {
        if path.parent() == Some(&self.path) {
            let _ = std::fs::remove_file(path);
        }
        self.failures += 1;
        (self.first_failure).get_or_insert_with(|| format!("{}: {reason}", path.display()));
    }

    pub fn has_failed(&self) -> bool {
        self.failures > 0
    }

    pub fn complaint(&self) -> Option<String> {
        let (files, first) = (counted(self.failures, "file"), self.first_failure.as_ref()?);
        Some(format!("could not write {files}; the first is {first}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_part_stays_in_its_folder_and_is_short() {
        assert_eq!(name_part("../NVIDIA H100 (80GB)\n"), "NVIDIA-H100-80GB");
        let [one, other] = ["a", "b"].map(|end| name_part(&("k".repeat(300) + end)));
        assert!(one != other && one.len() < 80);
    }
}
