//! `clwhy doctor`: finds out why OpenCL does not start.

use crate::options::PolicyOptions;
use anyhow::Context;
use clwhy_doctor::{Examination, render};
use clwhy_report::{Report, Severity};
use clwhy_sys::circumstances::Circumstances;
use clwhy_sys::paths::quoted;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// Write a report for a forum or a vendor's support, with no user or host name
    #[arg(long)]
    markdown: bool,
    /// Examine this loader, such as one that a program brings along, not the system's
    #[arg(long, value_name = "FILE")]
    loader: Option<PathBuf>,
    /// How long a driver may take over one step before it counts as hung
    #[arg(long, value_name = "SECONDS", default_value_t = 20, value_parser = clap::value_parser!(u64).range(1..=86400))]
    time_limit: u64,
    #[command(flatten)]
    json: crate::options::JsonOption,
    #[command(flatten)]
    policy: PolicyOptions,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let loader = args.loader.map(|path| {
        path.metadata()
            .and_then(|_| std::path::absolute(&path))
            .with_context(|| format!("cannot open the loader {}", quoted(path)))
    });
    let circumstances = Circumstances {
        loader: loader.transpose()?,
        ..Circumstances::default()
    };
    let (policy, delivery) = args.policy.load()?;
    let json = args.json.open()?;
    let examination = Examination::make(&circumstances, Duration::from_secs(args.time_limit))
        .context("cannot start a process to try the drivers in")?;
    let report = policy.apply(Report::new(0, clwhy_doctor::judge(&examination)));
    let text = if args.markdown {
        render::markdown(&examination, &report)
    } else {
        let renderer = clwhy_supervisor::output::renderer();
        let findings = String::from_iter(report.findings.iter().map(|it| renderer.finding(it)));
        render::chain(&examination) + &findings + &render::verdict(&examination, &report)
    };
    if !delivery.takes_stdout() {
        args.json.print(&text);
    }
    json.write(&report)?;
    delivery.finish(&report)?;
    Ok(ExitCode::from(u8::from(report.count(Severity::Error) > 0)))
}
