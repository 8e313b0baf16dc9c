//! A folder that dumps go to, and the names of its files.

use anyhow::Context;
use clwhy_model::counted;
use clwhy_sys::paths::quoted;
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

impl Folder {
    pub fn create(path: PathBuf) -> anyhow::Result<Self> {
        let prepare = || {
            std::fs::create_dir_all(&path)?;
            tempfile::tempfile_in(&path)?;
            std::path::absolute(&path)
        };
        Ok(Self {
            name: path.display().to_string(),
            path: prepare()
                .with_context(|| format!("cannot write to the folder {}", quoted(path)))?,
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
