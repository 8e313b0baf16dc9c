//! `--log` and `--trace`: recording during a run, and presenting afterwards.

mod collector;
mod filter;
mod live_log;
mod presentation;

pub use presentation::PresentOptions;

use anyhow::{Context, ensure};
use clwhy_channel::Listener;
use clwhy_channel::trace::{Timing, TraceSettings};
use clwhy_report::Report;
use clwhy_sys::clock::Clock;
use clwhy_sys::paths::is_same_file;
use clwhy_trace::file::{self, Chunk, Remark};
use collector::Collector;
use filter::LogOptions;
use live_log::{Lines, Output};
use std::ffi::OsString;
use std::fs::File;
use std::io;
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
enum Which {
    /// Every command
    All,
    /// Up to 2000 commands a second, and all that are rare
    Sampled,
    /// None: the program's queues stay as they are
    None,
}

pub struct Recording {
    timing: Timing,
    /// The collector has them while it runs.
    destinations: Option<Destinations>,
    collector: Option<Collector>,
    failure: anyhow::Result<()>,
}

impl TraceOptions {
    /// Creates the files, so that a bad path is found before the program starts.
    pub fn open(&self, command: &[OsString], json: Option<&Path>) -> anyhow::Result<Recording> {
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
            Some(path) if path == Path::new("-") => Some(Output::new(path, None)),
            Some(path) => Some(Output::new(path, Some(create(path)?))),
            None => None,
        };
        let log = output.map(|output| Lines {
            output,
            filter,
            is_stable: self.lines.log_stable,
        });
        Ok(Recording {
            timing: match (&trace, self.time_commands) {
                (None, _) | (_, Some(Which::None)) => Timing::Off,
                (_, Some(Which::All)) => Timing::All,
                (_, Some(Which::Sampled)) => Timing::Sampled,
                (_, None) => Timing::ByDevice,
            },
            destinations: (trace.is_some() || log.is_some()).then_some((trace, log)),
            collector: None,
            failure: Ok(()),
        })
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {path:?}")
}

/// Refuses to write to a file that has another part to play.
pub fn ensure_apart(path: &Path, others: &[&Path]) -> anyhow::Result<()> {
    ensure!(
        !others.iter().any(|other| is_same_file(path, other)),
        "{}: the command names that file for something else too",
        cannot_write(path)
    );
    Ok(())
}

/// Nor does it empty a program.
fn create_apart_from(path: &Path, others: &[&Path]) -> anyhow::Result<File> {
    ensure_apart(path, others)?;
    let is_program = || {
        let mut start = [0; 4];
        let read = File::open(path).and_then(|mut it| io::Read::read_exact(&mut it, &mut start));
        read.is_ok() && (start == *b"\x7fELF" || start.starts_with(b"#!"))
    };
    ensure!(
        !(path.is_file() && is_program()),
        "{}: it is a program; give the option a file name of its own",
        cannot_write(path)
    );
    File::create(path).with_context(|| cannot_write(path))
}

type Destinations = (Option<TraceFile>, Option<Lines>);

/// After a failed write it takes no more, and the program goes on.
struct TraceFile(anyhow::Result<File>, PathBuf);

impl TraceFile {
    fn new(path: &Path, mut file: File) -> Self {
        let written = file::write_signature(&mut file).with_context(|| cannot_write(path));
        Self(written.map(|()| file), path.into())
    }

    fn store(&mut self, chunk: &Chunk) {
        if let Some(error) = self.0.as_mut().ok().and_then(|it| chunk.write_to(it).err()) {
            self.0 = Err(error).context(cannot_write(&self.1));
        }
    }
}

impl Recording {
    /// Returns what the probe must know. The socket is made beside `channel`.
    pub fn start(
        &mut self,
        command: &[OsString],
        channel: &Path,
    ) -> anyhow::Result<Option<TraceSettings>> {
        let Some(destinations) = self.destinations.take() else {
            return Ok(None);
        };
        let socket = channel.with_file_name("trace");
        let listener =
            Listener::bind(&socket).with_context(|| format!("cannot listen at {socket:?}"))?;
        let folder = std::env::current_dir().unwrap_or_default();
        let start = Remark::Start {
            command: Vec::from_iter(command.iter().map(|it| it.to_string_lossy().into())),
            folder: folder.to_string_lossy().into(),
        };
        let (clock, timing) = (Clock::best(), self.timing);
        self.collector = Some(Collector::start(listener, clock, start, destinations));
        Ok(Some(TraceSettings {
            socket,
            clock,
            timing,
        }))
    }

    /// For the moment of the program's end, so that the trace does not count what clwhy does after it.
    pub fn stopper(&self) -> impl FnOnce() + Send + use<> {
        let stopper = self.collector.as_ref().map(Collector::stopper);
        move || stopper.map_or((), |stop| stop())
    }

    /// Once the program has ended, this takes its last records and completes the log.
    pub fn stop(&mut self) {
        if let Some(collector) = self.collector.take() {
            let trace;
            (trace, self.failure) = collector.stop();
            self.destinations = Some((trace, None));
        }
    }

    /// Stores the findings, and tells of a write that failed during the run.
    pub fn finish(mut self, report: &Report, status: u8) -> anyhow::Result<()> {
        self.stop();
        if let Some((Some(mut trace), _)) = self.destinations {
            let report = Box::new(report.clone());
            trace.store(&Chunk::Remark(Remark::End { status, report }));
            trace.0?;
        }
        self.failure
    }
}
