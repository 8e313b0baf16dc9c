//! Records a run's calls in a trace and a log.

mod collector;
mod live_log;

pub use live_log::{LogFile, LogSettings};

use crate::output::cannot_write;
use anyhow::Context;
use clwhy_channel::Listener;
use clwhy_channel::trace::{Timing, TraceSettings};
use clwhy_report::Report;
use clwhy_sys::clock::Clock;
use clwhy_trace::file::{self, Chunk, Remark};
use collector::Collector;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

pub struct Tracer {
    timing: Timing,
    /// The probes record what only a profile needs.
    pub(crate) profiles: bool,
    /// The collector has them while it runs.
    destinations: Option<Destinations>,
    collector: Option<Collector>,
    failure: anyhow::Result<()>,
}

/// One that records nothing.
impl Default for Tracer {
    fn default() -> Self {
        Self {
            timing: Timing::Off,
            profiles: false,
            destinations: None,
            collector: None,
            failure: Ok(()),
        }
    }
}

type Destinations = (Option<TraceFile>, Option<LogSettings>);

/// After a failed write it takes no more, and the program goes on.
pub struct TraceFile(anyhow::Result<File>, PathBuf);

impl TraceFile {
    pub fn new(path: &Path, mut file: File) -> Self {
        let written = file::write_signature(&mut file).with_context(|| cannot_write(path));
        Self(written.map(|()| file), path.into())
    }

    fn store(&mut self, chunk: &Chunk) {
        if let Some(error) = self.0.as_mut().ok().and_then(|it| chunk.write_to(it).err()) {
            self.0 = Err(error).context(cannot_write(&self.1));
        }
    }
}

impl Tracer {
    pub fn new(timing: Timing, trace: Option<TraceFile>, log: Option<LogSettings>) -> Self {
        Self {
            timing,
            profiles: false,
            destinations: (trace.is_some() || log.is_some()).then_some((trace, log)),
            collector: None,
            failure: Ok(()),
        }
    }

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
            profiles: self.profiles,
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
    pub fn finish(mut self, report: &Report, status: i32) -> anyhow::Result<()> {
        self.stop();
        if let Some((Some(mut trace), _)) = self.destinations {
            let report = Box::new(report.clone());
            trace.store(&Chunk::Remark(Remark::End { status, report }));
            trace.0?;
        }
        self.failure
    }
}
