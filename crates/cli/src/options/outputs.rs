//! Creates the files that options name, and no file that the user would miss.

use anyhow::{Context, ensure};
use clwhy_supervisor::output::cannot_write;
use clwhy_sys::paths::is_same_file;
use std::fs::File;
use std::io;
use std::path::Path;

/// Refuses to write to a file that has another part to play.
pub fn ensure_apart(path: &Path, others: &[&Path]) -> anyhow::Result<()> {
    ensure!(
        !others.iter().any(|other| is_same_file(path, other)),
        "{}: the command names that file for something else too",
        cannot_write(path)
    );
    Ok(())
}

/// Nor does it empty a program.
pub fn create_apart_from(path: &Path, others: &[&Path]) -> anyhow::Result<File> {
    ensure_apart(path, others)?;
    let is_program = || {
        let mut start = [0; 4];
        let read = File::open(path).and_then(|mut it| io::Read::read_exact(&mut it, &mut start));
        read.is_ok() && (start == *b"\x7fELF" || start.starts_with(b"#!"))
    };
    ensure!(
        !(path.is_file() && is_program()),
        "{}: it is a program; give the option a file name of its own",
        cannot_write(path)
    );
    File::create(path).with_context(|| cannot_write(path))
}
