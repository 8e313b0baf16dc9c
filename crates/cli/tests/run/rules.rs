//! Runs the examples of the rules' pages. `CLWHY_TEST_RULE=NAME` picks one rule.

use crate::harness::Bench;
use clwhy_model::PAGES;
use clwhy_model::Page;

/// Those that the page says its rule needs.
fn options(page: &Page) -> impl Iterator<Item = &'static str> {
    let mut lines = page.lines.iter();
    let needed = lines.find_map(|line| line.strip_prefix(" Needs `")?.strip_suffix("`."));
    needed.unwrap_or_default().split_whitespace()
}

/// The examples of every `parts`-th rule, so that the test runner can share the work out.
fn examples_hold(part: usize, parts: usize) {
    let chosen =
        |page: &&&Page| std::env::var("CLWHY_TEST_RULE").map_or(true, |name| name == page.name);
    let mut failures = Vec::new();
    for page in PAGES.iter().skip(part).step_by(parts).filter(chosen) {
        let Some(example) = &page.example else {
            continue;
        };
        let run = |statements: &str| {
            let bench = Bench::new();
            let program = bench.statements(&format!("{}\n{statements}", example.setup));
            bench.finish(bench.clwhy().args(options(page)).arg("--").arg(program))
        };
        let wrong = run(example.wrong);
        let findings = &wrong.report.findings;
        let tripped = findings.iter().find(|finding| finding.rule == page.name);
        let at_its_call =
            tripped.is_some_and(|it| it.call.as_deref().is_some_and(|call| page.applies_to(call)));
        if !at_its_call || wrong.alarms().iter().any(|it| it.rule != page.name) {
            failures.push(format!(
                "the wrong example of {} does not trip it alone:\n{}",
                page.name, wrong.stderr
            ));
        }
        let right = run(example.right);
        if right.status != 0
            || !right.alarms().is_empty()
            || right.report.findings.iter().any(|it| it.rule == page.name)
        {
            failures.push(format!(
                "the right example of {} is not clean:\n{}",
                page.name, right.stderr
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_even_rules_wrong_example_trips_it_and_its_right_one_does_not() {
    examples_hold(0, 2);
}

#[test]
fn every_odd_rules_wrong_example_trips_it_and_its_right_one_does_not() {
    examples_hold(1, 2);
}
