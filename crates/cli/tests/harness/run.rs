//! What came of a run, and assertions on it that show the whole text when they fail.

use super::job::{Execute, Job};
use clwhy_report::{Finding, Report, Severity};
use std::path::Path;
use std::process::Command;

pub const REPORT: &str = "report.json";
/// What the prelude exits with when the test's own set-up fails.
const SET_UP_FAILED: i32 = 77;

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub report: Report,
}

impl Run {
    /// Runs clwhy, and meanwhile `act`, before its input is closed.
    #[track_caller]
    pub(super) fn of(clwhy: &mut Command, report: &Path, act: impl FnOnce(&mut Job)) -> Self {
        // An earlier run's report must not pass for this one's.
        _ = std::fs::remove_file(report);
        let mut job = clwhy.start();
        act(&mut job);
        let outcome = job.outcome();
        let (status, stderr) = (outcome.status, outcome.stderr);
        assert!(status >= 0, "clwhy itself was killed:\n{stderr}");
        assert!(status != SET_UP_FAILED, "{stderr}");
        let json = std::fs::read(report).unwrap_or_default();
        Self {
            report: Report::from_json(&json).unwrap_or_else(|error| panic!("{error}\n{stderr}")),
            status,
            stdout: outcome.stdout,
            stderr,
        }
    }

    /// The errors and warnings.
    pub fn alarms(&self) -> Vec<&Finding> {
        let findings = self.report.findings.iter();
        findings.filter(|it| it.severity > Severity::Note).collect()
    }

    /// The rule of each error and warning.
    pub fn rules(&self) -> Vec<&str> {
        self.alarms().into_iter().map(|it| &*it.rule).collect()
    }

    /// The findings of this rule, notes included.
    pub fn all(&self, rule: &str) -> Vec<&Finding> {
        let findings = self.report.findings.iter();
        findings.filter(|it| it.rule == rule).collect()
    }

    /// The errors, and the warnings on calls that were refused without harm.
    pub fn failures(&self) -> Vec<&Finding> {
        let mut alarms = self.alarms();
        alarms
            .retain(|it| it.severity == Severity::Error || it.notes().contains("trying this out"));
        alarms
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        let is_clean = self.alarms().is_empty() && self.status == 0 && self.report.calls > 0;
        assert!(is_clean, "exit {}\n{}", self.status, self.stderr);
    }

    /// It is clean, and says that it did without the checks whose name starts so, and no others.
    #[track_caller]
    pub fn assert_off(&self, checks: &str) {
        self.assert_clean();
        self.stderr.has(&format!("; off: {checks}"));
        let off = &self.report.checks_off[..];
        let is_alone = matches!(off, [it] if it.checks.starts_with(checks));
        assert!(is_alone, "{off:?}");
    }

    /// The one error or warning, which must be of this rule.
    #[track_caller]
    pub fn only(&self, rule: &str) -> &Finding {
        assert_eq!(self.rules(), [rule], "{}", self.stderr);
        self.alarms()[0]
    }

    /// The first finding of this rule, which may be a note.
    #[track_caller]
    pub fn first(&self, rule: &str) -> &Finding {
        self.all(rule).first().expect(&self.stderr)
    }
}

pub trait Text: AsRef<str> {
    #[track_caller]
    fn has(&self, words: &str) -> &Self {
        let text = self.as_ref();
        assert!(text.contains(words), "no {words:?} in:\n{text}");
        self
    }

    #[track_caller]
    fn has_all(&self, all: &[&str]) -> &Self {
        for words in all {
            self.has(words);
        }
        self
    }

    #[track_caller]
    fn lacks(&self, words: &str) -> &Self {
        let text = self.as_ref();
        assert!(!text.contains(words), "{words:?} is in:\n{text}");
        self
    }
}

impl Text for str {}

/// The parts of a finding that tests read most.
pub trait Explained {
    fn help(&self) -> &str;
    fn notes(&self) -> String;
    /// Of the innermost frame.
    fn line(&self) -> u32;
    fn line_in_main(&self) -> Option<u32>;
    fn json(&self) -> String;
    /// Asserts that each of these stands somewhere in it.
    fn says(&self, facts: &[&str]);
}

impl Explained for Finding {
    #[track_caller]
    fn help(&self) -> &str {
        self.help.as_deref().expect("a finding with help")
    }

    fn notes(&self) -> String {
        self.notes.join("\n")
    }

    #[track_caller]
    fn line(&self) -> u32 {
        self.stack[0].line.expect("a finding with a line")
    }

    fn line_in_main(&self) -> Option<u32> {
        let mut frames = self.stack.iter();
        let main = frames.find(|it| it.function.as_deref() == Some("main"))?;
        main.line
    }

    fn json(&self) -> String {
        serde_json::to_string(self).unwrap()
    }

    #[track_caller]
    fn says(&self, facts: &[&str]) {
        self.json().has_all(facts);
    }
}
