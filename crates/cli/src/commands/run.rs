//! `clwhy run`: runs a program and explains what goes wrong.

use crate::options::{
    ControlOptions, Delivery, JsonOutput, KernelCheckOptions, LiftOption, ProgramOptions,
    TraceOptions,
};
use clwhy_channel::{Injection, Settings};
use clwhy_report::Severity;
use clwhy_supervisor::tracing::Tracer;
use clwhy_supervisor::{output, run};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// Exit status when the program succeeded but errors were found; 0 keeps the program's
    #[arg(long, value_name = "N", default_value_t = 1)]
    error_exitcode: u8,
    /// Stop a debugger at each faulty call: clwhy run --break -- gdb --args PROGRAM
    #[arg(long = "break")]
    break_on_error: bool,
    /// Make the first call at this site fail, as `clwhy oom` does
    #[arg(long, value_name = "SITE")]
    fail: Option<String>,
    /// With --fail: make every later call of that function fail too
    #[arg(long, requires = "fail")]
    keep_failing: bool,
    #[arg(long, hide = true)]
    scribble: bool,
    #[arg(long, hide = true)]
    record_sites: Option<std::path::PathBuf>,
    /// Also show notes: findings that are harmless
    #[arg(long)]
    notes: bool,
    #[command(flatten)]
    lift: LiftOption,
    #[command(flatten)]
    program: ProgramOptions,
    #[command(flatten)]
    kernels: KernelCheckOptions,

    #[command(flatten)]
    launches: crate::options::LaunchOptions,
    #[command(flatten)]
    controls: ControlOptions,
    #[command(flatten)]
    trace: TraceOptions,
}

pub fn main(args: Args, probe: &run::ProbeLibrary) -> anyhow::Result<ExitCode> {
    let program = args.program;
    let (policy, delivery) = program.policy.load()?;
    let rehearsal = program.rehearsal.load()?;
    let mut controller = args.controls.load()?;
    let work = args.launches.load(args.kernels)?;
    controller.controls.captures = work.captures.is_some();
    let json = program.json.open()?;
    let injects = args.fail.is_some() || args.record_sites.is_some();
    let injection = injects.then_some(Injection {
        site: args.fail,
        persistent: args.keep_failing,
        scribbles: args.scribble,
        record: args.record_sites,
    });
    let (lifts, variables) = args
        .lift
        .load()?
        .map(|it| (it.devices, it.variables))
        .unzip();
    let settings = Settings {
        injection,
        rehearsal,
        lifts,
        controls: controller.controls.clone(),
        break_on_error: args.break_on_error,
        kernels: work.checks,
        choice: work.choice,
        trace: None,
    };
    let tracer = args.trace.open(&program.command, program.json.path())?;
    let run = run::RunOptions {
        probe,
        command: &program.command,
        variables: variables.unwrap_or_default(),
        settings,
        controller,
        chosen_kernels: work.kernels,
        captures: work.captures,
        profiler: None,
        replay: None,
        policy,
        show_notes: args.notes,
        saves_report: program.json.path().is_some(),
    };
    conduct(run, tracer, (json, delivery), args.error_exitcode)
}

/// Runs the program, delivers the results, and gives clwhy's exit status.
pub fn conduct(
    run: run::RunOptions,
    mut tracer: Tracer,
    (json, delivery): (JsonOutput, Delivery),
    error_exitcode: u8,
) -> anyhow::Result<ExitCode> {
    let command = run.command;
    let (report, status) = run::run(run, &mut tracer)?;
    let report = report.of_command(command);
    let recorded = tracer.finish(&report, status);
    json.write(&report)?;
    delivery.finish(&report)?;
    match recorded {
        Err(error) if status != 0 => output::say(&format!("{error:#}")),
        recorded => recorded?,
    }
    Ok(clwhy_sys::signals::pass_on_ending(match status {
        0 if report.count(Severity::Error) > 0 => error_exitcode.into(),
        status => status,
    }))
}
