//! The parent's end of running a job: start it, listen, and leave no process behind.

use super::Job;
use super::child::{JobMessage, JobRequest};
use clwhy_sys::child::{Child, Ending, Next, Streams};
use clwhy_sys::signals::{self, Exit};
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io;
use std::panic::resume_unwind;
use std::process::Command;
use std::time::Duration;

/// How much of what a driver prints is kept, from the end.
const PRINTED_BYTES: usize = 16 << 10;

/// What a job runs under, where that is not as in this process.
#[derive(Clone, Debug)]
pub struct Conditions {
    /// For each step, not for the whole job.
    pub time_limit: Duration,
    /// In place of this process's environment.
    pub environment: Option<Vec<(OsString, OsString)>>,
    /// Variables to set on top of that, or with None to remove.
    pub changes: Vec<(OsString, Option<OsString>)>,
    /// The soft `RLIMIT_AS`, as far as the hard limit allows.
    pub address_space_limit: Option<u64>,
}

impl Default for Conditions {
    fn default() -> Self {
        Self::within(Duration::from_secs(20))
    }
}

impl Conditions {
    pub fn within(time_limit: Duration) -> Self {
        Self {
            time_limit,
            environment: None,
            changes: Vec::new(),
            address_space_limit: None,
        }
    }

    pub(crate) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        if let Some(environment) = &self.environment {
            command.env_clear().envs(environment.iter().cloned());
        }
        for (name, value) in &self.changes {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

#[derive(Debug)]
pub struct JobOutcome<E> {
    /// All that the job sent, however it ended.
    pub events: Vec<E>,
    /// None if it ran to its end.
    pub stop: Option<Stop>,
    /// The last step that it named.
    pub step: String,
    /// The end of its standard output and error. It is a driver's text: make it safe to print.
    pub printed: String,
}

/// How a job was cut short. It displays as a verb: `crashed with SIGSEGV`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Signal(i32),
    Exit(i32),
    Hang(Duration),
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exit(status) => write!(f, "ended the process with exit status {status}"),
            Self::Hang(limit) => write!(f, "hung (no answer in {} s)", limit.as_secs()),
            Self::Signal(signals::KILL) => write!(f, "was killed by SIGKILL"),
            Self::Signal(signal) => write!(f, "crashed with {}", signals::name(signal)),
        }
    }
}

/// Runs `job` in a child process and waits for it. Several threads may do so at once.
///
/// An error means that the child could not be started, never that a driver misbehaved.
pub fn run<J: Job>(job: &J, conditions: &Conditions) -> io::Result<JobOutcome<J::Event>> {
    let request = JobRequest {
        job,
        address_space_limit: conditions.address_space_limit,
    };
    let (mut events, mut step, mut done) = (Vec::new(), "starting".to_owned(), false);
    let listen = |Streams { stdout, stderr }: &mut Streams| {
        stderr.drain(..stderr.len().saturating_sub(PRINTED_BYTES));
        let whole = stdout.iter().rposition(|&byte| byte == b'\n').unwrap_or(0);
        let mut next = Next::Continue;
        for line in stdout[..whole].split(|&byte| byte == b'\n') {
            match serde_json::from_slice(line) {
                Ok(JobMessage::Step(name)) => (step, next) = (name, Next::Renew),
                Ok(JobMessage::Event(event)) => events.push(event),
                Ok(JobMessage::Done) => done = true,
                Err(_) => {}
            }
        }
        stdout.drain(..whole);
        next
    };
    let mut command = conditions.command(std::env::current_exe()?);
    command.args([super::SUBCOMMAND, J::NAME]);
    let (ending, streams) = Child::new(command, conditions.time_limit)
        .input(serde_json::to_vec(&request)?)
        .watch(listen)?;
    let stop = match ending {
        Ending::Exited(status) => match status.into() {
            Exit::Signal(signal) => Some(Stop::Signal(signal)),
            Exit::Code(0) if done => None,
            Exit::Code(code) => Some(Stop::Exit(code)),
        },
        _ => Some(Stop::Hang(conditions.time_limit)),
    };
    let printed = String::from_utf8_lossy(&streams.stderr).trim().to_owned();
    Ok(JobOutcome {
        events,
        stop,
        step,
        printed,
    })
}

/// Runs `work`, which starts jobs, on each item, several at a time. The results keep the items' order.
pub fn each<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> io::Result<R> + Sync,
) -> io::Result<Vec<R>> {
    const AT_ONCE: usize = 12;
    let (work, mut results) = (&work, Vec::new());
    for batch in items.chunks(AT_ONCE) {
        std::thread::scope(|scope| {
            let start = |item| std::thread::Builder::new().spawn_scoped(scope, move || work(item));
            let threads: Vec<_> = batch.iter().map(start).collect();
            for thread in threads {
                results
                    .push(thread.and_then(|it| it.join().unwrap_or_else(|it| resume_unwind(it))));
            }
        });
    }
    // The process's limits may leave room for only one at a time.
    let again = |(result, item): (io::Result<R>, &T)| result.or_else(|_| work(item));
    results.into_iter().zip(items).map(again).collect()
}
