//! Shows findings on standard error as they happen.

use crate::ledger::Slot;
use crate::output;
use crate::policy::Policy;
use clwhy_report::terminal::Renderer;
use clwhy_report::{Finding, Report, Severity};
use rustc_hash::FxHashSet;

/// Past these, the terminal would show nothing but findings. The JSON has them all.
const MOST_FINDINGS: usize = 100;
const MOST_FOLLOWERS: usize = 5;
const NOTES_ON_FAILURE: usize = 3;

pub struct Printer {
    renderer: Renderer,
    policy: Policy,
    show_notes: bool,
    shown: FxHashSet<usize>,
    has_explained_break: bool,
}

impl Printer {
    pub fn new(show_notes: bool, policy: Policy) -> Self {
        Self {
            renderer: output::renderer().notes_shown(show_notes),
            policy,
            show_notes,
            shown: FxHashSet::default(),
            has_explained_break: false,
        }
    }

    /// The finding as the user is to see it, unless it is suppressed.
    pub fn judged(&mut self, findings: &[Finding], index: usize) -> Option<Finding> {
        self.policy.judge(index, &findings[index]).ok()
    }

    pub fn excuse(&mut self, index: usize, origin: &'static str) {
        self.policy.excuse(index, origin);
    }

    pub fn show(&mut self, findings: &[Finding], slot: Slot) {
        self.show_if(self.show_notes, findings, slot);
    }

    pub fn show_even_a_note(&mut self, findings: &[Finding], finding: usize) {
        // Otherwise it comes with the news.
        if !self.show_notes {
            let follower = None;
            self.show_if(true, findings, Slot { finding, follower });
        }
    }

    fn show_if(&mut self, show_notes: bool, findings: &[Finding], slot: Slot) {
        let Some(finding) = &self.judged(findings, slot.finding) else {
            return;
        };
        if finding.severity == Severity::Note && !show_notes {
            return;
        }
        match (
            self.shown.insert(slot.finding),
            self.shown.len(),
            slot.follower,
        ) {
            (true, ..=MOST_FINDINGS, _) => self.show_always(finding),
            (true, count, _) if count == MOST_FINDINGS + 1 => {
                output::to_stderr(
                    "clwhy: further findings are not shown; --json FILE keeps them all\n",
                );
            }
            (false, ..=MOST_FINDINGS, Some(index @ ..MOST_FOLLOWERS)) => {
                output::to_stderr(&self.renderer.follower(finding, &finding.followers[index]));
            }
            _ => {}
        }
    }

    pub fn show_always(&self, finding: &Finding) {
        output::to_stderr(&self.renderer.finding(finding));
    }

    pub fn note_break(&mut self, debugged: bool) {
        if !debugged && !std::mem::replace(&mut self.has_explained_break, true) {
            output::to_stderr(
                "clwhy: no debugger is attached, so the program goes on; try: clwhy run --break -- gdb --args PROGRAM\n",
            );
        }
    }

    /// Returns the report as the user's settings leave it.
    pub fn summarize(mut self, report: Report, program_failed: bool) -> Report {
        let report = std::mem::take(&mut self.policy).apply(report);
        // A program that fails with no error may have given up at a call that looked harmless.
        if program_failed && !self.show_notes && report.count(Severity::Error) == 0 {
            let refusals: Vec<_> = report
                .findings
                .iter()
                .filter(|it| it.severity == Severity::Note && it.status.is_some())
                .collect();
            refusals[refusals.len().saturating_sub(NOTES_ON_FAILURE)..]
                .iter()
                .for_each(|note| self.show_always(note));
        }
        output::to_stderr(&self.renderer.summary(&report));
        report
    }
}
