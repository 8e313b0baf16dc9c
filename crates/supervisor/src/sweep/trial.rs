//! One run of a sweep: a `clwhy run` in a process group of its own, with a time limit.

use crate::run::Record;
use anyhow::{Context, bail};
use clwhy_sys::child::{Child, Ending, Next};
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Of each stream, only so much is compared.
const KEPT_OUTPUT: usize = 4 << 20;
/// How long a run that is told to stop may take to leave its record.
const GRACE: Duration = Duration::from_secs(5);

/// What all runs of a sweep have in common.
pub struct Subject {
    pub command: Vec<OsString>,
    /// Options for `clwhy run`.
    pub options: Vec<OsString>,
    pub input: Option<PathBuf>,
    pub interrupted: Arc<AtomicBool>,
}

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub site: &'a str,
    pub persistent: bool,
    pub scribbles: bool,
}

pub struct Trial {
    /// None if the run had to be killed.
    pub record: Option<Record>,
    pub timed_out: bool,
    pub took: Duration,
    pub stdout: String,
    pub stderr: String,
}

/// `clwhy run` could not start the program, and exited with this status.
#[derive(Debug)]
pub struct NotStarted(pub u8, pub String);

impl std::fmt::Display for NotStarted {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.1.trim().trim_start_matches("clwhy: "))
    }
}

impl std::error::Error for NotStarted {}

impl Subject {
    fn arguments(&self, target: Option<Target>) -> Vec<OsString> {
        let mut arguments = self.options.clone();
        if let Some(target) = target {
            arguments.extend(["--fail".into(), target.site.into()]);
            arguments.extend(target.persistent.then(|| "--keep-failing".into()));
            arguments.extend(target.scribbles.then(|| "--scribble".into()));
        }
        arguments.push("--".into());
        arguments.extend(self.command.iter().cloned());
        arguments
    }

    /// The command for a shell that does what this trial does.
    pub fn replay(&self, target: Target) -> String {
        let quote = |word: &std::ffi::OsStr| {
            let quoted = shlex::bytes::try_quote(word.as_encoded_bytes()).unwrap_or_default();
            String::from_utf8_lossy(&quoted).into_owned()
        };
        let words = Vec::from_iter(self.arguments(Some(target)).iter().map(|it| quote(it)));
        let input = self
            .input
            .as_ref()
            .map(|it| format!(" < {}", quote(it.as_os_str())));
        format!("clwhy run {}{}", words.join(" "), input.unwrap_or_default())
    }

    /// None once the user has interrupted the sweep.
    pub fn attempt(
        &self,
        target: Option<Target>,
        limit: Option<Duration>,
    ) -> anyhow::Result<Option<Trial>> {
        if self.interrupted.load(Relaxed) {
            return Ok(None);
        }
        let record =
            tempfile::NamedTempFile::new().context("cannot make a temporary file: set TMPDIR")?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["run", "--no-config", "--record-sites"]);
        command.arg(record.path()).args(self.arguments(target));
        let mut child = Child::new(command, limit.unwrap_or(Duration::MAX))
            .stop_on(&self.interrupted)
            .grace(GRACE);
        if let Some(path) = &self.input {
            let input = File::open(path).with_context(|| format!("cannot read {path:?}"))?;
            child = child.input_file(input);
        }
        let started = Instant::now();
        let outcome = child.watch(|streams| {
            streams.stdout.truncate(KEPT_OUTPUT);
            streams.stderr.truncate(KEPT_OUTPUT);
            Next::Continue
        });
        let (ending, streams) = outcome.context("cannot start a run")?;
        if self.interrupted.load(Relaxed) {
            return Ok(None);
        }
        let trial = Trial {
            took: started.elapsed().min(limit.unwrap_or(Duration::MAX)),
            record: serde_json::from_slice(&std::fs::read(record.path())?).ok(),
            timed_out: ending == Ending::TimedOut,
            stdout: String::from_utf8_lossy(&streams.stdout).into(),
            stderr: String::from_utf8_lossy(&streams.stderr).into(),
        };
        match ending {
            Ending::Exited(status) if trial.record.is_none() => match status.code() {
                Some(code @ 125..=127) => Err(NotStarted(code as u8, trial.stderr).into()),
                _ => bail!("a run left no record ({status}): is the temporary folder full?"),
            },
            _ => Ok(Some(trial)),
        }
    }
}
