//! `--log` and `--trace`.

use super::log::LogOptions;
use super::outputs::create_apart_from;
use anyhow::ensure;
use clwhy_channel::trace::Timing;
use clwhy_supervisor::tracing::{LogFile, LogSettings, TraceFile, Tracer};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(next_help_heading = "Log and trace")]
pub struct TraceOptions {
    /// Record every call and device command in FILE, for `clwhy report`
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Which commands get device times [default: sampled on NVIDIA, where timing is slow; else all]
    #[arg(long, value_name = "WHICH", requires = "trace")]
    time_commands: Option<Which>,
    /// Write every call as a line of text to FILE, or to standard error for `-`
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    #[command(flatten)]
    lines: LogOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Which {
    /// Every command
    All,
    /// Up to 2000 commands a second, and all that are rare
    Sampled,
    /// None: the program's queues stay as they are
    None,
}

pub fn timing(which: Option<Which>) -> Timing {
    match which {
        Some(Which::None) => Timing::Off,
        Some(Which::All) => Timing::All,
        Some(Which::Sampled) => Timing::Sampled,
        None => Timing::ByDevice,
    }
}

impl TraceOptions {
    /// Creates the files, so that a bad path is found before the program starts.
    pub fn open(&self, command: &[OsString], json: Option<&Path>) -> anyhow::Result<Tracer> {
        ensure!(
            self.trace.as_deref() != Some(Path::new("-")),
            "--trace needs a file: a trace is binary, and standard output is the program's"
        );
        let filter = self.lines.filter()?;
        // `clwhy run --trace ./program arguments` is an easy slip.
        let mut taken = Vec::from_iter(command.iter().map(Path::new).chain(json));
        let mut create = |path| {
            let file = create_apart_from(path, &taken);
            taken.push(path);
            file
        };
        let trace = match self.trace.as_deref() {
            Some(path) => Some(TraceFile::new(path, create(path)?)),
            None => None,
        };
        let output = match self.log.as_deref() {
            Some(path) if path == Path::new("-") => Some(LogFile::new(path, None)),
            Some(path) => Some(LogFile::new(path, Some(create(path)?))),
            None => None,
        };
        let log = output.map(|output| LogSettings {
            output,
            filter,
            is_stable: self.lines.log_stable,
        });
        let timing = trace
            .as_ref()
            .map_or(Timing::Off, |_| timing(self.time_commands));
        Ok(Tracer::new(timing, trace, log))
    }
}
