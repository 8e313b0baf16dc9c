//! Shows findings on standard error as they happen.

use crate::output;
use crate::policy::Policy;
use crate::triage::Slot;
use clwhy_report::terminal::Renderer;
use clwhy_report::{Finding, Profile, Report, Severity};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Past these, the terminal would show nothing but findings. The JSON has them all.
const MOST_FINDINGS: usize = 100;
const MOST_FOLLOWERS: usize = 5;
const NOTES_ON_FAILURE: usize = 3;
/// A test that hangs never reaches its checkpoint.
const LONGEST_HOLD: Duration = Duration::from_secs(30);

/// By a finding's index.
type Severities = FxHashMap<usize, Severity>;

pub struct Printer {
    renderer: Renderer,
    pub policy: Policy,
    show_notes: bool,
    /// The severity that the user has seen each finding with.
    shown: Severities,
    followers_shown: FxHashSet<(usize, usize)>,
    /// News that a test runner may yet show itself, oldest first. None if there is no such runner.
    held: Option<VecDeque<(Instant, Slot)>>,
    /// Findings that a test has expected. They are shown at the end, if they are not excused.
    expected: Vec<Slot>,
    has_explained_break: bool,
}

impl Printer {
    pub fn new(show_notes: bool, policy: Policy) -> Self {
        Self {
            renderer: output::renderer().notes_shown(show_notes),
            policy,
            show_notes,
            shown: FxHashMap::default(),
            followers_shown: FxHashSet::default(),
            held: None,
            expected: Vec::new(),
            has_explained_break: false,
        }
    }

    /// The finding as the user is to see it, unless it is suppressed.
    pub fn judged(&mut self, findings: &[Finding], index: usize) -> Option<Finding> {
        self.policy.judge(index, &findings[index]).ok()
    }

    pub fn show(&mut self, findings: &[Finding], slot: Slot) {
        match &mut self.held {
            Some(held) if findings[slot.finding].severity > Severity::Note => {
                held.push_back((Instant::now(), slot));
            }
            _ => self.show_if(self.show_notes, findings, slot),
        }
    }

    /// From now on, news waits for a test runner to show it.
    pub fn hold(&mut self) {
        self.held.get_or_insert_default();
    }

    /// A test runner shows these findings, and has expected those with these indices.
    pub fn leave_to_runner(&mut self, shown: Severities, expected: &FxHashSet<usize>) {
        let Some(held) = &mut self.held else {
            return;
        };
        let slots = held.iter().map(|(_, slot)| *slot);
        (self.expected).extend(slots.filter(|it| expected.contains(&it.finding)));
        held.retain(|(_, it)| !shown.contains_key(&it.finding) && !expected.contains(&it.finding));
        self.shown.extend(shown);
    }

    pub fn show_overdue(&mut self, findings: &[Finding]) {
        let is_overdue = |it: &mut (Instant, Slot)| it.0.elapsed() >= LONGEST_HOLD;
        while let Some(held) = &mut self.held
            && let Some((_, slot)) = held.pop_front_if(is_overdue)
        {
            self.show_if(self.show_notes, findings, slot);
        }
    }

    pub fn show_held(&mut self, findings: &[Finding]) {
        let mut slots = std::mem::take(&mut self.expected);
        let held = self.held.iter_mut().flat_map(|it| it.drain(..));
        slots.extend(held.map(|(_, slot)| slot));
        for slot in slots {
            self.show_if(self.show_notes, findings, slot);
        }
    }

    pub fn show_even_a_note(&mut self, findings: &[Finding], finding: usize) {
        // Otherwise it comes with the news.
        if !self.show_notes {
            self.show_if(true, findings, Slot::of(finding));
        }
    }

    fn show_if(&mut self, show_notes: bool, findings: &[Finding], slot: Slot) {
        let Some(finding) = &self.judged(findings, slot.finding) else {
            return;
        };
        if finding.severity == Severity::Note && !show_notes {
            return;
        }
        let before = self.shown.insert(slot.finding, finding.severity);
        match (before, self.shown.len(), slot.follower) {
            (None, ..=MOST_FINDINGS, _) => self.show_always(finding),
            (None, count, _) if count == MOST_FINDINGS + 1 => {
                output::say("further findings are not shown; --json FILE keeps them all");
            }
            (Some(_), ..=MOST_FINDINGS, Some(index @ ..MOST_FOLLOWERS))
                if self.followers_shown.insert((slot.finding, index)) =>
            {
                output::to_stderr(&self.renderer.follower(finding, &finding.followers[index]));
            }
            (Some(before), ..=MOST_FINDINGS, _) if before < finding.severity => {
                output::to_stderr(&self.renderer.graver(finding, before));
            }
            _ => {}
        }
        if before.is_none() {
            let listed = 0..finding.followers.len();
            (self.followers_shown).extend(listed.map(|index| (slot.finding, index)));
        }
    }

    /// Adds the advice to the findings.
    pub fn show_profile(
        &mut self,
        profile: &Profile,
        findings: &mut Vec<Finding>,
        advice: Vec<Finding>,
    ) {
        output::to_stderr(&self.renderer.profile(profile));
        for piece in advice {
            findings.push(piece);
            let judged = self.judged(findings, findings.len() - 1);
            judged.inspect(|it| self.show_always(it));
        }
    }

    pub fn show_always(&self, finding: &Finding) {
        output::to_stderr(&self.renderer.finding(finding));
    }

    pub fn note_break(&mut self, debugged: bool) {
        if !debugged && !std::mem::replace(&mut self.has_explained_break, true) {
            output::say(
                "no debugger is attached, so the program goes on; try: clwhy run --break -- gdb --args PROGRAM",
            );
        }
    }

    /// Returns the report as the user's settings leave it.
    pub fn summarize(mut self, report: Report, program_failed: bool) -> Report {
        let report = std::mem::take(&mut self.policy).apply(report);
        // A program that fails with no error may have given up at a call that looked harmless.
        if program_failed && !self.show_notes && report.count(Severity::Error) == 0 {
            let is_refusal = |it: &&Finding| it.severity == Severity::Note && it.status.is_some();
            let refusals = report.findings.iter().filter(is_refusal);
            for note in refusals.tail(NOTES_ON_FAILURE) {
                self.show_always(note);
            }
        }
        output::to_stderr(&self.renderer.summary(&report));
        report
    }
}
