//! `--json`: the result for programs.

use anyhow::Context;
use clwhy_supervisor::output::cannot_write;
use serde::Serialize;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct JsonOption {
    /// Also write the result as JSON to FILE, or to standard output for `-`
    #[arg(long, value_name = "FILE", global = true)]
    json: Option<PathBuf>,
}

impl JsonOption {
    /// Opens the destination, so that a bad path is found before any long work. The file keeps
    /// its contents until there is a result to replace them.
    pub fn open(&self) -> anyhow::Result<JsonOutput> {
        JsonOutput::open(self.json.as_deref())
    }

    /// Prints a command's styled result on standard output, unless the JSON goes there.
    pub fn print(&self, styled: &str) {
        if !self.takes_stdout() {
            let _ = anstream::stdout().write_all(styled.as_bytes());
        }
    }

    pub fn path(&self) -> Option<&Path> {
        self.json.as_deref()
    }

    pub fn takes_stdout(&self) -> bool {
        self.json.as_deref() == Some(Path::new("-"))
    }
}

pub enum JsonOutput {
    Unwanted,
    Stdout,
    File(File, PathBuf),
}

impl JsonOutput {
    pub fn open(path: Option<&Path>) -> anyhow::Result<Self> {
        Ok(match path {
            None => Self::Unwanted,
            Some(path) if path == Path::new("-") => Self::Stdout,
            Some(path) => {
                let file = File::options().create(true).append(true).open(path);
                Self::File(file.with_context(|| cannot_write(path))?, path.to_owned())
            }
        })
    }

    pub fn is_wanted(&self) -> bool {
        !matches!(self, Self::Unwanted)
    }

    pub fn write(self, result: &impl Serialize) -> anyhow::Result<()> {
        let json = || serde_json::to_string_pretty(result).map(|text| text + "\n");
        match self {
            Self::Unwanted => Ok(()),
            Self::Stdout => io::stdout()
                .write_all(json()?.as_bytes())
                .context("cannot write the JSON to standard output"),
            Self::File(file, path) => replace(file, &json()?).with_context(|| cannot_write(&path)),
        }
    }
}

fn replace(mut file: File, contents: &str) -> io::Result<()> {
    if file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    file.write_all(contents.as_bytes())
}
