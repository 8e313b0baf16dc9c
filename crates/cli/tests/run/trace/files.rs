//! Traces as files: old, cut off, damaged, and in the wrong place.

use super::STORED;
use crate::harness::*;

fn changed_copy(change: impl FnOnce(&mut Vec<u8>)) -> Bench {
    let (bench, mut bytes) = (Bench::new(), std::fs::read(STORED).unwrap());
    change(&mut bytes);
    bench.write("app.trace", bytes);
    bench
}

#[test]
fn a_trace_of_version_1_gives_its_tables_findings_and_log() {
    let bench = Bench::new();
    insta::assert_snapshot!("tables", bench.shown(STORED, ""));
    let log = bench.shown(STORED, "--log -");
    insta::assert_snapshot!("log", Vec::from_iter(log.lines().take(20)).join("\n"));
}

#[test]
fn a_cut_trace_opens_up_to_the_cut_and_every_output_says_so() {
    let bench = changed_copy(|it| it.truncate(it.len() / 2));
    let options = "--log log --timeline timeline --html page --json json";
    let outcome = bench.report("app.trace", options).outcome();
    assert_eq!(outcome.status, 0);
    outcome.stderr.has("truncated");
    for name in ["log", "timeline", "page"] {
        bench.read(name).has("the trace is truncated");
    }
    let report = bench.json("json");
    assert_eq!(report["trace"]["truncated"], true);
    assert_eq!(report["findings"][0]["rule"], "incomplete-check");
    assert!(report["calls"].as_u64() > Some(10));
}

#[test]
fn a_damaged_trace_is_refused_and_its_sound_part_opens() {
    let bench = changed_copy(|it| it[4000] ^= 1);
    let message = bench.report("app.trace", "").refusal();
    let length = message.split("head -c ").nth(1).unwrap().split(')').next();
    let bench = changed_copy(|it| it.truncate(length.unwrap().parse().unwrap()));
    bench.shown("app.trace", "").has("clCreateContext");
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let bench = changed_copy(|it| it[12] = 3);
    bench.report("app.trace", "").refusal().has("version 3");
}

#[test]
fn no_output_overwrites_the_trace_or_the_program() {
    let bench = changed_copy(|_| {});
    for option in ["--log", "--timeline", "--html", "--json"] {
        let mut report = bench.report("app.trace", &format!("{option} ./app.trace"));
        assert_eq!(report.outcome().status, 125);
        assert!(std::fs::read(bench.path("app.trace")).unwrap() == std::fs::read(STORED).unwrap());
    }
    bench.write("app", "#!/bin/sh");
    let refusal = bench.clwhy().words("--trace app input").refusal();
    refusal.has("is a program");
    assert_eq!(bench.read("app"), "#!/bin/sh");
}

#[test]
fn a_full_disk_does_not_stop_the_program_and_is_not_passed_over() {
    let bench = Bench::of(r#"puts("done");"#);
    for option in ["--log", "--trace"] {
        let run = bench.main(&format!("{option} /dev/full")).run();
        assert_eq!((run.status, &*run.stdout), (125, "done\n"));
        run.stderr.has("No space left");
    }
}
