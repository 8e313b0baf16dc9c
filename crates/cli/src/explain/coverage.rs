//! Generates `docs/coverage.md` from the conditions and the rules that they name.

use super::knowledge::conditions_in_full;
use clwhy_api::{CallId, Status, status};
use clwhy_model::PAGES;
use itertools::Itertools;
use std::collections::BTreeSet;

const HANDLE_RULES: [&str; 4] = [
    "null-handle",
    "released-object",
    "unknown-handle",
    "wrong-handle-kind",
];

/// Why a condition has no rule: the name in the conditions' file, a few words, and the reason.
const REASONS: [(&str, &str, &str); 6] = [
    (
        "@room",
        "resources",
        "The arguments do not show what the driver has left. Where clwhy knows of a likely cause, it names that.",
    ),
    (
        "@driver",
        "driver",
        "It depends on a state of the driver that no query tells.",
    ),
    (
        "@compiler",
        "compiled code",
        "It lies in the compiled kernel, which no query describes.",
    ),
    (
        "@formats",
        "formats",
        "OpenCL lists image formats for a whole context, not for one of its devices.",
    ),
    (
        "@gl",
        "OpenGL",
        "It lies on OpenGL's side, which clwhy does not see.",
    ),
    (
        "@extension",
        "other extension",
        "It belongs to an extension that clwhy has no rules for.",
    ),
];

struct ConditionRow {
    status: Status,
    condition: &'static str,
    checks: &'static str,
}

fn rows(call: CallId) -> impl Iterator<Item = ConditionRow> {
    status::ALL.iter().flat_map(move |&(status, _)| {
        conditions_in_full(status, call).map(move |(condition, checks)| ConditionRow {
            status,
            condition,
            checks,
        })
    })
}

/// Without those that nearly every call has, which the page states once.
fn own_rows(call: CallId) -> impl Iterator<Item = ConditionRow> {
    rows(call)
        .filter(|it| it.checks != "@room" || it.status == status::CL_MEM_OBJECT_ALLOCATION_FAILURE)
}

impl ConditionRow {
    fn markdown(&self) -> String {
        let reason = |word: &str| REASONS.iter().find(|it| it.0 == word);
        let check = |word: &str| match (reason(word), word.strip_suffix('?')) {
            (Some((_, reason, _)), _) => format!("not checked: {reason}"),
            (_, Some(rule)) => format!("{rule} †"),
            _ => word.to_owned(),
        };
        let checks = self.checks.split(' ').map(check).join(", ");
        let code = self.status.name().unwrap_or_default();
        format!("| `{code}` | {} | {checks} |\n", self.condition)
    }
}

fn section(call: CallId) -> Option<String> {
    let rows = String::from_iter(own_rows(call).map(|row| row.markdown()));
    let lead = match (call.recorded(), call.core()) {
        (Some(command), _) => format!(
            " Its command is checked as that of [{command}](#{}).",
            command.name().to_lowercase()
        ),
        (_, core) if core != call => format!(" It is checked as {core} is."),
        _ => String::new(),
    };
    let origin = call.spec().origin;
    (!rows.is_empty()).then(|| format!("\n## {call}\n\nFrom {origin}.{lead}\n\n| Code | Condition | Rules |\n|---|---|---|\n{rows}"))
}

pub fn page(rewrite: &str) -> String {
    let mut calls = CallId::ALL.to_vec();
    calls.sort_by_key(|call| call.name());
    let all = Vec::from_iter(calls.iter().copied().flat_map(own_rows));
    let checked = all.iter().filter(|it| !it.checks.starts_with('@')).count();
    let mut text = format!(
        "# Coverage\n\n\
         <!-- Generated from crates/cli/src/explain/conditions.txt: {rewrite}=1 cargo test -p clwhy rule_reference -->\n\n\
         The conditions under which each call fails, and the [rules](rules.md) that find them. \
         Of the {} rows below, {checked} have a rule.\n\n\
         - A rule looks at a call before the driver does. If the driver accepts what the specification forbids, \
         the finding is a warning, or an error where the call can corrupt memory.\n\
         - A rule marked † only explains a refusal. The same goes for every rule at a `clGet*Info` call, and for \
         the cases of a condition that drivers or extensions are known to allow, such as a key or a flag that clwhy does not know.\n\
         - \"handles\" stands for {}.\n\
         - Any call that is newer than the device, or of a Khronos extension that it lacks, trips unsupported-feature.\n\
         - Nearly any call can answer `CL_OUT_OF_RESOURCES` or `CL_OUT_OF_HOST_MEMORY`. The tables leave that out.\n\n\
         | Not checked | Reason |\n|---|---|\n",
        all.len(),
        HANDLE_RULES.join(", "),
    );
    text.extend(REASONS.map(|(_, name, reason)| format!("| {name} | {reason} |\n")));
    text.extend(calls.iter().filter_map(|call| section(*call)));
    let others = calls.iter().filter(|call| section(**call).is_none());
    let mut others = others.map(|call| format!("`{call}`"));
    text + &format!(
        "\n## Other calls\n\nThese have no error codes, or are of other extensions. Their handles, wait lists and sizes \
         are checked, and [the rules](rules.md) name any further checks: {}.\n",
        others.join(", ")
    )
}

#[test]
fn each_condition_names_a_reason_or_rules_whose_pages_name_its_calls() {
    let mut wrong = BTreeSet::new();
    for &call in CallId::ALL {
        for row in rows(call).filter(|row| REASONS.iter().all(|it| it.0 != row.checks)) {
            let words = row.checks.split(' ');
            let rules = words.flat_map(|word| match word.trim_end_matches('?') {
                "handles" => HANDLE_RULES.to_vec(),
                rule => vec![rule],
            });
            let pages = PAGES.iter().filter(|page| page.applies_to(call.name()));
            let strays = rules.filter(|rule| pages.clone().all(|page| page.name != *rule));
            wrong.extend(strays.map(|rule| format!("{rule} at {call}")));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
