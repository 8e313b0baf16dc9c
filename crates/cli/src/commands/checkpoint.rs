//! `clwhy checkpoint`: lets a test runner under `clwhy run` tie findings to its tests.

use crate::options::JsonOption;
use anyhow::{Context, bail};
use clwhy_channel::{CHANNEL_VARIABLE, Checkpoint, Client, Message, ProcessId, Reply};
use clwhy_report::{Report, Severity};
use clwhy_supervisor::{output, policy};
use std::process::ExitCode;
use std::time::Duration;

/// The answer may wait for clang.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Args {
    /// These findings were meant to arise: hide them here, and in the run's result
    #[arg(long, value_name = "RULE")]
    expect: Vec<String>,
    /// The test has failed, so a creation, build or query that failed in it is an error
    #[arg(long)]
    failed: bool,
    /// Have the run print these findings, and from now on leave all others to their checkpoints
    #[arg(long)]
    hold: bool,
    #[command(flatten)]
    json: JsonOption,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let rules = args.expect.iter().map(|it| policy::rule_named(it));
    let expected = rules.collect::<anyhow::Result<_>>()?;
    let json = args.json.open()?;
    let path = std::env::var_os(CHANNEL_VARIABLE)
        .context("there is no run to ask: start the test runner with `clwhy run --`")?;
    let (path, process) = (path.into(), ProcessId::default());
    let client = Client { path, process };
    let checkpoint = Checkpoint {
        expected,
        failed: args.failed,
        hold: args.hold,
    };
    let reply = client.ask(&Message::Checkpoint(checkpoint), PATIENCE);
    let (Reply::Findings(stored), _) = reply.context("the run does not answer")? else {
        bail!("the run has answered another question");
    };
    let report = Report::from_json(&stored)?;
    let renderer = output::renderer();
    for finding in report.alarms() {
        args.json.print(&renderer.finding(finding));
    }
    json.write(&report)?;
    Ok(ExitCode::from(u8::from(report.count(Severity::Error) > 0)))
}
