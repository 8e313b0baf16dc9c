//! How much of the program a run has seen, and what it has missed.

use super::process::Process;
use super::silence::SyclUse;
use clwhy_model::SkippedCheck;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_report::CheckOff;
use clwhy_sys::process::{has_opencl, name_of};
use std::collections::BTreeSet;

#[derive(Default)]
pub struct Completeness {
    pub calls: u64,
    pub had_context: bool,
    pub sycl: SyclUse,
    /// Messages that could not be read.
    pub cut_messages: u64,
    /// Processes that did not get their shared memory.
    pub unattached: u64,
    /// Processes that have outlived the program.
    pub still_running: BTreeSet<i32>,
    /// The names of children that the probe could not get into.
    pub unentered: BTreeSet<String>,
    losses: u64,
    has_crash: bool,
    skipped: BTreeSet<SkippedCheck>,
}

impl Completeness {
    /// The program has ended by itself. `running` are those of the processes that go on.
    pub fn note_exit(&mut self, processes: &[&Process], running: &[i32]) {
        let left_unseen = |it: &&Process| {
            it.shared.has_had_context()
                && !it.shared.has_exited()
                && it.shared.crash.signal().is_none()
                && !running.contains(&it.pid)
        };
        if processes.iter().any(left_unseen) {
            self.skipped.insert(SkippedCheck::AtExit);
        }
        // A number may have gone to another program since.
        let running = running.iter().filter(|pid| has_opencl(**pid));
        self.still_running.extend(running);
    }

    pub fn close(&mut self, process: &Process, has_failed: bool) {
        let shared = &process.shared;
        self.calls = self.calls.saturating_add(shared.calls());
        self.losses = self.losses.saturating_add(shared.losses());
        let skipped = SkippedCheck::ALL
            .into_iter()
            .filter(|it| shared.has_skipped(*it));
        self.skipped.extend(skipped);
        // One that could not map its shared memory says nothing after its greeting.
        self.unattached +=
            u64::from(process.modules.is_empty() && shared.calls() == 0 && !has_failed);
        self.had_context |= shared.has_had_context();
        self.sycl.add(process);
        self.has_crash |= shared.crash.signal().is_some();
    }

    /// Once all processes are closed. A sweep ends by itself those that run on.
    pub fn gaps(&self, was_signalled: bool, is_swept: bool) -> Vec<IncompleteCheck> {
        let mut gaps = Vec::new();
        // A signal cuts short whatever is being sent, and is reported itself.
        let losses = match was_signalled || self.has_crash {
            true => self.losses,
            false => self.losses.saturating_add(self.cut_messages),
        };
        if losses > 0 {
            gaps.push(IncompleteCheck::Lost(losses));
        }
        if self.unattached > 0 {
            gaps.push(IncompleteCheck::Unattached(self.unattached));
        }
        if !self.still_running.is_empty() && !was_signalled && !is_swept {
            let names = self.still_running.iter().copied().map(name_of);
            gaps.push(IncompleteCheck::StillRunning(names.collect()));
        }
        gaps
    }

    /// `of_source` is the supervisor's own, which adds nothing where source was out of reach anyway.
    pub fn checks_off(mut self, of_source: Option<SkippedCheck>) -> Vec<CheckOff> {
        if !self.skipped.contains(&SkippedCheck::Source) {
            self.skipped.extend(of_source);
        }
        let words = self.skipped.iter().map(|it| it.words());
        let checks_off = words.map(|(checks, reason)| CheckOff {
            checks: checks.into(),
            reason: reason.into(),
        });
        let of_children = self.unentered.iter().map(|name| CheckOff {
            checks: format!("checks of {name}"),
            reason: "clwhy could not be loaded into it, likely as it is a 32-bit program".into(),
        });
        checks_off.chain(of_children).collect()
    }
}
