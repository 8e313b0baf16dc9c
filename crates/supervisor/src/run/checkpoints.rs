//! Tells a test runner what has been found since it last asked.
//!
//! Runners work side by side, so each hears only of its own process and of those that it started.

use super::presenter::Presenter;
use super::process::Process;
use crate::triage::{Slot, Triage};
use clwhy_channel::{Checkpoint, ProcessId, Reply, Request};
use clwhy_report::{Finding, Report, Severity};
use clwhy_sys::process::parent_of;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

const EXCUSE: &str = "clwhy checkpoint --expect";
const FROM_THE_FIRST: &str =
    "the numbers are those of an earlier test that had this fault at the same line";

#[derive(Default)]
struct Count {
    seen: u64,
    told: u64,
}

impl Count {
    fn tell(&mut self) -> u64 {
        (self.seen).saturating_sub(std::mem::replace(&mut self.told, self.seen))
    }
}

/// What one process has done.
#[derive(Default)]
struct ProcessCounts {
    /// Its id, then its parent's and so on up to the program. None if it ended too soon to tell.
    lineage: Option<Vec<i32>>,
    calls: Count,
    /// By index in the report.
    findings: BTreeMap<usize, Count>,
}

struct OpenCheckpoint {
    request: Request,
    runner: i32,
    checkpoint: Checkpoint,
}

#[derive(Default)]
pub struct Checkpoints {
    processes: FxHashMap<ProcessId, ProcessCounts>,
    questions: Vec<OpenCheckpoint>,
    /// How many of each finding's occurrences a runner has expected.
    expected: FxHashMap<usize, u64>,
    /// The findings that some runner has been told of.
    told: FxHashSet<usize>,
}

impl ProcessCounts {
    fn belongs_to(&self, runner: i32) -> bool {
        self.lineage.as_ref().is_none_or(|it| it.contains(&runner))
    }
}

impl Checkpoints {
    pub fn add(&mut self, process: &Process, program: i32) {
        let parent = |&pid: &i32| (pid != program).then(|| parent_of(pid))?;
        let lineage = Vec::from_iter(std::iter::successors(Some(process.pid), parent));
        let own = self.processes.entry(process.id).or_default();
        own.lineage = Some(lineage).filter(|it| it.contains(&program));
    }

    pub fn update(&mut self, process: &Process, triage: &Triage) {
        let Some(own) = self.processes.get_mut(&process.id) else {
            return;
        };
        own.calls.seen = process.shared.calls();
        own.findings.values_mut().for_each(|it| it.seen = 0);
        for (id, index) in triage.findings_of(process.id) {
            own.findings.entry(index).or_default().seen += process.shared.occurrences(id).max(1);
        }
    }

    pub fn ask(&mut self, request: Request, checkpoint: Checkpoint) {
        if let Some(runner) = parent_of(request.pid) {
            self.questions.push(OpenCheckpoint {
                request,
                runner,
                checkpoint,
            });
        }
    }

    /// Answers each runner that has no process with deferred checks still open.
    pub fn answer<'a>(
        &mut self,
        processes: impl Iterator<Item = &'a Process> + Clone,
        is_unsettled: impl Fn(ProcessId) -> bool,
        presenter: &mut Presenter,
    ) {
        for question in std::mem::take(&mut self.questions) {
            let is_asked_about = |it: &&Process| {
                (self.processes.get(&it.id)).is_some_and(|own| own.belongs_to(question.runner))
            };
            let own = Vec::from_iter(processes.clone().filter(is_asked_about));
            if own.iter().any(|it| is_unsettled(it.id)) {
                self.questions.push(question);
                continue;
            }
            own.iter().for_each(|it| self.update(it, &presenter.triage));
            let news = self.news(&question, presenter);
            let json = serde_json::to_vec(&news).unwrap_or_default();
            question.request.reply(&Reply::Findings(json), None);
        }
    }

    fn news(&mut self, question: &OpenCheckpoint, presenter: &mut Presenter) -> Report {
        let (triage, printer) = (&mut presenter.triage, &mut presenter.printer);
        let (mut calls, mut counts) = (0, BTreeMap::<usize, u64>::new());
        let processes = self.processes.values_mut();
        for own in processes.filter(|it| it.belongs_to(question.runner)) {
            calls += own.calls.tell();
            for (index, count) in &mut own.findings {
                *counts.entry(*index).or_default() += count.tell();
            }
        }
        counts.retain(|_, count| *count > 0);
        let checkpoint = &question.checkpoint;
        if checkpoint.failed {
            triage.blame(counts.keys().copied());
        }
        // Some may have waited for clang since the runner asked.
        let is_counted = |it: &mut Slot| counts.contains_key(&it.finding);
        for slot in triage.news.extract_if(.., is_counted) {
            printer.show(&triage.findings, slot);
        }
        let all = &triage.findings;
        let (mut shown, mut expected) = (FxHashMap::default(), FxHashSet::default());
        let mut findings = Vec::new();
        for (index, count) in counts {
            if checkpoint.expected.contains(&all[index].rule) {
                *self.expected.entry(index).or_default() += count;
                expected.insert(index);
            } else if let Some(mut finding) = printer.judged(all, index) {
                if !self.told.insert(index) {
                    finding.notes.push(FROM_THE_FIRST.into());
                }
                if finding.severity > Severity::Note && !checkpoint.hold {
                    shown.insert(index, finding.severity);
                }
                findings.push(Finding { count, ..finding });
            }
        }
        printer.leave_to_runner(shown, &expected);
        if checkpoint.hold {
            printer.hold();
        }
        Report::new(calls, findings)
    }

    pub fn has_told(&self, index: usize) -> bool {
        self.told.contains(&index)
    }

    /// Hides the findings that never arose unexpected. Their counts must be final.
    pub fn excuse(&self, presenter: &mut Presenter) {
        for (&index, &expected) in &self.expected {
            if expected >= presenter.triage.findings[index].count {
                presenter.printer.policy.excuse(index, EXCUSE);
            }
        }
    }
}
