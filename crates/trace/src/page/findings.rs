//! Findings for the page: the terminal's text with its source lines, and its styles as classes.

use anstream::adapter::WinconBytes;
use anstyle::{AnsiColor, Color, Effects, Style};
use clwhy_report::terminal::Renderer;
use clwhy_report::{Finding, Profile, Report, plain};
use serde_json::{Value, json};
use std::cmp::Reverse;

pub const MOST: usize = 1000;

/// Advice in the report's order, and then the other findings, the gravest first.
pub fn in_order(report: &Report) -> impl Iterator<Item = &Finding> {
    let mut findings = Vec::from_iter(&report.findings);
    findings.sort_by_key(|it| it.saving.is_none().then_some(Reverse(it.severity)));
    findings.into_iter().take(MOST)
}

/// If the trace marks the call at which it was first found, and that is drawn by itself, `found` is
/// its track and its index.
pub fn describe(
    finding: &Finding,
    is_marked: bool,
    found: Option<[usize; 2]>,
    renderer: &Renderer,
) -> Value {
    let finding = &finding.with_readable_names();
    let styled = renderer.finding(finding);
    // The page has a heading of its own.
    let title_lines = finding.message.trim_end().lines().count().max(1);
    let body = styled.splitn(title_lines + 1, '\n').last().unwrap_or("");
    json!({
        "severity": finding.severity,
        "rule": finding.rule,
        "call": finding.call,
        "message": Vec::from_iter(finding.message.trim_end().lines().map(plain)).join("\n"),
        "count": finding.count,
        "stack": Vec::from_iter(finding.stack.iter().map(|it| renderer.place(it))),
        "kernel": finding.kernel.as_ref().and_then(|it| it.name.as_deref().map(plain)),
        "was_refused": finding.status.is_some_and(|it| !it.is_success()),
        "ended_the_run": !finding.last_calls.is_empty(),
        "is_marked": is_marked,
        "found": found,
        "saving": finding.saving,
        "body": pieces(body),
    })
}

pub fn profile(profile: &Profile, renderer: &Renderer) -> Value {
    json!({ "duration": profile.duration, "text": pieces(&renderer.profile(profile)) })
}

/// What the terminal prints after the findings.
pub fn summary(report: &Report, renderer: &Renderer) -> Value {
    let trails = String::from_iter(report.watched.iter().map(|it| renderer.trail(it)));
    pieces(&(trails + &renderer.ending(report, true)))
}

fn pieces(styled: &str) -> Value {
    let mut parser = WinconBytes::new();
    let pieces = parser.extract_next(styled.trim_end().as_bytes());
    Value::from_iter(pieces.map(|(style, text)| json!([class_of(style), text])))
}

fn class_of(style: Style) -> &'static str {
    use AnsiColor::*;
    match style.get_fg_color() {
        Some(Color::Ansi(Red | BrightRed)) => "error",
        Some(Color::Ansi(Yellow | BrightYellow)) => "warning",
        Some(Color::Ansi(Green | BrightGreen)) => "note",
        Some(_) => "margin",
        None if style.get_effects().contains(Effects::BOLD) => "strong",
        None => "",
    }
}
