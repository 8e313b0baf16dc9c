//! Runs the trials of `programs/conditions.c`: single error conditions, each with a near miss.

use crate::harness::{Bench, PROGRAMS};
use std::path::Path;

const SOURCE: &str = include_str!("programs/conditions.c");

/// The name, the rule and the words of each.
fn trials() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let heads = SOURCE
        .lines()
        .filter_map(|line| line.strip_prefix("TRIAL("));
    heads.map(|head| match head.split('"').collect::<Vec<_>>()[..] {
        [name, rule, _, words, ..] => (name.trim_end_matches([',', ' ']), rule, words),
        _ => panic!("a trial has a name, a rule and words: {head}"),
    })
}

fn trials_hold(part: usize, parts: usize) {
    let bench = Bench::new();
    let source = Path::new(PROGRAMS).join("conditions.c");
    let program = bench.compile(&source, "conditions", &["-rdynamic", "-ldl", "-lOpenCL"]);
    let mut failures = Vec::new();
    for (name, rule, words) in trials().skip(part).step_by(parts) {
        let run = |how| bench.finish(bench.clwhy().arg("--").arg(&program).args([name, how]));
        let wrong = run("wrong");
        let mut findings = wrong.report.findings.iter();
        if !findings.any(|it| it.rule == rule && it.message.contains(words))
            || wrong.alarms().iter().any(|it| it.rule != rule)
        {
            failures.push(format!(
                "{name} does not trip {rule} alone, with \"{words}\":\n{}",
                wrong.stderr
            ));
        }
        // Where the driver lacks a feature, the mended call gets as far as to hear that.
        let right = run("right");
        if right.report.findings.iter().any(|it| it.rule == rule)
            || right
                .alarms()
                .iter()
                .any(|it| it.rule != "unsupported-feature")
        {
            failures.push(format!(
                "the near miss of {name} is not clean:\n{}",
                right.stderr
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_even_condition_is_named_and_its_near_miss_is_not() {
    trials_hold(0, 2);
}

#[test]
fn every_odd_condition_is_named_and_its_near_miss_is_not() {
    trials_hold(1, 2);
}
