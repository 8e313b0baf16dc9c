//! `clwhy kernel`: builds a kernel file and shows its faults and memory needs.

use crate::choice::{choose, find, read_dump};
use crate::input;
use crate::options::{JsonOption, PolicyOptions};
use anyhow::{Context, ensure};
use clwhy_device::driver::Conditions;
use clwhy_device::kernel_file::{BuildFlags, DeviceFigures, FileOnDevice, KernelFile, read_source};
use clwhy_model::counted;
use clwhy_report::plain;
use clwhy_report::{Report, Severity};
use clwhy_supervisor::output::renderer;
use clwhy_supervisor::output::say;
use itertools::Itertools;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// OpenCL C source; `-` is standard input
    file: PathBuf,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    macros: Vec<String>,
    /// Look for included files in FOLDER, and then in that of FILE
    #[arg(short = 'I', value_name = "FOLDER")]
    folders: Vec<PathBuf>,
    /// Build options, as the program passes them to clBuildProgram
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    options: Vec<String>,
    /// Judge it for the devices in a profile or a dump, in place of this machine's
    #[arg(long, value_name = "FILE")]
    as_device: Option<PathBuf>,
    /// Take only the device with this number in `clwhy devices`
    #[arg(long, alias = "as-device-number", value_name = "N")]
    device: Option<usize>,
    /// Print only the findings, each as FILE:LINE:COLUMN: LEVEL: MESSAGE [RULE], for an editor
    #[arg(long)]
    short: bool,

    /// How long a driver, or clang, may take over one step
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u64).range(1..=86400))]
    time_limit: u64,
    #[command(flatten)]
    json: JsonOption,
    #[command(flatten)]
    policy: PolicyOptions,
}

#[derive(serde::Serialize)]
struct ReportWithFigures<'a> {
    #[serde(flatten)]
    report: &'a Report,
    devices: &'a [DeviceFigures],
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let file = open(&args)?;
    let (policy, delivery) = args.policy.load()?;
    let json = args.json.open()?;
    let (mut devices, name) = (examine(&args, &file)?, &file.name);
    ensure!(
        !devices.is_empty(),
        "there is no device to judge {name} for; --as-device takes one from a dump"
    );
    let mut findings = Vec::new();
    // What is wrong with the source is the same for each device.
    for finding in devices.iter_mut().flat_map(|it| it.findings.drain(..)) {
        findings.extend((!findings.contains(&finding)).then_some(finding));
    }
    if let Some(reason) = devices.iter().find_map(|it| it.unread.as_ref()) {
        say(&plain(&format!(
            "not all faults in the source were looked for: {reason}"
        )));
    }
    let kernels = devices.iter().map(|it| it.kernels.len()).max().unwrap_or(0);
    ensure!(
        kernels > 0 || !findings.is_empty(),
        "{name} defines no kernel with these options"
    );

    let report = policy.apply(Report::new(0, findings));
    if args.short && !delivery.takes_stdout() {
        args.json.print(&String::from_iter(
            // Each device's compiler has words of its own for one error.
            report
                .alarms()
                .unique_by(|it| {
                    (
                        &it.rule,
                        it.stack.first().map(|it| (&it.file, it.line, it.column)),
                        (it.rule != "build-failed").then_some(&it.message),
                    )
                })
                .map(|it| renderer().one_line(it)),
        ));
    } else if !delivery.takes_stdout() {
        let tables: String = devices.iter().map(DeviceFigures::render).collect();
        args.json
            .print(&(tables + &verdict(&report, kernels, devices.len())));
    }
    json.write(&ReportWithFigures {
        report: &report,
        devices: &devices,
    })?;
    delivery.finish(&report)?;
    Ok(ExitCode::from(u8::from(report.count(Severity::Error) > 0)))
}

fn open(args: &Args) -> anyhow::Result<KernelFile> {
    let name = input::name(&args.file);
    let read = || read_source(input::open(&args.file)?);
    let text = read().with_context(|| format!("cannot read {name}"))?;
    let build = BuildFlags {
        macros: &args.macros,
        folders: &args.folders,
        options: &args.options,
    };
    KernelFile::new(&args.file, name, text, &build)
}

fn examine(args: &Args, file: &KernelFile) -> anyhow::Result<Vec<DeviceFigures>> {
    let conditions = Conditions::within(Duration::from_secs(args.time_limit));
    let front_end =
        clwhy_supervisor::front_end::cached().map(|it| it.with_time_limit(conditions.time_limit));
    let front_end = front_end.as_ref();
    match &args.as_device {
        Some(dump) => choose(read_dump(dump)?.devices, args.device)?
            .iter()
            .map(|(number, it)| FileOnDevice::new(file, it, front_end).described(*number))
            .collect(),
        None => choose(find(&conditions)?, args.device)?
            .iter()
            .map(|(number, it)| {
                FileOnDevice::local(file, it, front_end, &conditions).built(
                    *number,
                    it,
                    &conditions,
                )
            })
            .collect(),
    }
}

/// The errors and warnings, and the totals. What a note says is in the tables.
fn verdict(report: &Report, kernels: usize, devices: usize) -> String {
    let renderer = renderer();
    // The excerpts show the line that the stack leads to.
    let shown = report.alarms().cloned().map(|mut finding| {
        finding.stack.clear();
        renderer.finding(&finding)
    });
    let (kernels, devices) = (
        counted(kernels as u64, "kernel"),
        counted(devices as u64, "device"),
    );
    let mut totals = format!("clwhy: {kernels} on {devices}, ");
    totals += &match report.count(Severity::Error) {
        0 => "no errors".into(),
        errors => counted(errors as u64, "error"),
    };
    if let warnings @ 1.. = report.count(Severity::Warning) {
        totals += &format!(", {}", counted(warnings as u64, "warning"));
    }
    if let hidden @ 1.. = report.suppressed.len() {
        totals += &format!(", {hidden} suppressed");
    }
    shown.collect::<String>() + &totals + "\n"
}
