//! Runs the examples of the rules' pages. `CLWHY_TEST_RULE=NAME` picks one rule.

use crate::harness::run;
use clwhy_model::Page;
use clwhy_model::rules::PAGES;

/// The examples of every `parts`-th rule, so that the test runner can share the work out.
fn examples_hold(part: usize, parts: usize) {
    let chosen =
        |page: &&&Page| std::env::var("CLWHY_TEST_RULE").map_or(true, |name| name == page.name);
    let mut failures = Vec::new();
    for page in PAGES.iter().skip(part).step_by(parts).filter(chosen) {
        let Some(example) = &page.example else {
            continue;
        };
        let wrong = run(&format!("{}\n{}", example.setup, example.wrong));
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
        let right = run(&format!("{}\n{}", example.setup, example.right));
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
