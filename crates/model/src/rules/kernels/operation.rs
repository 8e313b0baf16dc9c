//! What the faults of a kernel's arithmetic have in common, and the words for it.

use super::incident::{FaultyAccess, Incident, LaunchFacts, QuotedSite};
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::{CheckSite, Operands, Wrong};
use clwhy_launch::number::{NumberType, Scalar};

const MOST_OTHERS: usize = 4;
const ENDLESS: &str = "a loop was still going long after this, and likely never ends; the instrumented kernel left it";

/// The operations with wrong operands that are `wanted`.
pub fn gather<Rule>(
    report: &LaunchReport,
    rule: fn(Incident<Operands>) -> Rule,
    wanted: impl Fn(&CheckSite, &Operands) -> bool,
) -> Vec<Rule> {
    report.gather(rule, |it| match it.wrong {
        Wrong::Operands(operands)
            if wanted(report.instrumented.sites.get(it.site as usize)?, &operands) =>
        {
            Some(operands)
        }
        _ => None,
    })
}

/// That of the operation's result, or of each of its lanes.
pub fn result_type(site: &CheckSite) -> Option<Scalar> {
    Some(NumberType::named(&site.element)?.scalar)
}

/// `left is -0.25 and n is 3`. An operand that is a literal speaks for itself.
pub fn values(site: &CheckSite, operands: &Operands) -> Option<String> {
    // A negation is checked as a subtraction from 0.
    let skipped =
        usize::from(site.name == "-" && site.operands.len() == 1 && operands.values[1].is_some());
    let is_literal = |text: &str| {
        text.trim_end_matches(['f', 'F', 'u', 'U', 'l', 'L'])
            .parse::<f64>()
            .is_ok()
    };
    let pairs = site
        .operands
        .iter()
        .zip(&operands.values[skipped..])
        .filter(|it| !is_literal(it.0));
    let mut told: Vec<_> = pairs
        .filter_map(|(text, value)| Some(format!("{text} is {}", (*value)?)))
        .collect();
    told.dedup();
    let lane = String::from_iter(operands.lane.map(|it| format!(" in lane {it}")));
    (!told.is_empty()).then(|| list(told, "and") + &lane)
}

/// `what` continues "launch 3 of `drain`, which". `detail` tells of the numbers at a site.
pub fn describe<Numbers>(
    incident: &Incident<Numbers>,
    what: String,
    detail: impl Fn(&FaultyAccess<Numbers>) -> Option<String>,
) -> Diagnosis {
    let Incident {
        launch,
        first,
        others,
    } = incident;
    let LaunchFacts { kernel, number, .. } = launch;
    let remark = |it: &FaultyAccess<Numbers>| {
        let item = format!("in work-item {}", launch.item(it.work_items.first));
        detail(it).map_or(item.clone(), |detail| format!("{detail}, {item}"))
    };
    let told =
        |it: &FaultyAccess<Numbers>| format!("{}: {}", it.source.quoted(kernel, false), remark(it));
    let (others, rest) = others.split_at(others.len().min(MOST_OTHERS));
    let diagnosis = Diagnosis::new(format!(
        "starts launch {number} of `{kernel}`, which {what}"
    ))
    .label(launch.to_string())
    .excerpts(first.source.excerpt(remark(first)))
    .note(told(first))
    .note(format!(
        "it happens in {}",
        launch.work_items(first.work_items)
    ))
    .notes(others.iter().map(|it| format!("also, {}", told(it))))
    .notes(
        (!rest.is_empty())
            .then(|| format!("so it does at {}", counted(rest.len() as u64, "more place"))),
    )
    .note_if(launch.was_stuck, ENDLESS);
    let QuotedSite { site, .. } = &first.source;
    Diagnosis {
        kernel_name: Some(kernel.clone()),
        kernel_line: site.place.known(),
        lacks_kernel_line: site.place.known().is_none(),
        kernel_file: site.place.file.clone(),
        ..diagnosis
    }
}

pub fn describe_operands(incident: &Incident<Operands>, what: String) -> Diagnosis {
    describe(incident, what, |it| values(&it.source.site, &it.numbers))
}
