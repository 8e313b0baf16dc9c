//! Findings for the page: the terminal's text with its source lines, and its styles as classes.

use anstream::adapter::WinconBytes;
use anstyle::{AnsiColor, Color, Effects, Style};
use clwhy_report::Finding;
use clwhy_report::terminal::Renderer;
use serde_json::{Value, json};

pub fn describe(finding: &Finding, renderer: &Renderer) -> Value {
    let styled = renderer.finding(finding);
    // The page has a heading of its own.
    let title_lines = finding.message.trim_end().lines().count().max(1);
    let body = styled.splitn(title_lines + 1, '\n').last().unwrap_or("");
    let mut parser = WinconBytes::new();
    let pieces = parser.extract_next(body.trim_end().as_bytes());
    json!({
        "severity": finding.severity,
        "rule": finding.rule,
        "call": finding.call,
        "message": clwhy_report::plain(&finding.message),
        "count": finding.count,
        "place": finding.stack.first().map(|it| renderer.place(it)),
        "body": Vec::from_iter(pieces.map(|(style, text)| (class_of(style), text))),
    })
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
