//! The way out of the process: to the clwhy process, or else into a recording.

mod findings;
mod questions;
mod variables;

use crate::os;
use clwhy_channel::kernels::InstrumentedMessage;
use clwhy_channel::recording::{Event, Line};
use clwhy_channel::{
    CHANNEL_VARIABLE, Client, MappedState, Message, ProcessId, RECORD_VARIABLE, Reply, Settings,
    SharedState,
};
use clwhy_model::rules::kernels::unchecked_kernel::Mishap;
use clwhy_model::{FindingId, lock};
use findings::{Findings, UNREPORTED};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;
use variables::Variables;

const REPLY_TIME_LIMIT: Duration = Duration::from_secs(10);

enum Recipient {
    Clwhy(Client),
    Recording { path: PathBuf, process: ProcessId },
}

pub struct Link {
    destination: Recipient,
    pub settings: Settings,
    findings: Mutex<Findings>,
    latest_uncounted: AtomicU64,
    modules_generation: AtomicU64,
    variables: Mutex<Variables>,
}

impl Link {
    /// None if the environment names no destination that works.
    pub fn open() -> Option<(Self, MappedState)> {
        let socket =
            std::env::var_os(CHANNEL_VARIABLE).or_else(|| os::inherited_socket().map(Into::into));
        let (destination, settings, shared) = match socket {
            Some(path) => {
                let (path, process) = (path.into(), ProcessId::default());
                let mut client = Client { path, process };
                let reply = client.ask(&Message::Hello, REPLY_TIME_LIMIT).ok()?;
                let (Reply::Welcome { process, settings }, Some(memory)) = reply else {
                    return None;
                };
                client.process = process;
                let shared = MappedState::map(&memory).ok()?;
                (Recipient::Clwhy(client), settings, shared)
            }
            None => {
                let path = std::path::absolute(std::env::var_os(RECORD_VARIABLE)?).ok()?;
                // Process ids repeat, in containers and over time. JSON readers keep 53 bits.
                let process = ProcessId(RandomState::new().hash_one(std::process::id()) >> 11);
                let recording = Recipient::Recording { path, process };
                (recording, Settings::default(), MappedState::private().ok()?)
            }
        };
        let link = Self {
            destination,
            settings,
            findings: Mutex::default(),
            latest_uncounted: AtomicU64::new(UNREPORTED.0),
            modules_generation: AtomicU64::new(0),
            variables: Mutex::default(),
        };
        link.record_totals(&shared);
        Some((link, shared))
    }

    pub fn is_supervised(&self) -> bool {
        self.client().is_some()
    }

    /// As the clwhy process knows this one.
    pub fn process(&self) -> Option<ProcessId> {
        self.client().map(|it| it.process)
    }

    fn client(&self) -> Option<&Client> {
        match &self.destination {
            Recipient::Clwhy(client) => Some(client),
            Recipient::Recording { .. } => None,
        }
    }

    /// Whether it was delivered. A recording has no use for the message, so it is not made.
    pub fn send(&self, message: impl FnOnce() -> Message) -> bool {
        self.client()
            .is_some_and(|client| client.send(&message()).is_ok())
    }

    fn record(&self, event: impl FnOnce() -> Event) -> bool {
        let Recipient::Recording { path, process } = &self.destination else {
            return false;
        };
        let file = File::options().create(true).append(true).open(path);
        let write = |mut file: File| file.write_all(&Line::new(*process, event()).to_bytes());
        file.and_then(write).is_ok()
    }

    pub fn record_totals(&self, shared: &SharedState) {
        self.record(|| {
            let ids = (0..lock(&self.findings).states.len() as u64).map(FindingId);
            let occurrences = ids
                .map(|id| (id, shared.occurrences(id)))
                .filter(|(_, count)| *count > 1 && shared.has_exited());
            Event::Totals {
                calls: shared.calls(),
                occurrences: occurrences.collect(),
                exited: shared.has_exited(),
                peaks: shared.peaks(),
            }
        });
    }

    pub fn update_modules(&self) {
        let generation = os::modules_generation();
        let message = || {
            let modules = os::modules();
            *lock(&self.variables) = Variables::of(&modules);
            Message::Modules(modules)
        };
        if self.modules_generation.load(Relaxed) != generation && self.send(message) {
            self.modules_generation.store(generation, Relaxed);
        }
    }

    pub fn tell_of_mishap(&self, number: u16, mishap: Mishap) {
        self.send(|| Message::Instrumented(InstrumentedMessage::Failed(number, mishap)));
    }
}
