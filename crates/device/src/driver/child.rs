//! A job, and the child's end of running it.
//!
//! The child's standard input is a socket. The job arrives on it as a line of JSON, and messages
//! go back the same way. Before any driver is opened the socket moves to a descriptor of its own,
//! so nothing that a driver prints or reads can reach it.

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::marker::PhantomData;

/// Work that opens a driver. To add a kind, implement this and list it in `commands::driver_job`.
pub trait Job: Serialize + DeserializeOwned {
    const NAME: &'static str;
    /// Whether the drivers' exit handlers run, as a last step named `exit`.
    const RUNS_EXIT_HANDLERS: bool = false;
    /// What the job sends back as it goes.
    type Event: Serialize + DeserializeOwned;

    fn run(self, reporter: &Reporter<Self::Event>);
}

#[derive(Serialize, Deserialize)]
pub(super) struct Order<J> {
    pub job: J,
    pub address_space_limit: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Message<E> {
    Step(String),
    Event(E),
    Done,
}

pub struct Reporter<E> {
    socket: File,
    events: PhantomData<E>,
}

impl<E: Serialize> Reporter<E> {
    /// Names what comes next, and starts the time limit afresh.
    pub fn step(&self, step: impl Into<String>) {
        self.post(&Message::Step(step.into()));
    }

    /// The parent has the event even if the driver crashes right after.
    pub fn send(&self, event: E) {
        self.post(&Message::Event(event));
    }

    fn post(&self, message: &Message<E>) {
        if let Ok(line) = serde_json::to_string(message) {
            // A parent that no longer listens is about to end this process.
            let _ = (&self.socket).write_all((line + "\n").as_bytes());
        }
    }
}

/// Its name, and the child's `main` for it.
pub fn job_kind<J: Job>() -> (&'static str, fn() -> anyhow::Result<()>) {
    (J::NAME, serve::<J>)
}

fn serve<J: Job>() -> anyhow::Result<()> {
    const ABOVE_USUAL_DESCRIPTORS: i32 = 10;
    let socket = rustix::io::fcntl_dupfd_cloexec(io::stdin(), ABOVE_USUAL_DESCRIPTORS)?;
    let socket = File::from(socket);
    // Set before the order is read: a parent that is already gone leaves no one to report to.
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
    let mut line = String::new();
    BufReader::new(&socket).read_line(&mut line)?;
    let order: Order<J> = serde_json::from_str(&line)?;

    set_limit(Resource::Core, 0)?;
    if let Some(bytes) = order.address_space_limit {
        set_limit(Resource::As, bytes)?;
    }
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: the default action needs no handler. Rust's own would swallow a raised signal.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }

    let events = PhantomData;
    let reporter = Reporter { socket, events };
    order.job.run(&reporter);
    if J::RUNS_EXIT_HANDLERS {
        reporter.step("exit");
        reporter.post(&Message::Done);
        return Ok(());
    }
    reporter.post(&Message::Done);
    // SAFETY: all results are sent, and nothing here needs to be flushed.
    unsafe { libc::_exit(0) }
}

/// Sets the soft limit, as far as the hard one allows.
fn set_limit(resource: Resource, value: u64) -> io::Result<()> {
    let maximum = getrlimit(resource).maximum;
    let current = Some(value.min(maximum.unwrap_or(u64::MAX)));
    Ok(setrlimit(resource, Rlimit { current, maximum })?)
}
