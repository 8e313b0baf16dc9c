//! Decides what a run says about clwhy.

use super::host::Run;
use super::tally::Outcome;
use crate::case::Case;

/// An outcome, and what was seen.
pub type Verdict = (Outcome, String);

/// The hashes of a run that ended well.
pub fn hashes(run: &Run) -> Result<&str, String> {
    match &run.hashes {
        Ok(_) if run.crashed => Err("failed after the kernel had run".into()),
        Ok(hashes) => Ok(hashes),
        Err(reason) => Err(reason.clone()),
    }
}

pub fn correct_kernel(run: &Run, bare: &str) -> Verdict {
    let hashes = match hashes(run) {
        Ok(hashes) => hashes,
        Err(reason) => return (Outcome::Crashed, reason),
    };
    if let Some(finding) = run.findings.iter().find(|it| it.severity != "note") {
        return (Outcome::FalseAlarm, finding.to_string());
    }
    if let Some((hash, _)) = hashes.split(' ').zip(bare.split(' ')).find(|(a, b)| a != b) {
        let position = hash.split(':').next().unwrap_or_default();
        return (Outcome::Differing, format!("in argument {position}"));
    }
    let mut findings = run.findings.iter();
    if let Some(finding) = findings.find(|it| it.rule == "instrumented-kernel-differs") {
        return (Outcome::OriginalKept, finding.to_string());
    }
    unchecked(run).unwrap_or((Outcome::Equal, String::new()))
}

pub fn faulty_kernel(run: &Run, case: &Case) -> Verdict {
    if let Err(reason) = hashes(run) {
        // clwhy hands the program's own build to the driver unchanged.
        return match reason.starts_with("refused to build") {
            true => (Outcome::DriverFailed, reason),
            false => (Outcome::Crashed, reason),
        };
    }
    let (rule, lines) = (case.fault.rule(), &case.fault_lines);
    let of_rule = run.findings.iter().filter(|it| it.rule == rule);
    let mut named = of_rule.filter_map(|it| it.line());
    if named.any(|line| lines.contains(&line)) {
        return (Outcome::Found(case.fault), String::new());
    }
    let got = (run.findings.first()).map_or("nothing".into(), ToString::to_string);
    let missed = format!("expected {rule} in lines {lines:?}, got {got}");
    unchecked(run).unwrap_or((Outcome::Missed(case.fault), missed))
}

fn unchecked(run: &Run) -> Option<Verdict> {
    let reason = match &run.check {
        Some(check) if check.checked => return None,
        Some(check) => (check.omissions.first()).map_or("no reason is given", |it| &it.reason),
        None => "the report does not list it",
    };
    Some((Outcome::Unchecked, reason.into()))
}
