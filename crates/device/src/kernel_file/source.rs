//! A kernel's file, with the options to build it with.

use anyhow::{Context, ensure};
use clwhy_launch::language;
use clwhy_launch::program::{CompileTarget, Translation};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const MOST_BYTES: u64 = 64 << 20;

pub struct BuildFlags<'a> {
    /// Each is `NAME` or `NAME=VALUE`.
    pub macros: &'a [String],
    pub folders: &'a [PathBuf],
    pub options: &'a [String],
}

pub struct KernelFile {
    pub name: String,
    pub text: String,
    pub options: String,
    _links: Vec<TempDir>,
}

/// Drivers split their options at blanks outside double quotes.
fn quoted(value: &str) -> String {
    match value.contains(char::is_whitespace) && !value.starts_with('"') {
        true => format!("\"{value}\""),
        false => value.into(),
    }
}

/// PoCL finds no folder with a blank in its name, quoted or not, so it is given a link to it.
fn include_option(folder: &Path, links: &mut Vec<TempDir>) -> io::Result<String> {
    let is_plain = |name: &&str| !name.contains(|c: char| c.is_whitespace() || "\"'\\".contains(c));
    if let Some(name) = folder.to_str().filter(is_plain) {
        return Ok(format!("-I {name}"));
    }
    let scratch = tempfile::Builder::new().prefix("clwhy-").tempdir()?;
    let spare = scratch.path().join("include");
    let link = clwhy_sys::paths::plain_alias(&std::path::absolute(folder)?, spare)?;
    links.push(scratch);
    Ok(format!("-I {}", quoted(&link.to_string_lossy())))
}

pub fn read_source(file: impl Read) -> anyhow::Result<String> {
    let mut bytes = Vec::new();
    file.take(MOST_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() as u64 <= MOST_BYTES,
        "it is larger than {MOST_BYTES} bytes, the limit for a kernel's source"
    );
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let text = text.trim_end_matches(['\0', '\x1a']);
    ensure!(
        !text.contains('\0'),
        "it has zero bytes, so it is a binary or UTF-16 without a byte order mark; give OpenCL C source in UTF-8"
    );
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

impl KernelFile {
    pub fn new(
        path: &Path,
        name: String,
        text: String,
        build: &BuildFlags,
    ) -> anyhow::Result<Self> {
        let macros = build.macros.iter().map(|it| match it.split_once('=') {
            Some((name, value)) => format!("-D{name}={}", quoted(value)),
            None => format!("-D{}", quoted(it)),
        });
        let beside = path.parent().filter(|it| *it != Path::new(""));
        let beside = beside.unwrap_or(Path::new("."));
        let mut links = Vec::new();
        let mut include = |folder: &Path| {
            let option = include_option(folder, &mut links);
            option.with_context(|| format!("cannot make a link to {folder:?}"))
        };
        let mut options: Vec<_> = macros.collect();
        for folder in build.folders {
            options.push(include(folder)?);
        }
        options.extend(build.options.iter().cloned());
        let names_language = build.options.iter().any(|it| it.contains(language::OPTION));
        if path.extension().is_some_and(|it| it == "clcpp") && !names_language {
            options.push(format!("{}CLC++", language::OPTION));
        }
        if text.contains("include") {
            options.push(include(beside)?);
        }
        Ok(Self {
            name,
            text,
            options: options.join(" "),
            _links: links,
        })
    }

    pub fn translation(&self, target: CompileTarget) -> Translation {
        let folder = std::env::current_dir().unwrap_or_default();
        Translation {
            source: self.text.clone().into(),
            options: self.options.clone().into(),
            folder: folder.into_os_string().into_encoded_bytes(),
            target,
            ..Translation::default()
        }
    }
}
