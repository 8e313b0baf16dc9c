//! The last lines of a run.

use super::{BOLD, place::FrameNames};
use crate::text::{counted, plain};
use crate::{CheckOff, Finding, Memory, Report, Severity};
use annotate_snippets::renderer::{DEFAULT_ERROR_STYLE, DEFAULT_NOTE_STYLE, DEFAULT_WARNING_STYLE};
use anstyle::Style;
use clwhy_model::rounded;
use itertools::Itertools;

pub fn totals(report: &Report, notes_shown: bool) -> String {
    let mut parts = vec![match report.calls {
        0 => format!("{DEFAULT_WARNING_STYLE}no OpenCL calls were seen{DEFAULT_WARNING_STYLE:#}"),
        calls => counted(calls, "OpenCL call"),
    }];
    if report.calls > 0 && report.count(Severity::Error) == 0 {
        parts.push("no errors".to_owned());
    }
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let (name, style) = look(severity);
        match report.count(severity) as u64 {
            0 => {}
            count if severity == Severity::Note && !notes_shown => {
                let them = if count == 1 { "it" } else { "them" };
                parts.push(format!("{} (--notes shows {them})", counted(count, name)));
            }
            count => parts.push(format!("{style}{}{style:#}", counted(count, name))),
        }
    }
    if !report.suppressed.is_empty() {
        parts.push(format!("{} suppressed", report.suppressed.len()));
    }
    let peak = peak(&report.memory).unwrap_or_default();
    let reach = report.kernel_checks.as_ref().map(super::kernels::reach);
    let off = checks_off(report).unwrap_or_default();
    reach.unwrap_or_default() + &format!("{BOLD}clwhy:{BOLD:#} {}{peak}{off}\n", parts.join(", "))
}

fn checks_off(report: &Report) -> Option<String> {
    let spell = |it: &CheckOff| format!("{} ({})", plain(&it.checks), plain(&it.reason));
    let all = report.checks_off.iter().map(spell).join(", ");
    (!all.is_empty())
        .then(|| format!("; {DEFAULT_WARNING_STYLE}off{DEFAULT_WARNING_STYLE:#}: {all}"))
}

/// Of the fullest device.
fn peak(memory: &Memory) -> Option<String> {
    let device = memory.fullest_device()?;
    let short = |size| rounded(size).unwrap_or_else(|| counted(size, "byte"));
    let (peak, size) = (short(device.peak), short(device.size));
    let mut text = format!("; peak memory {peak} of {size}");
    if memory.devices.len() > 1 {
        text += &format!(" on {}", plain(&device.name));
    }
    // It is news only if it would take much more of the device.
    let has_unused = device.peak_created.saturating_sub(device.peak) > device.size / 100;
    if has_unused {
        text += &format!(" ({} with unused buffers)", short(device.peak_created));
    }
    (device.peak > 0 || has_unused).then_some(text)
}

/// A line for a finding that happened again or made later calls fail.
pub fn repeats(finding: &Finding, places: &FrameNames) -> Option<String> {
    let followers = finding.followers.iter();
    let failures = followers.fold(0, |sum: u64, follower| sum.saturating_add(follower.count));
    let happened = || format!("happened {} times", finding.count);
    let failed = || match finding.rule.starts_with("first-") {
        true => format!("spread to {}", counted(failures, "later launch")),
        false => format!("made {} fail", counted(failures, "later call")),
    };
    let what = match (finding.count > 1 && finding.saving.is_none(), failures > 0) {
        (false, false) => return None,
        (true, false) => happened(),
        (false, true) => failed(),
        (true, true) => format!("{} and {}", happened(), failed()),
    };
    Some(format!("  {} {what}\n", reference(finding, places)))
}

/// `error[buffer-range] at split.c:14`: enough to find a finding again further up.
pub fn reference(finding: &Finding, places: &FrameNames) -> String {
    let (name, style) = look(finding.severity);
    let place = match (finding.stack.first(), &finding.call) {
        (Some(frame), _) => format!(" at {}", places.short(frame)),
        (None, Some(call)) => format!(" in {}", plain(call)),
        (None, None) => String::new(),
    };
    format!("{style}{name}[{}]{style:#}{place}", plain(&finding.rule))
}

pub fn look(severity: Severity) -> (&'static str, Style) {
    match severity {
        Severity::Error => ("error", DEFAULT_ERROR_STYLE),
        Severity::Warning => ("warning", DEFAULT_WARNING_STYLE),
        Severity::Note => ("note", DEFAULT_NOTE_STYLE),
    }
}
