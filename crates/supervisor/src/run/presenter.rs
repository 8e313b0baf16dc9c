//! The findings of a run in progress, and when each is shown.

use super::printer::Printer;
use super::startup::{self, Consultation};
use crate::triage::{Fate, Key, Slot, Triage};
use clwhy_channel::{Answer, Draft, ProcessId, Reply};
use clwhy_model::Fault;
use clwhy_model::in_kernel::Trail;
use clwhy_report::Severity;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// A finding waits this long for the driver's answer. The call may be one that hangs.
const ANSWER_PATIENCE: Duration = Duration::from_millis(500);

/// A failed attempt waits this long to be shown. Most programs use the result or give up at once,
/// and their finding is then shown as the error that it is.
const ATTEMPT_PATIENCE: Duration = Duration::from_millis(500);

pub struct Presenter {
    pub triage: Triage,
    pub printer: Printer,
    pub doctor: Consultation,
    pub trails: Vec<Trail>,
    /// They are shown or saved.
    are_notes_read: bool,
    unanswered: VecDeque<(Instant, Key)>,
    /// Since when the news has waited for what comes of an attempt.
    attempted: Option<Instant>,
}

impl Presenter {
    pub fn new(printer: Printer, are_notes_read: bool) -> Self {
        Self {
            are_notes_read,
            triage: Triage::default(),
            printer,
            doctor: Consultation::default(),
            trails: Vec::new(),
            unanswered: VecDeque::new(),
            attempted: None,
        }
    }

    /// The fault of a call that the driver has yet to answer.
    pub fn open(&mut self, key: Key, draft: Draft) {
        self.triage.open(key, draft);
        self.unanswered.push_back((Instant::now(), key));
    }

    pub fn answer(&mut self, process: ProcessId, answer: Answer) {
        self.unanswered.retain(|it| it.1 != (process, answer.id));
        self.triage.answer(process, answer);
    }

    /// How much longer the oldest unanswered fault may wait.
    pub fn patience(&self) -> Option<Duration> {
        let (since, _) = self.unanswered.front()?;
        Some(ANSWER_PATIENCE.saturating_sub(since.elapsed()))
    }

    pub fn stop_waiting(&mut self) {
        if let Some((_, key)) = self.unanswered.pop_front() {
            self.triage.weigh(key, Fate::Open);
        }
    }

    pub fn show_trail(&mut self, trail: Trail) {
        self.show_news();
        crate::output::to_stderr(&crate::output::renderer().trail(self.trails.push_mut(trail)));
    }

    /// A finding about the run as a whole.
    pub fn note(&mut self, fault: impl Into<Fault>) {
        self.triage.add(&Draft::of_run(&fault.into()));
    }

    /// For what is harmless, and yet the user must know. A repeat is not shown again.
    pub fn announce(&mut self, enter: impl FnOnce(&mut Triage)) {
        let next = self.triage.findings.len();
        enter(&mut self.triage);
        if next < self.triage.findings.len() {
            self.printer.show_even_a_note(&self.triage.findings, next);
        }
    }

    /// Shows the finding at which a probe is about to stop, and says whether it should.
    pub fn break_at(&mut self, key: Key, debugged: bool) -> Reply {
        let index = self.triage.weigh(key, Fate::Open);
        self.show_all();
        if index.is_some_and(|it| self.printer.judged(&self.triage.findings, it).is_none()) {
            return Reply::Suppressed;
        }
        self.printer.note_break(debugged);
        Reply::Shown
    }

    /// Shows what has no more reason to wait.
    pub fn show_due(&mut self) {
        let mut news = self.triage.news.iter();
        let awaits_an_attempt = news.any(|it| self.triage.is_tentative(it.finding))
            && self.attempted.get_or_insert_with(Instant::now).elapsed() < ATTEMPT_PATIENCE;
        if !awaits_an_attempt {
            self.show_news();
        }
        self.printer.show_overdue(&self.triage.findings);
    }

    pub fn show_news(&mut self) {
        self.attempted = None;
        for slot in std::mem::take(&mut self.triage.news) {
            if self.triage.findings[slot.finding].severity > Severity::Note {
                self.doctor.advise(&mut self.triage.findings[slot.finding]);
            }
            self.printer.show(&self.triage.findings, slot);
        }
    }

    /// With what was held back for a test runner.
    pub fn show_all(&mut self) {
        self.show_news();
        self.printer.show_held(&self.triage.findings);
    }

    /// For a program that never had a context. Looking for a device in vain is harmless, unless the
    /// program then fails.
    pub fn weigh_missing_device(&mut self, has_failed: bool) {
        let findings = &mut self.triage.findings;
        if findings.iter().any(startup::is_injected) {
            return;
        }
        let Some(index) = findings.iter().rposition(startup::is_missing_device) else {
            return;
        };
        // The doctor takes longer than many a program that falls back on the CPU.
        let judged = self.printer.judged(findings, index);
        if has_failed
            || self.are_notes_read
            || judged.is_some_and(|it| it.severity > Severity::Note)
        {
            self.doctor.advise(&mut findings[index]);
        }
        if has_failed {
            findings[index].severity = Severity::Error;
            self.triage.news.push(Slot::of(index));
        }
    }
}
