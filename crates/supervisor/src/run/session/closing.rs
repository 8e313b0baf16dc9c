//! The end of a process, and of the run.

use super::Session;
use crate::run::kernels::Summary;
use crate::run::process::Process;
use crate::run::{ending, silence, startup, watch};
use crate::triage::Slot;
use clwhy_channel::ProcessId;
use clwhy_model::Lapse;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_report::{CheckOff, Report, Severity};
use clwhy_sys::signals::{self, Exit};
use std::collections::BTreeSet;
use std::ffi::OsStr;

impl Session {
    /// A test suite starts thousands of processes, whose shared memory need not stay mapped.
    pub(super) fn retire_finished(&mut self) {
        let is_finished = |it: &Process| {
            it.shared.has_exited()
                && !it.shared.has_exited_in_call()
                && it.shared.crash.signal().is_none()
                && !clwhy_sys::process::is_alive(it.pid)
                && !self.doubts.concern(it.id)
                && !self.suspicions.concern(it.id)
        };
        // Messages of a process that has just ended may still be on their way.
        const GRACE: usize = 64;
        let older = self.processes.values().rev().skip(GRACE);
        let finished: Vec<_> = older.filter(|it| is_finished(it)).map(|it| it.id).collect();
        finished.into_iter().for_each(|id| self.retire(id, false));
    }

    fn retire(&mut self, id: ProcessId, has_failed: bool) {
        let Some(process) = self.processes.remove(&id.0) else {
            return;
        };
        self.holdings.close(&process, has_failed, &mut self.triage);
        self.checkpoints.update(&process, &self.triage);
        let shared = process.shared;
        self.triage.close(id, |finding| shared.occurrences(finding));
        self.sites.close(id, &shared);
        if let Some(reach) = &mut self.reach {
            reach.add_launches(&shared.launches);
        }
        self.doubts.forget(id);
        self.suspicions.forget(id);
        self.calls = self.calls.saturating_add(shared.calls());
        self.losses = self.losses.saturating_add(shared.losses());
        self.lapses
            .extend(Lapse::ALL.into_iter().filter(|it| shared.has_lapse(*it)));
        // One that could not map its shared memory says nothing after its greeting.
        self.unattached +=
            u64::from(process.modules.is_empty() && shared.calls() == 0 && !has_failed);
        self.had_context |= shared.has_had_context();
    }

    pub fn finish(mut self, exit: Exit, program: &OsStr) -> Report {
        for process in self.processes.values_mut() {
            watch::conclude(process, &mut self.triage);
            self.admission
                .watch(&mut process.instrumented, &process.shared);
        }
        let processes: Vec<_> = self.processes.values().collect();
        let (endings, running) = ending::of_all(&processes, self.program, exit);
        let left_unseen = |it: &&Process| {
            it.shared.has_had_context()
                && !it.shared.has_exited()
                && it.shared.crash.signal().is_none()
                && !running.contains(&it.pid)
        };
        if exit.signal().is_none() && processes.iter().any(left_unseen) {
            self.lapses.insert(Lapse::AtExit);
        }
        // A number may have gone to another program since.
        let running = running
            .into_iter()
            .filter(|pid| clwhy_sys::process::has_opencl(*pid));
        let still_running = BTreeSet::from_iter(self.background.iter().copied().chain(running));
        let has_crash = processes
            .iter()
            .any(|it| it.shared.crash.signal().is_some());
        let mut epilogues = Vec::new();
        for ending in endings {
            epilogues.push(ending.enter(
                &mut self.triage,
                &self.admission,
                &self.doubts,
                self.controller.controls.waits_for_each,
            ));
        }
        let ids: Vec<_> = self.processes.values().map(|process| process.id).collect();
        ids.into_iter()
            .for_each(|id| self.retire(id, exit.status() != 0));
        self.holdings.explain_kill(exit, &mut self.triage);

        if self.calls == 0 {
            self.note(silence::likely_reason(program, exit));
        }
        if let Some(site) = self.sites.unreached() {
            self.note(IncompleteCheck::Unreached(site));
        }
        let warnings = |it: &Summary| it.warnings(&self.admission.chosen, exit.signal().is_some());
        for warning in self.reach.as_ref().map(warnings).unwrap_or_default() {
            self.note(warning);
        }
        // A signal cuts short whatever is being sent, and is reported itself.
        if exit.signal().is_none() && !has_crash {
            self.losses = self.losses.saturating_add(self.cut_messages);
        }
        if self.losses > 0 {
            self.note(IncompleteCheck::Lost(self.losses));
        }
        if self.unattached > 0 {
            self.note(IncompleteCheck::Unattached(self.unattached));
        }
        if !still_running.is_empty() && exit.signal().is_none() && !self.sites.is_swept() {
            let names = still_running.into_iter().map(clwhy_sys::process::name_of);
            self.note(IncompleteCheck::StillRunning(names.collect()));
        }
        self.weigh_missing_device(exit);
        self.weigh_attempts(exit);
        self.checkpoints
            .excuse(&self.triage.findings, &mut self.printer);
        self.show_news();
        self.printer.show_held(&self.triage.findings);
        for epilogue in epilogues {
            epilogue.conclude(&mut self.triage.findings, &mut self.printer);
        }
        if self.doubts.has_met_unread_source && !self.lapses.contains(&Lapse::Source) {
            self.lapses.insert(Lapse::UnreadSource);
        }
        let words = self.lapses.iter().map(|it| it.words());
        let checks_off = words.map(|(checks, reason)| CheckOff {
            checks: checks.into(),
            reason: reason.into(),
        });
        let report = Report {
            checks_off: checks_off.collect(),
            memory: self.holdings.memory,
            kernel_checks: self.reach.map(Summary::finish),
            ..Report::new(self.calls, self.triage.findings)
        };
        self.sites.save(&report, exit);
        self.printer.summarize(report, exit.status() != 0)
    }

    /// A program that the user stops has not failed, and a test runner has judged its own tests.
    fn weigh_attempts(&mut self, exit: Exit) {
        if exit.status() != 0 && exit.signal().is_none_or(signals::is_crash) {
            let all = 0..self.triage.findings.len();
            self.triage
                .blame(all.filter(|it| !self.checkpoints.has_told(*it)));
        }
    }

    /// Looking for a device in vain is harmless, unless the program never finds one and fails.
    fn weigh_missing_device(&mut self, exit: Exit) {
        if self.triage.findings.iter().any(startup::is_injected) {
            return;
        }
        let missing = self
            .triage
            .findings
            .iter()
            .rposition(startup::is_missing_device);
        let Some(index) = missing.filter(|_| !self.had_context) else {
            return;
        };
        self.doctor.advise(&mut self.triage.findings[index]);
        if exit.status() != 0 {
            self.triage.findings[index].severity = Severity::Error;
            self.triage.news.push(Slot {
                finding: index,
                follower: None,
            });
        }
    }
}
