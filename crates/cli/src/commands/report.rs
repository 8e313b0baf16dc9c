//! `clwhy report`: renders a saved report, a recording or a trace.

use crate::options::{JsonOption, PolicyOptions, PresentOptions, ensure_apart};
use anyhow::{Context, ensure};
use clwhy_channel::recording::Recording;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_report::{Report, ReportError, Severity};
use clwhy_supervisor::{output, triage};
use clwhy_sys::paths::quoted;
use clwhy_trace::file::{SIGNATURE, is_trace};
use clwhy_trace::{Overview, tables::Tables};
use serde_json::{Value, json};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// What --json or --trace wrote, a recording of `clwhy layer`, or `-` for standard input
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
    #[command(flatten)]
    present: PresentOptions,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let cannot_read = || match args.file.to_str() {
        Some("-") => "cannot read standard input".to_owned(),
        _ => format!("cannot read {}", quoted(&args.file)),
    };
    let (input, has_trace) = open(&args.file).with_context(cannot_read)?;
    let (policy, delivery) = args.policy.load()?;
    let uses_of_stdout = args.present.uses_of_stdout();
    let has_data_on_stdout = args.json.takes_stdout() || delivery.takes_stdout();
    ensure!(
        uses_of_stdout + usize::from(has_data_on_stdout) <= 1,
        "only one result can go to standard output; give the others a file"
    );
    if let Some(json) = args.json.path().filter(|_| has_trace) {
        ensure_apart(json, &[&args.file])?;
    }
    let taken = Vec::from_iter([&*args.file].into_iter().chain(args.json.path()));
    // From the text, not from the report, so that fields of a later release survive.
    let mut saved: Option<Value> = None;
    let (report, presentation) = if has_trace {
        let mut presentation = args.present.read(input, &taken, cannot_read)?;
        let (overview, tables) = presentation.trace.as_ref().context("no trace was read")?;
        let stored = overview.ending.as_ref().map(|it| it.1.clone());
        let cut = || vec![triage::finding_of_run(IncompleteCheck::CutTrace)];
        let mut report = stored.unwrap_or_else(|| Report::new(tables.calls(), cut()));
        // `clwhy profile` has stored its own, and checks inside kernels change all times.
        let is_wanted =
            report.profile.is_none() && report.kernel_checks.is_none() && tables.calls() > 0;
        if let Some(study) = presentation.study.take().filter(|_| is_wanted) {
            let (profile, advice) = study.conclude(overview.duration);
            report.profile = Some(profile);
            report.findings.extend(advice);
        }
        (report, presentation)
    } else {
        let wants_text = policy.is_empty() && args.json.path().is_some();
        let report;
        (report, saved) = read_findings(input, wants_text).with_context(cannot_read)?;
        (report, args.present.without_trace()?)
    };
    let report = policy.apply(report);
    let json = args.json.open()?;
    let trace = presentation.trace.as_ref();
    if uses_of_stdout == 0 && !delivery.takes_stdout() {
        let renderer = output::renderer();
        let head = trace.map_or_else(|| renderer.origin(&report), |it| it.1.text());
        (args.json).print(&(head + &renderer.report(&report, args.notes)));
    }
    if let Some(cut) = trace.and_then(|it| it.0.cut()) {
        output::say(&cut);
    }
    match (saved, trace) {
        (Some(whole), _) => json.write(&whole)?,
        (_, Some(trace)) => json.write(&with_tables(&report, trace))?,
        _ => json.write(&report)?,
    }
    args.present.write_page(&presentation, &report, &taken)?;
    delivery.finish(&report)?;
    Ok(ExitCode::from(match report.count(Severity::Error) {
        0 => 0,
        _ => args.error_exitcode,
    }))
}

/// The input, and whether it is a trace.
fn open(path: &Path) -> anyhow::Result<(impl Read + use<>, bool)> {
    let (mut input, length): (Box<dyn Read>, _) = if path == Path::new("-") {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path)?;
        let length = file.metadata()?.len();
        (Box::new(BufReader::new(file)), length)
    };
    let mut start = Vec::new();
    (input.by_ref().take(SIGNATURE.len() as u64)).read_to_end(&mut start)?;
    let has_trace = is_trace(&start);
    ensure!(
        has_trace || length <= Report::MAX_BYTES as u64,
        ReportError::TooLarge
    );
    Ok((io::Cursor::new(start).chain(input), has_trace))
}

/// Stops just past the size limit, so an endless stream is refused too.
fn read_findings(input: impl Read, wants_text: bool) -> anyhow::Result<(Report, Option<Value>)> {
    let mut bytes = Vec::new();
    (input.take(Report::MAX_BYTES as u64 + 1)).read_to_end(&mut bytes)?;
    if let Some(recording) = Recording::read(&bytes) {
        return Ok((triage::of_recording(recording?), None));
    }
    let report = Report::from_json(&bytes)?;
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    let whole = wants_text.then(|| serde_json::from_slice(text));
    Ok((report, whole.transpose()?))
}

fn with_tables(report: &Report, (overview, tables): &(Overview, Tables)) -> Value {
    let (mut whole, rows) = (json!(report), tables.rows());
    whole["trace"] = json!({
        "truncated": overview.ending.is_none(),
        "duration": overview.duration,
        "calls": rows.calls,
        "kernels": rows.kernels,
        "transfers": rows.transfers,
    });
    whole
}
