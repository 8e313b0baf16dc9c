//! What the user wants done with each finding: rule levels and suppressions.

pub mod baseline;
pub mod file;
mod level;
mod pattern;
mod suppression;
#[cfg(test)]
mod tests;

pub(crate) use level::is_about_the_check;
pub use level::{Level, Levels, pages_by_name, rule_named};
pub(crate) use pattern::Pattern;
pub use suppression::Suppression;

use clwhy_report::{Finding, Report, Severity, Suppressed};
use rustc_hash::FxHashMap;
use std::path::PathBuf;

#[derive(Default)]
pub struct Policy {
    levels: Levels,
    suppressions: Vec<Suppression>,
    /// File patterns ignore the folders above this one.
    root: PathBuf,
    /// By a finding's index in its report. Each is made once, so that what a run prints agrees with
    /// its report, and a finding counts once against a suppression's limit.
    matches: FxHashMap<usize, Match>,
    /// Single findings that are hidden, by the same index, and what hides each.
    excused: FxHashMap<usize, &'static str>,
}

struct Match {
    fingerprint: String,
    suppression: Option<usize>,
}

impl Policy {
    pub fn new(settings: file::Config, root: PathBuf) -> Self {
        Self {
            levels: settings.levels,
            suppressions: settings.suppressions,
            root,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.levels.is_empty() && self.suppressions.is_empty()
    }

    pub fn excuse(&mut self, index: usize, origin: &'static str) {
        self.excused.insert(index, origin);
    }

    /// The finding with this index in its report as the user is to see it, unless it is suppressed.
    pub fn judge(&mut self, index: usize, finding: &Finding) -> Result<Finding, Box<Suppressed>> {
        let mut finding = finding.clone();
        let matched = self.matches.entry(index).or_insert_with(|| {
            let stored = finding.fingerprint.clone();
            let fingerprint = stored.unwrap_or_else(|| finding.take_fingerprint());
            let takes = |it: &mut Suppression| it.take(&finding, &fingerprint, &self.root);
            Match {
                suppression: self.suppressions.iter_mut().position(takes),
                fingerprint,
            }
        });
        finding.fingerprint = Some(matched.fingerprint.clone());
        let hidden = |finding, by: &str, reason| {
            let by = by.to_owned();
            Err(Box::new(Suppressed {
                by,
                reason,
                finding,
            }))
        };
        if let Some(suppression) = matched.suppression.map(|it| &self.suppressions[it]) {
            return hidden(finding, &suppression.origin, suppression.reason.clone());
        }
        let excuse = self.excused.get(&index).map(|it| (Level::Allow, *it));
        let Some((level, origin)) = excuse.or_else(|| self.levels.of(&finding)) else {
            return Ok(finding);
        };
        let (severity, noun) = match level {
            Level::Allow => return hidden(finding, origin, None),
            Level::Warn => (Severity::Warning, "a warning"),
            Level::Deny => (Severity::Error, "an error"),
        };
        if std::mem::replace(&mut finding.severity, severity) != severity {
            finding.notes.push(format!("{origin} makes this {noun}"));
        }
        Ok(finding)
    }

    /// What the report has already suppressed stays so.
    pub fn apply(mut self, mut report: Report) -> Report {
        let findings = std::mem::take(&mut report.findings);
        // These have had their share of any limit.
        for (index, earlier) in (findings.len()..).zip(&report.suppressed) {
            let _ = self.judge(index, &earlier.finding);
        }
        for (index, finding) in findings.iter().enumerate() {
            match self.judge(index, finding) {
                Ok(finding) => report.findings.push(finding),
                Err(suppressed) => report.suppressed.push(*suppressed),
            }
        }
        if !self.suppressions.is_empty() {
            let unused = self.suppressions.into_iter().filter(|it| it.taken == 0);
            report.unused_suppressions = unused.map(|it| it.origin).collect();
        }
        report
    }
}

fn unknown_key(typed: &str, table: &str, keys: &[&str]) -> anyhow::Error {
    let all = format!("those are {}", keys.join(", "));
    unknown(typed, &format!("a key of {table}"), keys, &all)
}

/// Refuses a name, and offers the nearest of those that are known.
fn unknown(typed: &str, noun: &str, known: &[&str], otherwise: &str) -> anyhow::Error {
    let shown: String = typed.chars().take(100).collect();
    match clwhy_model::nearest(typed, known.iter().copied()) {
        Some(nearest) => anyhow::anyhow!("{shown:?} is not {noun}; did you mean {nearest}?"),
        None => anyhow::anyhow!("{shown:?} is not {noun}; {otherwise}"),
    }
}
