//! Tells a test runner what has been found since it last asked.
//!
//! Runners work side by side, so each hears only of its own process and of those that it started.

use super::printer::Printer;
use super::process::Process;
use crate::ledger::Ledger;
use crate::linux;
use clwhy_channel::{ProcessId, Reply, Request};
use clwhy_report::{Finding, Report};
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
struct Tab {
    /// Its id, then its parent's and so on up to the program. None if it ended too soon to tell.
    lineage: Option<Vec<i32>>,
    calls: Count,
    /// By index in the report.
    findings: BTreeMap<usize, Count>,
}

struct Question {
    request: Request,
    runner: i32,
    expected: Vec<String>,
}

#[derive(Default)]
pub struct Checkpoints {
    tabs: FxHashMap<ProcessId, Tab>,
    questions: Vec<Question>,
    /// How many of each finding's occurrences a runner has expected.
    expected: FxHashMap<usize, u64>,
    /// The findings that some runner has been told of.
    told: FxHashSet<usize>,
}

impl Tab {
    fn belongs_to(&self, runner: i32) -> bool {
        self.lineage.as_ref().is_none_or(|it| it.contains(&runner))
    }
}

impl Checkpoints {
    pub fn open_tab(&mut self, process: ProcessId, pid: i32, program: i32) {
        let parent = |&pid: &i32| (pid != program).then(|| linux::parent_of(pid))?;
        let lineage = Vec::from_iter(std::iter::successors(Some(pid), parent));
        let tab = Tab {
            lineage: Some(lineage).filter(|it| it.contains(&program)),
            calls: Count::default(),
            findings: BTreeMap::new(),
        };
        self.tabs.insert(process, tab);
    }

    pub fn update(&mut self, process: &Process, ledger: &Ledger) -> Option<()> {
        let tab = self.tabs.get_mut(&process.id)?;
        tab.calls.seen = process.board.calls();
        tab.findings.values_mut().for_each(|it| it.seen = 0);
        for (id, index) in ledger.findings_of(process.id) {
            tab.findings.entry(index).or_default().seen += process.board.occurrences(id).max(1);
        }
        Some(())
    }

    pub fn ask(&mut self, request: Request, expected: Vec<String>) {
        self.questions
            .extend(linux::parent_of(request.pid).map(|runner| Question {
                request,
                runner,
                expected,
            }));
    }

    /// Answers each runner that has no process with suspicions still open.
    pub fn answer<'a>(
        &mut self,
        processes: impl Iterator<Item = &'a Process> + Clone,
        is_unsettled: impl Fn(ProcessId) -> bool,
        ledger: &Ledger,
        printer: &mut Printer,
    ) {
        for question in std::mem::take(&mut self.questions) {
            let is_asked_about = |it: &&Process| {
                (self.tabs.get(&it.id)).is_some_and(|tab| tab.belongs_to(question.runner))
            };
            let own = Vec::from_iter(processes.clone().filter(is_asked_about));
            if own.iter().any(|it| is_unsettled(it.id)) {
                self.questions.push(question);
                continue;
            }
            own.iter().for_each(|it| _ = self.update(it, ledger));
            let news = self.news(&question, &ledger.findings, printer);
            let json = serde_json::to_vec(&news).unwrap_or_default();
            question.request.reply(&Reply::Findings(json), None);
        }
    }

    fn news(&mut self, question: &Question, all: &[Finding], printer: &mut Printer) -> Report {
        let (mut calls, mut counts) = (0, BTreeMap::<usize, u64>::new());
        let tabs = self.tabs.values_mut();
        for tab in tabs.filter(|it| it.belongs_to(question.runner)) {
            calls += tab.calls.tell();
            for (index, count) in &mut tab.findings {
                *counts.entry(*index).or_default() += count.tell();
            }
        }
        let mut findings = Vec::new();
        for (index, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
            if question.expected.contains(&all[index].rule) {
                *self.expected.entry(index).or_default() += count;
            } else {
                let is_repeat = !self.told.insert(index);
                findings.extend(printer.judged(all, index).map(|mut it| {
                    it.notes.extend(is_repeat.then(|| FROM_THE_FIRST.into()));
                    Finding { count, ..it }
                }));
            }
        }
        Report::new(calls, findings)
    }

    /// Hides the findings that never arose unexpected. Their counts must be final.
    pub fn excuse(&self, findings: &[Finding], printer: &mut Printer) {
        for (&index, &expected) in &self.expected {
            if expected >= findings[index].count {
                printer.excuse(index, EXCUSE);
            }
        }
    }
}
