//! Puts the verdicts into words, at the user's lines.

use super::trial::{Subject, Target};
use super::verdict::Verdict;
use super::{Baseline, Tried};
use crate::run::CallSite;
use crate::triage::Places;
use clwhy_channel::Draft;
use clwhy_model::rules::sweep::{
    Failing, oom_crashed::OomCrashed, oom_hung::OomHung, oom_ignored::OomIgnored,
    oom_leaked::OomLeaked,
};
use clwhy_model::{Fault, FaultClass};
use clwhy_report::{Finding, Frame, Related, Severity};
use rustc_hash::FxHashMap;
use std::time::Duration;

const REPLAY: &str = "replay: ";
/// The other sites that one finding lists.
const MOST_RELATED: usize = 8;

pub fn of_fault(fault: impl Into<Fault>) -> Finding {
    let draft = Draft::of_run(&fault.into());
    let severity = match draft.class {
        FaultClass::Harmless => Severity::Note,
        FaultClass::Likely => Severity::Warning,
        _ => Severity::Error,
    };
    Places::default().finding(&draft, severity)
}

fn at(site: &CallSite, fault: impl Into<Fault>) -> Finding {
    Finding {
        call: Some(site.call.name().into()),
        stack: site.stack.clone(),
        through: site.through.clone(),
        ..of_fault(fault)
    }
}

fn related(site: &CallSite, message: &str) -> Related {
    Related {
        message: message.into(),
        call: Some(site.call.name().into()),
        stack: site.stack.clone(),
    }
}

pub fn of(subject: &Subject, usual: Duration, tried: &Tried) -> Vec<Finding> {
    let Tried {
        site,
        persistent,
        trial,
        verdict,
    } = tried;
    let (persistent, record) = (*persistent, trial.record.as_ref());
    let failing = Failing {
        call: site.call,
        persistent,
    };
    let latest = record.and_then(|it| it.latest_failure()).unwrap_or(site);
    let aftermath = |place: &CallSite, fault: Fault| {
        let mut finding = at(place, fault);
        let seen = record.iter().flat_map(|it| &it.report.findings);
        finding.last_calls = seen.flat_map(|it| it.last_calls.clone()).collect();
        let injected = record.iter().flat_map(|it| it.injected());
        finding.followers = injected.flat_map(|it| it.followers.clone()).collect();
        finding
            .related
            .extend((place.name != site.name).then(|| related(site, "the failures began here")));
        vec![finding]
    };
    let mut findings = match verdict {
        Verdict::Handled | Verdict::NotReached => Vec::new(),
        Verdict::Crashed {
            signal,
            on_purpose,
            last_words,
        } => {
            let (signal, on_purpose) = (signal.clone(), *on_purpose);
            aftermath(
                latest,
                OomCrashed {
                    failing,
                    signal,
                    on_purpose,
                    last_words: last_words.clone(),
                }
                .into(),
            )
        }
        Verdict::Hung => {
            let (seconds, usual_seconds) = (trial.took.as_secs_f64(), usual.as_secs_f64());
            let failures = latest.counts.failures;
            aftermath(
                latest,
                OomHung {
                    failing,
                    failures,
                    seconds,
                    usual_seconds,
                }
                .into(),
            )
        }
        Verdict::Ignored(sign) => aftermath(
            latest,
            OomIgnored {
                failing,
                sign: sign.clone(),
            }
            .into(),
        ),
        Verdict::Leaked(leaks) => {
            let leak = |(creator, count): &(CallSite, u64)| {
                let mut finding = at(
                    creator,
                    OomLeaked {
                        failing,
                        creator: creator.call,
                        count: *count,
                    },
                );
                finding.related.push(related(site, "this call failed"));
                finding
            };
            leaks.iter().map(leak).collect()
        }
    };
    let replay = subject.replay(Target {
        site: &site.name,
        persistent,
        scribbles: false,
    });
    for finding in &mut findings {
        finding.notes.push(format!("{REPLAY}{replay}"));
    }
    findings
}

/// One mistake shows at many sites: a helper has several callers, and a library makes several
/// calls for one line of the user's.
pub fn merge(findings: Vec<Finding>) -> Vec<Finding> {
    let (mut merged, mut known) = (Vec::<Finding>::new(), FxHashMap::default());
    for finding in findings {
        let call = finding.call.clone().filter(|_| finding.through.is_empty());
        // Each caller of a helper that creates objects has its own to release.
        let depth = if finding.rule == "oom-leaked" {
            usize::MAX
        } else {
            1
        };
        let place = Vec::from_iter(finding.stack.iter().take(depth).map(|it| Frame {
            offset: it.offset.filter(|_| it.line.is_none()),
            ..it.clone()
        }));
        let key = (finding.rule.clone(), finding.severity as u8, call, place);
        let index = *known.entry(key).or_insert(merged.len());
        let Some(first) = merged.get_mut(index) else {
            merged.push(finding);
            continue;
        };
        let is_same_site = (&first.stack, &first.through) == (&finding.stack, &finding.through);
        let others = if is_same_site {
            finding.related
        } else {
            Vec::from_iter(alike(finding))
        };
        first.count += 1;
        let room = MOST_RELATED.saturating_sub(first.related.len());
        first.related.extend(others.into_iter().take(room));
    }
    merged
}

fn alike(finding: Finding) -> Option<Related> {
    let replay = finding.notes.iter().find(|it| it.starts_with(REPLAY))?;
    Some(Related {
        message: format!("likewise; {replay}"),
        call: finding.call,
        stack: finding.stack,
    })
}

/// What says that the baseline itself went unchecked.
pub fn of_baseline(baseline: &Baseline) -> impl Iterator<Item = Finding> {
    let findings = baseline.record.report.findings.iter();
    findings
        .filter(|it| ["no-calls", "incomplete-check"].contains(&&*it.rule))
        .cloned()
}
