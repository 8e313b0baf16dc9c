//! Puts the verdicts into words, at the user's lines.

use super::rerun::{Rerun, SweptProgram};
use super::verdict::Verdict;
use crate::run::CallSite;
use crate::triage::finding_of_run;
use clwhy_channel::Injection;
use clwhy_model::Fault;
use clwhy_model::rules::sweep::{Failing, oom_hung::OomHung, oom_leaked};
use clwhy_report::{Finding, Frame, Related};
use indexmap::IndexMap;
use std::time::Duration;

const REPLAY: &str = "replay: ";
/// The other sites that one finding lists.
const MOST_RELATED: usize = 8;

fn at(site: &CallSite, fault: impl Into<Fault>) -> Finding {
    Finding {
        call: Some(site.call.name().into()),
        stack: site.stack.clone(),
        through: site.through.clone(),
        ..finding_of_run(fault)
    }
}

fn related(site: &CallSite, message: &str) -> Related {
    Related {
        message: message.into(),
        call: Some(site.call.name().into()),
        stack: site.stack.clone(),
    }
}

pub fn injection(site: &CallSite, persistent: bool) -> Injection {
    Injection {
        site: Some(site.name.clone()),
        persistent,
        ..Injection::default()
    }
}

/// A site with the rerun that tells most about it.
pub struct Tried<'a> {
    pub site: &'a CallSite,
    pub failing: Failing,
    pub rerun: Rerun,
    pub verdict: Verdict,
}

pub fn of(program: &SweptProgram, usual: Duration, tried: Tried) -> Vec<Finding> {
    let (site, failing, record) = (tried.site, tried.failing, tried.rerun.record.as_ref());
    let latest = record.and_then(|it| it.latest_failure()).unwrap_or(site);
    let aftermath = |fault: Fault| {
        let mut finding = at(latest, fault);
        let seen = record.iter().flat_map(|it| &it.report.findings);
        finding.last_calls = seen.flat_map(|it| it.last_calls.clone()).collect();
        let injected = record.iter().flat_map(|it| it.injected());
        finding.followers = injected.flat_map(|it| it.followers.clone()).collect();
        let origin = (latest.name != site.name).then(|| related(site, "the failures began here"));
        finding.related.extend(origin);
        vec![finding]
    };
    let leak = |(creator, fault)| {
        let mut finding = at(&creator, fault);
        finding.related.push(related(site, "this call failed"));
        finding
    };
    let mut findings = match tried.verdict {
        Verdict::Handled | Verdict::NotReached => Vec::new(),
        Verdict::Crashed(fault) => aftermath(fault.into()),
        Verdict::Hung => aftermath(Fault::from(OomHung {
            failing,
            failures: latest.counts.failures,
            seconds: tried.rerun.took.as_secs_f64(),
            usual_seconds: usual.as_secs_f64(),
        })),
        Verdict::Ignored(fault) => aftermath(fault.into()),
        Verdict::Leaked(leaks) => leaks.into_iter().map(leak).collect(),
    };
    let replay = program.replay(&injection(site, failing.persistent));
    for finding in &mut findings {
        finding.notes.push(format!("{REPLAY}{replay}"));
    }
    findings
}

/// One mistake shows at many sites: a helper has several callers, and a library makes several
/// calls for one line of the user's.
pub fn merge(findings: Vec<Finding>) -> Vec<Finding> {
    let mut merged = IndexMap::<_, Finding>::new();
    for finding in findings {
        let call = finding.call.clone().filter(|_| finding.through.is_empty());
        // Each caller of a helper that creates objects has its own to release.
        let is_leak = finding.rule == oom_leaked::PAGE.name;
        let depth = if is_leak { usize::MAX } else { 1 };
        let place = Vec::from_iter(finding.stack.iter().take(depth).map(|it| Frame {
            offset: it.offset.filter(|_| it.line.is_none()),
            ..it.clone()
        }));
        let key = (finding.rule.clone(), finding.severity as u8, call, place);
        let Some(first) = merged.get_mut(&key) else {
            merged.insert(key, finding);
            continue;
        };
        let is_same_site = (&first.stack, &first.through) == (&finding.stack, &finding.through);
        let others = match is_same_site {
            true => finding.related,
            false => Vec::from_iter(alike(finding)),
        };
        first.count += 1;
        let room = MOST_RELATED.saturating_sub(first.related.len());
        first.related.extend(others.into_iter().take(room));
    }
    merged.into_values().collect()
}

fn alike(finding: Finding) -> Option<Related> {
    let replay = finding.notes.iter().find(|it| it.starts_with(REPLAY))?;
    Some(Related {
        message: format!("likewise; {replay}"),
        call: finding.call,
        stack: finding.stack,
    })
}
