//! A job, and the child's end of running it.
//!
//! The job arrives as JSON on standard input, and messages go back as lines of JSON on standard
//! output. Both are set aside before any driver is opened, so nothing that a driver prints or reads
//! can reach them.

use clwhy_sys::child::{exit_at_once, isolate_streams};
use clwhy_sys::limits::{self, Limit};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Write;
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
pub(super) struct JobRequest<J> {
    pub job: J,
    pub address_space_limit: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum JobMessage<E> {
    Step(String),
    Event(E),
    Done,
}

pub struct Reporter<E> {
    pipe: File,
    events: PhantomData<E>,
}

impl<E: Serialize> Reporter<E> {
    /// Names what comes next, and starts the time limit afresh.
    pub fn step(&self, step: impl Into<String>) {
        self.post(&JobMessage::Step(step.into()));
    }

    /// The parent has the event even if the driver crashes right after.
    pub fn send(&self, event: E) {
        self.post(&JobMessage::Event(event));
    }

    fn post(&self, message: &JobMessage<E>) {
        if let Ok(line) = serde_json::to_string(message) {
            // A parent that no longer listens is about to end this process.
            let _ = (&self.pipe).write_all((line + "\n").as_bytes());
        }
    }
}

/// Its name, and the child's `main` for it.
pub fn job_kind<J: Job>() -> (&'static str, fn() -> anyhow::Result<()>) {
    (J::NAME, serve::<J>)
}

fn serve<J: Job>() -> anyhow::Result<()> {
    let (input, mut pipe) = isolate_streams()?;
    // A preloaded library may have left half a line there.
    pipe.write_all(b"\n")?;
    let request: JobRequest<J> = serde_json::from_reader(std::io::BufReader::new(input))?;
    if let Some(bytes) = request.address_space_limit {
        limits::set(Limit::AddressSpace, bytes)?;
    }
    let events = PhantomData;
    let reporter = Reporter { pipe, events };
    request.job.run(&reporter);
    if J::RUNS_EXIT_HANDLERS {
        reporter.step("exit");
        reporter.post(&JobMessage::Done);
        return Ok(());
    }
    reporter.post(&JobMessage::Done);
    exit_at_once()
}
