//! The `clwhy` command.

mod choice;
mod commands;
mod explain;
mod input;
mod options;

use clap::{CommandFactory, Parser, Subcommand};
use clwhy_supervisor::run::ProbeLibrary;
use clwhy_supervisor::{OWN_FAILURE, output};
use std::process::ExitCode;

static PROBE: ProbeLibrary = ProbeLibrary {
    library: include_bytes!(env!("CLWHY_PROBE")),
    hash: env!("CLWHY_PROBE_HASH"),
};

/// Runs an OpenCL program and says why its calls fail.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a program and explain what goes wrong
    Run(Box<commands::run::Args>),
    /// Say where a program's time went, and what to change
    Profile(Box<commands::profile::Args>),
    /// Run a captured launch again, and compare its outputs
    Replay(Box<commands::replay::Args>),
    /// Build a kernel file, and show its faults and memory needs
    Kernel(commands::kernel::Args),
    /// Fail each call site in turn, and report how the program copes
    Oom(commands::oom::Args),
    /// Find out why OpenCL does not start
    Doctor(commands::doctor::Args),
    /// Show, save or compare device facts
    Devices(commands::devices::Args),
    /// Explain a rule, an error name or an error number
    Explain(commands::explain::Args),
    /// Render a saved report, a recording or a trace
    Report(commands::report::Args),
    /// Write the probe out as an OpenCL layer, for programs that clwhy cannot start
    Layer(commands::layer::Args),
    /// Within a run, show what was found since the last checkpoint; for test runners
    Checkpoint(commands::checkpoint::Args),
    /// Write the man pages and the shell completions
    Manual(commands::manual::Args),
    #[command(name = clwhy_device::driver::SUBCOMMAND, hide = true)]
    DriverJob { kind: String },
    #[command(name = commands::replay::HOST_SUBCOMMAND, hide = true)]
    ReplayHost { errand: std::path::PathBuf },
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { OWN_FAILURE } else { 0 });
        }
    };
    let outcome = match cli.command {
        Command::Run(args) => commands::run::main(*args, &PROBE),
        Command::Profile(args) => commands::profile::main(*args, &PROBE),
        Command::Replay(args) => commands::replay::main(*args, &PROBE),
        Command::ReplayHost { errand } => commands::replay::host(&errand),
        Command::Kernel(args) => commands::kernel::main(args),
        Command::Oom(args) => commands::oom::main(args),
        Command::Doctor(args) => commands::doctor::main(args),
        Command::Devices(args) => commands::devices::main(args),
        Command::Explain(args) => commands::explain::main(args),
        Command::Report(args) => commands::report::main(args),
        Command::Layer(args) => commands::layer::main(args, &PROBE),
        Command::Checkpoint(args) => commands::checkpoint::main(args),
        Command::Manual(args) => commands::manual::main(args, Cli::command()),
        Command::DriverJob { kind } => commands::driver_job::main(&kind),
    };
    outcome.unwrap_or_else(|error| {
        output::say(&format!("{error:#}"));
        ExitCode::from(OWN_FAILURE)
    })
}
