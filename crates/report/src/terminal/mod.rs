//! Findings as text for a terminal.
//!
//! Every result ends with a line end and carries ANSI styles, for the caller to strip where they
//! are unwanted. No escape sequence from a finding's own text gets through.

mod callee;
mod details;
mod kernels;
mod place;
mod profile;
mod snippets;
mod summary;
mod sweep;
mod trail;

use crate::text::{plain, plain_lines};
use crate::{Finding, Follower, Report, Severity};
use annotate_snippets::{Group, Level, renderer};
use anstyle::Style;
use place::FrameNames;
use snippets::Snippets;
use std::path::PathBuf;

const BOLD: Style = Style::new().bold();

/// Even a file or a pipe has no use for all of a generated line.
const WIDEST_LINE: usize = 1000;
const NARROWEST_LINE: usize = 60;

#[derive(Clone, Debug)]
pub struct Renderer {
    width: usize,
    places: FrameNames,
    notes_shown: bool,
}

impl Renderer {
    /// Source lines are cut to `width` columns; pass `usize::MAX` to keep them whole.
    pub fn new(width: usize) -> Self {
        Self {
            width: width.clamp(NARROWEST_LINE, WIDEST_LINE),
            places: FrameNames(std::env::current_dir().unwrap_or_default()),
            notes_shown: false,
        }
    }

    /// Shows paths relative to `folder`, not to the working folder.
    pub fn relative_to(mut self, folder: impl Into<PathBuf>) -> Self {
        self.places = FrameNames(folder.into());
        self
    }

    /// Tells [`Self::summary`] whether the caller has printed the notes.
    pub fn notes_shown(mut self, shown: bool) -> Self {
        self.notes_shown = shown;
        self
    }

    /// `split.c:14`, or without a line `main (split+0x11a8)`.
    pub fn place(&self, frame: &crate::Frame) -> String {
        self.places.short(frame)
    }

    /// As a compiler has it, without styles: `k.cl:3:9: warning: message [rule]`.
    pub fn one_line(&self, finding: &Finding) -> String {
        let place = finding.stack.first().cloned().unwrap_or_default();
        let (file, line, column) = (
            place.file.unwrap_or_default(),
            place.line.unwrap_or(1),
            place.column.unwrap_or(1),
        );
        let call = String::from_iter(finding.call.iter().map(|it| format!("{it} ")));
        let level = summary::look(finding.severity).0;
        plain(&format!(
            "{file}:{line}:{column}: {level}: {call}{} [{}]",
            finding.message, finding.rule
        ))
        .into_owned()
            + "\n"
    }

    /// With a blank line after it.
    pub fn trail(&self, trail: &clwhy_model::in_kernel::Trail) -> String {
        trail::render(trail)
    }

    /// Where the time went, and a blank line.
    pub fn profile(&self, profile: &crate::Profile) -> String {
        profile::render(profile, &self.places)
    }

    /// One finding in full, and a blank line.
    pub fn finding(&self, finding: &Finding) -> String {
        let finding = &finding.with_readable_names();
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let sentence = match &finding.call {
            Some(call) => format!("{} {}", plain(call), plain_lines(&finding.message)),
            None => plain_lines(&finding.message),
        };
        // A secondary title, in a group of its own, is the form with no empty rows around it.
        let title = level
            .clone()
            .secondary_title(format!("{BOLD}{sentence}{BOLD:#}"))
            .id(plain(&finding.rule));
        let snippets = Snippets::of(finding, &self.places);
        let details = details::of(finding, &snippets, &self.places);
        let body = Group::with_level(level)
            .elements(snippets.elements)
            .elements(details);
        let text = renderer::Renderer::styled()
            .term_width(self.width)
            .render(&[Group::with_title(title), body]);
        format!("{}\n\n", text.trim_end())
    }

    /// One line on a failure that follows from a finding already shown.
    pub fn follower(&self, finding: &Finding, follower: &Follower) -> String {
        let style = renderer::DEFAULT_NOTE_STYLE;
        format!(
            "{style}then{style:#}: {}; it follows from {}\n",
            details::follower(follower, &self.places),
            summary::reference(finding, &self.places)
        )
    }

    /// One line on a finding that was shown with a lower severity.
    pub fn graver(&self, finding: &Finding, before: Severity) -> String {
        let style = renderer::DEFAULT_NOTE_STYLE;
        format!(
            "{style}then{style:#}: the {} above has turned out to be {}\n",
            summary::look(before).0,
            summary::reference(finding, &self.places)
        )
    }

    /// What a saved report is of, and a blank line. Empty for a report that does not say.
    pub fn origin(&self, report: &Report) -> String {
        let Some(version) = report.clwhy_version.as_deref().map(plain) else {
            return String::new();
        };
        let command = report.command_line();
        let command = command.map(|it| format!(" on: {}", plain(&it)));
        let command = command.unwrap_or_default();
        format!("{BOLD}report of clwhy {version}{BOLD:#}{command}\n\n")
    }

    /// The totals, then the counts that were not known when each finding was shown.
    pub fn summary(&self, report: &Report) -> String {
        let shown = report.findings.iter();
        let shown = shown.filter(|finding| is_shown(finding, self.notes_shown));
        let repeats = shown.filter_map(|finding| summary::repeats(finding, &self.places));
        summary::totals(report, self.notes_shown) + &repeats.collect::<String>()
    }

    /// The hidden findings with what hides each, then the suppressions that hid none.
    pub fn suppressed(&self, report: &Report) -> String {
        let hidden = report.suppressed.iter().map(|it| {
            let reason = it.reason.iter().map(|why| format!(" ({})", plain(why)));
            let (by, reason) = (plain(&it.by), reason.collect::<String>());
            let finding = self.finding(&it.finding);
            format!("{BOLD}suppressed by {by}{BOLD:#}{reason}:\n{finding}")
        });
        let unused = report.unused_suppressions.iter();
        let unused = unused.map(|it| format!("{BOLD}unused suppression:{BOLD:#} {}\n", plain(it)));
        hidden.chain(unused).collect()
    }

    /// Every finding, then the totals.
    pub fn report(&self, report: &Report, show_notes: bool) -> String {
        let shown = report.findings.iter();
        let shown = shown.filter(|finding| is_shown(finding, show_notes));
        let findings: String = shown.map(|finding| self.finding(finding)).collect();
        String::from_iter(report.watched.iter().map(trail::render))
            + &String::from_iter(report.profile.iter().map(|it| self.profile(it)))
            + &findings
            + &self.ending(report, show_notes)
    }

    /// What [`Self::report`] has after the findings.
    pub fn ending(&self, report: &Report, show_notes: bool) -> String {
        sweep::outcomes(&report.sites, show_notes, &self.places)
            + &summary::totals(report, show_notes)
    }
}

fn is_shown(finding: &Finding, show_notes: bool) -> bool {
    show_notes || finding.severity != Severity::Note
}
