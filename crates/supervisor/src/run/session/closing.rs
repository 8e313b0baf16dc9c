//! The end of a process, and of the run.

use super::Session;
use crate::output;
use crate::run::ending::{self, RunFacts};
use crate::run::kernels::Summary;
use crate::run::process::Process;
use crate::run::silence;
use clwhy_channel::ProcessId;
use clwhy_model::rules::process::incomplete_check::IncompleteCheck;
use clwhy_report::{Report, Severity};
use clwhy_sys::signals::{self, Exit, Signals};
use std::ffi::OsStr;

impl Session {
    /// A test suite starts thousands of processes, whose shared memory need not stay mapped.
    pub(super) fn retire_finished(&mut self) {
        // Messages of a process that has just ended may still be on their way.
        const GRACE: usize = 64;
        let is_finished =
            |it: &&Process| it.has_ended_well() && !self.builds.deferred.concern(it.id);
        let older = self.processes.values().rev().skip(GRACE);
        let finished = Vec::from_iter(older.filter(is_finished).map(|it| it.id));
        finished.into_iter().for_each(|id| self.retire(id, false));
    }

    fn retire(&mut self, id: ProcessId, has_failed: bool) {
        let Some(process) = self.processes.remove(&id) else {
            return;
        };
        let triage = &mut self.presenter.triage;
        self.holdings.close(&process, has_failed, triage);
        self.checkpoints.update(&process, triage);
        triage.close(id, |finding| process.shared.occurrences(finding));
        self.sites.close(&process);
        self.completeness.close(&process, has_failed);
        if let Some(summary) = &mut self.kernel_checks {
            summary.add_launches(&process.shared.launches);
        }
        self.builds.forget(id);
        self.watches.forget(id);
    }

    pub fn finish(mut self, exit: Exit, program: &OsStr, signals: Signals) -> Report {
        let has_failed = exit.status() != 0;
        let epilogues = self.explain_endings(exit);
        for id in Vec::from_iter(self.processes.keys().copied()) {
            self.retire(id, has_failed);
        }
        self.holdings.explain_kill(exit, &mut self.presenter.triage);
        self.note_gaps(exit, program);

        let mut presenter = self.presenter;
        if !self.completeness.had_context {
            presenter.weigh_missing_device(has_failed);
        }
        // A program that the user stops has not failed, and a test runner has judged its own tests.
        if has_failed && exit.signal().is_none_or(signals::is_crash) {
            let all = 0..presenter.triage.findings.len();
            let untold = all.filter(|it| !self.checkpoints.has_told(*it));
            presenter.triage.blame(untold);
        }
        self.checkpoints.excuse(&mut presenter);
        presenter.show_all();
        let (mut findings, mut printer) = (presenter.triage.findings, presenter.printer);
        for epilogue in epilogues {
            epilogue.conclude(&mut findings, &mut printer);
        }
        let calls = self.completeness.calls;
        let profile = match self
            .profiler
            .filter(|_| calls > 0)
            .map(|it| it.conclude(signals))
        {
            Some(Ok((profile, advice))) => {
                printer.show_profile(&profile, &mut findings, advice);
                Some(profile)
            }
            Some(Err(error)) => {
                output::say(&format!("no profile could be made: {error:#}"));
                None
            }
            None => None,
        };
        let report = Report {
            profile,
            checks_off: self.completeness.checks_off(self.builds.skipped_check()),
            memory: self.holdings.memory,
            watched: presenter.trails,
            kernel_checks: self.kernel_checks.map(Summary::finish),
            ..Report::new(calls, findings)
        };
        self.sites.save(&report, exit);
        printer.summarize(report, has_failed)
    }

    fn explain_endings(&mut self, exit: Exit) -> Vec<ending::Epilogue> {
        let triage = &mut self.presenter.triage;
        for process in self.processes.values_mut() {
            process.confirm_crash();
            self.watches.conclude(process, triage);
            self.admission
                .watch(&mut process.instrumented, &process.shared);
        }
        let processes = Vec::from_iter(self.processes.values());
        let (endings, running) = ending::of_all(&processes, self.program, exit);
        if exit.signal().is_none() {
            self.completeness.note_exit(&processes, &running);
        }
        let run = RunFacts {
            admission: &self.admission,
            builds: &self.builds,
            watches: &self.watches,
            waits_for_each: self.controller.controls.waits_for_each,
        };
        Vec::from_iter(endings.into_iter().map(|it| it.enter(triage, &run)))
    }

    /// Says what the run has left unchecked.
    fn note_gaps(&mut self, exit: Exit, program: &OsStr) {
        let was_signalled = exit.signal().is_some();
        let seen = &self.completeness;
        let has_errors =
            (self.presenter.triage.findings.iter()).any(|it| it.severity == Severity::Error);
        let ran_well = exit.status() == 0 && !has_errors;
        let checked = silence::check(seen.calls, program, exit, seen.unentered.first());
        if let Err(fault) = checked.and_then(|()| seen.sycl.check(seen.had_context, ran_well)) {
            self.presenter.note(fault);
        }
        if let Some(site) = self.sites.unreached() {
            self.presenter.note(IncompleteCheck::Unreached(site));
        }
        let summary = self.kernel_checks.iter();
        for warning in summary.flat_map(|it| it.warnings(&self.admission.chosen, was_signalled)) {
            self.presenter.note(warning);
        }
        for gap in self.completeness.gaps(was_signalled, self.sites.is_swept()) {
            self.presenter.note(gap);
        }
    }
}
