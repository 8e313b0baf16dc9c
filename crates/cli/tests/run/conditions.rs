//! Runs the trials of `programs/conditions.c`: single error conditions, each with a near miss.

use crate::harness::*;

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
    let flags = "-rdynamic -ldl -lOpenCL";
    let program = bench.compile(program_file("conditions.c"), "trials", flags);
    assert!(trials().count() > 40, "the trials were not found");
    let mut failures = Vec::new();
    for (name, rule, words) in trials().skip(part).step_by(parts) {
        let mut clwhy = bench.clwhy();
        let right = clwhy.arg(&program).arg(name).run();
        let wrong = clwhy.wrong().run();
        if !wrong.all(rule).iter().any(|it| it.message.contains(words))
            || wrong.alarms().iter().any(|it| it.rule != rule)
        {
            let said = wrong.stderr;
            failures.push(format!(
                "{name} does not trip {rule} alone, with {words:?}:\n{said}"
            ));
        }
        // Where the driver lacks a feature, the mended call gets as far as to hear that.

        if !right.all(rule).is_empty()
            || right.rules().iter().any(|it| *it != "unsupported-feature")
        {
            let said = right.stderr;
            failures.push(format!("the near miss of {name} is not clean:\n{said}"));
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
