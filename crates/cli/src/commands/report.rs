//! `clwhy report`: renders a saved report or a recording.

use crate::ledger;
use crate::output::{self, JsonOption};
use crate::policy::PolicyOptions;
use anyhow::Context;
use clwhy_channel::recording::Recording;
use clwhy_report::{Report, ReportError, Severity};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// A report that --json wrote, a recording of `clwhy layer`, or `-` for standard input
    file: PathBuf,
    /// Also show notes: findings that are harmless
    #[arg(long)]
    notes: bool,
    /// Exit status when the report has errors
    #[arg(long, value_name = "N", default_value_t = 0)]
    error_exitcode: u8,
    #[command(flatten)]
    json: JsonOption,
    #[command(flatten)]
    policy: PolicyOptions,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let cannot_read = || match args.file.to_str() {
        Some("-") => "cannot read standard input".to_owned(),
        _ => format!("cannot read {:?}", args.file),
    };
    let bytes = read(&args.file).with_context(cannot_read)?;
    let recording = Recording::read(&bytes)
        .transpose()
        .with_context(cannot_read)?;
    let is_saved = recording.is_none();
    let report = match recording {
        Some(recording) => ledger::replay(recording),
        None => Report::from_json(&bytes).with_context(cannot_read)?,
    };
    let (policy, delivery) = args.policy.load()?;
    let is_unchanged = is_saved && policy.is_empty();
    let report = policy.apply(report);
    let json = args.json.open()?;
    if !delivery.takes_stdout() {
        (args.json).print(&output::renderer().report(&report, args.notes));
    }
    if is_unchanged && json.is_wanted() {
        // From the text, not from `report`, so that fields of a later release survive.
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let whole: serde_json::Value = serde_json::from_slice(text).with_context(cannot_read)?;
        json.write(&whole)?;
    } else {
        json.write(&report)?;
    }
    delivery.finish(&report)?;
    Ok(ExitCode::from(match report.count(Severity::Error) {
        0 => 0,
        _ => args.error_exitcode,
    }))
}

/// Stops just past the size limit, so an endless stream is refused too.
fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let limit = Report::MAX_BYTES as u64;
    let input: Box<dyn Read> = if path == Path::new("-") {
        Box::new(io::stdin())
    } else {
        let file = File::open(path)?;
        anyhow::ensure!(file.metadata()?.len() <= limit, ReportError::TooLarge);
        Box::new(file)
    };
    let mut bytes = Vec::new();
    input.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
