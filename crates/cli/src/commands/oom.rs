//! `clwhy oom`: fails each call site in turn, and reports how the program copes.

use crate::options::ProgramOptions;
use clwhy_report::Severity;
use clwhy_supervisor::output;
use clwhy_supervisor::sweep::{self, Interrupted, NotStarted, SweepOptions, SweptProgram};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// More copies of a program at once may use up a GPU's memory for real.
const MOST_JOBS: usize = 4;
const INTERRUPTED: u8 = 130;

#[derive(clap::Args)]
pub struct Args {
    /// How many runs at once; use 1 if they write the same files [default: the cores, up to 4]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// How long a run may take before it counts as hung [default: from a run without failures]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86400))]
    time_limit: Option<u64>,
    /// Also fail retains and releases
    #[arg(long)]
    releases: bool,
    /// Give each run this file as its standard input [default: none]
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Also show notes, and the outcome of every site
    #[arg(long)]
    notes: bool,
    #[command(flatten)]
    program: ProgramOptions,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let (policy, delivery) = args.program.policy.load()?;
    args.program.rehearsal.load()?;
    let json = args.program.json.open()?;
    let program = SweptProgram {
        command: args.program.command,
        options: args.program.rehearsal.arguments(),
        input: args.input,
        interrupted: Default::default(),
    };
    clwhy_sys::signals::set_on_interrupt(&program.interrupted)?;
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let options = SweepOptions {
        jobs: args.jobs.map_or(cores.min(MOST_JOBS), NonZero::get),
        time_limit: args.time_limit.map(Duration::from_secs),
        references: args.releases,
    };
    let report = match sweep::sweep(&program, &options) {
        Ok(report) => policy.apply(report.of_command(&program.command)),
        Err(error) if error.is::<Interrupted>() => return Ok(INTERRUPTED.into()),
        Err(error) => {
            let NotStarted(status, message) = error.downcast()?;
            output::to_stderr(&message);
            return Ok(status.into());
        }
    };
    output::to_stderr(&output::renderer().report(&report, args.notes));
    json.write(&report)?;
    delivery.finish(&report)?;
    Ok(ExitCode::from(match program.interrupted.load(Relaxed) {
        true => INTERRUPTED,
        false => u8::from(report.count(Severity::Error) > 0),
    }))
}
