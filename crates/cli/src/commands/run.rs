//! `clwhy run`: runs a program and explains what goes wrong.

use crate::output::JsonOption;
use crate::policy::PolicyOptions;
use crate::rehearsal::RehearsalOptions;
use crate::run;
use clwhy_channel::Settings;
use clwhy_report::Severity;
use std::ffi::OsString;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Args {
    /// Exit status when the program succeeded but errors were found; 0 keeps the program's
    #[arg(long, value_name = "N", default_value_t = 1)]
    error_exitcode: u8,
    /// Stop a debugger at each faulty call: clwhy run --break -- gdb --args PROGRAM
    #[arg(long = "break")]
    break_on_error: bool,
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
    #[command(flatten)]
    rehearsal: RehearsalOptions,
}

pub fn main(args: Args) -> anyhow::Result<ExitCode> {
    let (policy, delivery) = args.policy.load()?;
    let rehearsal = args.rehearsal.load()?;
    let json = args.json.open()?;
    let settings = Settings {
        rehearsal,
        break_on_error: args.break_on_error,
    };
    let (report, status) = run::run(&args.command, settings, args.notes, policy)?;
    json.write(&report)?;
    delivery.finish(&report)?;
    Ok(ExitCode::from(match status {
        0 if report.count(Severity::Error) > 0 => args.error_exitcode,
        status => status,
    }))
}
