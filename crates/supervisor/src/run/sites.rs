//! The call sites of a run in which failures are injected, under names that hold from run to run.

use super::process::Process;
use super::startup::is_injected;
use crate::symbols::Symbolizer;
use crate::triage::TELLING_FRAMES;
use clwhy_api::CallId;
use clwhy_channel::site_counts::Counts;
use clwhy_channel::{Injection, ProcessId};
use clwhy_model::Site;
use clwhy_model::rules::process::crash;
use clwhy_report::{Finding, Frame, Report};
use clwhy_sys::signals::{self, Exit};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::path::Path;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CallSite {
    /// What `--fail` takes: `clCreateBuffer:5d41402a`.
    pub name: String,
    pub call: CallId,
    pub stack: Vec<Frame>,
    pub through: Vec<Frame>,
    pub counts: Counts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum End {
    Exit(i32),
    /// With the signal's name, if it is known.
    Crash(Option<String>),
}

/// What a run hands to the sweep that started it.
#[derive(Debug, Serialize, Deserialize)]
pub struct SweptRun {
    /// In the order of their first calls.
    pub sites: Vec<CallSite>,
    pub end: End,
    pub report: Report,
}

impl SweptRun {
    /// With persistent failures it may be another than the one that they began at.
    pub fn latest_failure(&self) -> Option<&CallSite> {
        let failed = self.sites.iter().filter(|it| it.counts.failures > 0);
        failed.max_by_key(|it| it.counts.latest_failure)
    }

    /// The sites that were passed after the latest failure.
    pub fn passed_later(&self) -> impl Iterator<Item = &CallSite> {
        let failed = self.latest_failure().map(|it| it.counts.latest_failure);
        let is_later = move |it: &&CallSite| failed.is_some_and(|at| it.counts.latest_pass > at);
        self.sites.iter().filter(is_later)
    }

    pub fn injected(&self) -> impl Iterator<Item = &Finding> {
        self.report.findings.iter().filter(|it| is_injected(it))
    }
}

#[derive(Default)]
pub struct Sites {
    injection: Injection,
    by_name: IndexMap<String, CallSite>,
    /// Each process's slots in shared memory, with the index of their site.
    slots: FxHashMap<ProcessId, Vec<(usize, usize)>>,
    has_failed: bool,
    exiting: Option<u8>,
    /// The signal that ended a process in which a call failed. A script may hide it.
    crash: Option<i32>,
}

/// Folders are left out, since some programs run from a new one each time.
fn name(call: CallId, stack: &[Frame], through: &[Frame]) -> String {
    let mut hash = crc32fast::Hasher::new();
    let callers = stack.iter().take(TELLING_FRAMES);
    for frame in through.first().into_iter().chain(callers) {
        let column = frame.column.unwrap_or(0);
        let (path, position) = match frame.line {
            Some(line) => (&frame.file, [line, column].map(u64::from)),
            None => (&frame.module, [frame.offset.unwrap_or(0), 0]),
        };
        let file = path.as_ref().and_then(|it| Path::new(it).file_name());
        hash.update(file.unwrap_or_default().as_encoded_bytes());
        hash.update(position.map(u64::to_le_bytes).as_flattened());
    }
    format!("{call}:{:08x}", hash.finalize())
}

impl Sites {
    pub fn new(injection: Option<Injection>) -> Self {
        Self {
            injection: injection.unwrap_or_default(),
            ..Self::default()
        }
    }

    /// Returns whether this call is to fail.
    pub fn add(
        &mut self,
        process: &Process,
        symbolizer: &mut Symbolizer,
        site: Site,
        slot: usize,
    ) -> bool {
        let located = symbolizer.locate(&process.stack(site.stack));
        let name = name(site.call, &located.stack, &located.through);
        let fails = self.injection.site.as_ref() == Some(&name)
            && (self.injection.persistent || !self.has_failed);
        self.has_failed |= fails;
        let entry = self.by_name.entry(name);
        let slots = self.slots.entry(process.id).or_default();
        slots.push((slot, entry.index()));
        entry.or_insert_with_key(|name| CallSite {
            name: name.clone(),
            call: site.call,
            stack: located.stack,
            through: located.through,
            counts: Counts::default(),
        });
        fails
    }

    pub fn close(&mut self, Process { id, shared, .. }: &Process) {
        for (slot, index) in self.slots.remove(id).unwrap_or_default() {
            if let Some(tally) = shared.sites.site(slot) {
                let counts = tally.read();
                self.crash = (self.crash).or(shared.crash.signal().filter(|_| counts.failures > 0));
                self.by_name[index].counts.add(counts);
            }
        }
        self.exiting = self.exiting.or(shared.sites.exiting());
    }

    pub fn is_swept(&self) -> bool {
        self.injection.record.is_some()
    }

    /// The site that was to fail, if the program never came there.
    pub fn unreached(&self) -> Option<String> {
        self.injection.site.clone().filter(|_| !self.has_failed)
    }

    /// A record that cannot be written is missed by the sweep, which then says so.
    pub fn save(self, report: &Report, exit: Exit) {
        let Some(path) = &self.injection.record else {
            return;
        };
        let signal = exit.signal().filter(|it| signals::is_crash(*it));
        let signal = signal.or(self.crash);
        let has_crashed =
            signal.is_some() || report.findings.iter().any(|it| it.rule == crash::PAGE.name);
        let end = match self.exiting {
            _ if !has_crashed => End::Exit(exit.status()),
            // Drivers crash in their own threads when a program exits with commands pending.
            Some(status) => End::Exit(status.into()),
            None => End::Crash(signal.map(signals::name)),
        };
        let record = SweptRun {
            sites: self.by_name.into_values().collect(),
            end,
            report: report.clone(),
        };
        let _ = serde_json::to_vec(&record).map(|json| std::fs::write(path, json));
    }
}
