//! `clwhy profile`: says where a program's time went, and what to change.

use crate::options::{JsonOption, PolicyOptions, Which, create_apart_from, timing};
use anyhow::ensure;
use clwhy_supervisor::profiling::Profiler;
use clwhy_supervisor::run;
use clwhy_supervisor::tracing::{TraceFile, Tracer};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    /// Keep the trace in FILE, for `clwhy report` and its page
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// After the run, spend at most this long on trying changes on the device
    #[arg(long, value_name = "SECONDS", default_value_t = 120)]
    trial_time: u32,
    /// Which commands get device times [default: sampled on NVIDIA, where timing is slow; else all]
    #[arg(long, value_name = "WHICH")]
    time_commands: Option<Which>,
    /// Exit status when the program succeeded but errors were found; 0 keeps the program's
    #[arg(long, value_name = "N", default_value_t = 1)]
    error_exitcode: u8,
    /// Also show notes: findings that are harmless
    #[arg(long)]
    notes: bool,
    #[command(flatten)]
    json: JsonOption,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
    #[command(flatten)]
    policy: PolicyOptions,
}

pub fn main(args: Args, probe: &run::ProbeLibrary) -> anyhow::Result<ExitCode> {
    let (policy, delivery) = args.policy.load()?;
    let json = args.json.open()?;
    let is_plain =
        |it: &PathBuf| it != Path::new("-") && (it.is_file() || !it.exists() || it.is_dir());
    ensure!(
        args.trace.as_ref().is_none_or(is_plain),
        "--trace needs a plain file here, since the profile is read from it"
    );
    let profiler = Profiler::new(
        args.trace.as_deref(),
        Duration::from_secs(args.trial_time.into()),
    )?;
    let taken = Vec::from_iter(args.command.iter().map(Path::new).chain(args.json.path()));
    let trace = TraceFile::new(
        profiler.trace(),
        create_apart_from(profiler.trace(), &taken)?,
    );
    let tracer = Tracer::new(timing(args.time_commands), Some(trace), None);
    let run = run::RunOptions {
        probe,
        command: &args.command,
        variables: Vec::new(),
        settings: Default::default(),
        controller: Default::default(),
        chosen_kernels: Default::default(),
        captures: None,
        profiler: Some(profiler),
        replay: None,
        policy,
        show_notes: args.notes,
        saves_report: args.json.path().is_some(),
    };
    super::run::conduct(run, tracer, (json, delivery), args.error_exitcode)
}
