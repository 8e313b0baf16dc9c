//! Generates `docs/coverage.md` from the conditions and the rules that they name.

use super::knowledge::conditions_in_full;
use clwhy_api::{CallId, Status, status};
use clwhy_model::PAGES;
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

struct Row {
    status: Status,
    condition: &'static str,
    checks: &'static str,
}

fn rows(call: CallId) -> impl Iterator<Item = Row> {
    status::ALL.iter().flat_map(move |&(status, _)| {
        conditions_in_full(status, call).map(move |(condition, checks)| Row {
            status,
            condition,
            checks,
        })
    })
}

impl Row {
    /// Nearly every call has these, so the page states them once.
    fn is_everywhere(&self) -> bool {
        self.checks == "@room" && self.status != status::CL_MEM_OBJECT_ALLOCATION_FAILURE
    }

    fn markdown(&self) -> String {
        let check = |word: &str| match (
            REASONS.iter().find(|it| it.0 == word),
            word.strip_suffix('?'),
        ) {
            (Some((_, reason, _)), _) => format!("not checked: {reason}"),
            (_, Some(rule)) => format!("{rule} †"),
            _ => word.to_owned(),
        };
        let checks: Vec<_> = self.checks.split(' ').map(check).collect();
        let code = self.status.name().unwrap_or_default();
        format!(
            "| `{code}` | {} | {} |\n",
            self.condition,
            checks.join(", ")
        )
    }
}

fn section(call: CallId) -> Option<String> {
    let rows: String = rows(call)
        .filter(|row| !row.is_everywhere())
        .map(|row| row.markdown())
        .collect();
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
    let all: Vec<_> = calls
        .iter()
        .flat_map(|call| rows(*call))
        .filter(|row| !row.is_everywhere())
        .collect();
    let checked = all
        .iter()
        .filter(|row| !row.checks.starts_with('@'))
        .count();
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
    let others: Vec<_> = others.map(|call| format!("`{call}`")).collect();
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
            let rules = row
                .checks
                .split(' ')
                .flat_map(|word| match word.trim_end_matches('?') {
                    "handles" => HANDLE_RULES.to_vec(),
                    rule => vec![rule],
                });
            let applies = |rule: &&str| {
                PAGES
                    .iter()
                    .any(|page| page.name == *rule && page.applies_to(call.name()))
            };
            wrong.extend(
                rules
                    .filter(|rule| !applies(rule))
                    .map(|rule| format!("{rule} at {call}")),
            );
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
