//! One run of a sweep: a `clwhy run` in a process group of its own, with a time limit.

use crate::run::SweptRun;
use anyhow::{Context, bail, ensure};
use clwhy_channel::Injection;
use clwhy_sys::child::{Child, Ending, Next};
use clwhy_sys::paths::{TEMPORARY_VARIABLE, quoted};
use itertools::Itertools;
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
pub struct SweptProgram {
    pub command: Vec<OsString>,
    /// Options for `clwhy run`.
    pub options: Vec<OsString>,
    pub input: Option<PathBuf>,
    pub interrupted: Arc<AtomicBool>,
}

pub struct Rerun {
    /// None if the run had to be killed.
    pub record: Option<SweptRun>,
    pub timed_out: bool,
    pub took: Duration,
    pub stdout: String,
    pub stderr: String,
}

/// `clwhy run` could not start the program, and exited with this status and these words.
#[derive(Debug, thiserror::Error)]
#[error("{1}")]
pub struct NotStarted(pub u8, pub String);

#[derive(Debug, thiserror::Error)]
#[error("the user has interrupted the sweep")]
pub struct Interrupted;

impl SweptProgram {
    fn arguments(&self, failure: &Injection) -> Vec<OsString> {
        let mut arguments = self.options.clone();
        if let Some(site) = &failure.site {
            arguments.extend(["--fail".into(), site.into()]);
            arguments.extend(failure.persistent.then(|| "--keep-failing".into()));
            arguments.extend(failure.scribbles.then(|| "--scribble".into()));
        }
        arguments.push("--".into());
        arguments.extend(self.command.iter().cloned());
        arguments
    }

    /// The command for a shell that does what this rerun does.
    pub fn replay(&self, failure: &Injection) -> String {
        let quote = |word: &std::ffi::OsStr| {
            let quoted = shlex::bytes::try_quote(word.as_encoded_bytes()).unwrap_or_default();
            String::from_utf8_lossy(&quoted).into_owned()
        };
        let words = self.arguments(failure).iter().map(|it| quote(it)).join(" ");
        match &self.input {
            Some(input) => format!("clwhy run {words} < {}", quote(input.as_os_str())),
            None => format!("clwhy run {words}"),
        }
    }

    pub fn attempt(&self, failure: &Injection, limit: Duration) -> anyhow::Result<Rerun> {
        ensure!(!self.interrupted.load(Relaxed), Interrupted);
        let record = tempfile::NamedTempFile::new()
            .with_context(|| format!("cannot make a temporary file: set {TEMPORARY_VARIABLE}"))?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["run", "--no-config", "--record-sites"]);
        command.arg(record.path()).args(self.arguments(failure));
        let mut child = Child::new(command, limit)
            .stop_on(&self.interrupted)
            .grace(GRACE);
        if let Some(path) = &self.input {
            let input =
                File::open(path).with_context(|| format!("cannot read {}", quoted(path)))?;
            child = child.input_file(input);
        }
        let started = Instant::now();
        let outcome = child.watch(|streams| {
            streams.stdout.truncate(KEPT_OUTPUT);
            streams.stderr.truncate(KEPT_OUTPUT);
            Next::Continue
        });
        let (ending, streams) = outcome.context("cannot start a run")?;
        ensure!(!self.interrupted.load(Relaxed), Interrupted);
        let rerun = Rerun {
            took: started.elapsed().min(limit),
            record: serde_json::from_slice(&std::fs::read(record.path())?).ok(),
            timed_out: ending == Ending::TimedOut,
            stdout: String::from_utf8_lossy(&streams.stdout).into(),
            stderr: String::from_utf8_lossy(&streams.stderr).into(),
        };
        match ending {
            Ending::Exited(status) if rerun.record.is_none() => match status.code() {
                Some(code @ 125..=127) => Err(NotStarted(code as u8, rerun.stderr).into()),
                _ => bail!("a run left no record ({status}): is the temporary folder full?"),
            },
            _ => Ok(rerun),
        }
    }
}
