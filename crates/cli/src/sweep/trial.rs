//! One run of a sweep: a `clwhy run` in a process group of its own, with a time limit.

use crate::run::Record;
use anyhow::{Context, bail};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

/// Of each stream, only so much is compared.
const KEPT_OUTPUT: u64 = 4 << 20;
const POLL: Duration = Duration::from_millis(5);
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
            let quoted = shlex::bytes::try_quote(word.as_bytes()).unwrap_or_default();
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
        let input = match &self.input {
            Some(path) => File::open(path)
                .with_context(|| format!("cannot read {path:?}"))?
                .into(),
            None => Stdio::null(),
        };
        let started = Instant::now();
        let mut child = Command::new(std::env::current_exe()?)
            .args(["run", "--no-config", "--record-sites"])
            .arg(record.path())
            .args(self.arguments(target))
            .stdin(input)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0)
            .spawn()
            .context("cannot start a run")?;
        let (stdout, stderr) = (collect(child.stdout.take()), collect(child.stderr.take()));

        let is_over =
            || self.interrupted.load(Relaxed) || limit.is_some_and(|it| started.elapsed() > it);
        let timed_out = !wait(&mut child, is_over)?;
        let (took, group) = (started.elapsed(), Pid::from_child(&child));
        if timed_out {
            let _ = kill_process(group, Signal::TERM);
            wait(&mut child, || started.elapsed() > took + GRACE)?;
        }
        // Whatever the program has left running would hold on to the device.
        let _ = kill_process_group(group, Signal::KILL);
        let status = child.wait()?;
        if self.interrupted.load(Relaxed) {
            return Ok(None);
        }

        let text = |stream: mpsc::Receiver<String>| stream.recv_timeout(GRACE).unwrap_or_default();
        let (stdout, stderr) = (text(stdout), text(stderr));
        let record = serde_json::from_slice(&std::fs::read(record.path())?).ok();
        match status.code() {
            _ if record.is_some() || timed_out => Ok(Some(Trial {
                record,
                timed_out,
                took,
                stdout,
                stderr,
            })),
            Some(code @ 125..=127) => Err(NotStarted(code as u8, stderr).into()),
            _ => bail!("a run left no record ({status}): is the temporary folder full?"),
        }
    }
}

/// Returns whether the child has ended.
fn wait(child: &mut Child, is_over: impl Fn() -> bool) -> io::Result<bool> {
    while child.try_wait()?.is_none() {
        if is_over() {
            return Ok(false);
        }
        std::thread::sleep(POLL);
    }
    Ok(true)
}

fn collect(stream: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let (mut stream, mut kept) = (stream?, Vec::new());
        stream
            .by_ref()
            .take(KEPT_OUTPUT)
            .read_to_end(&mut kept)
            .ok()?;
        io::copy(&mut stream, &mut io::sink()).ok()?;
        sender
            .send(String::from_utf8_lossy(&kept).into_owned())
            .ok()
    });
    receiver
}
