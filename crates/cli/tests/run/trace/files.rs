//! Traces as files: old, cut off, damaged, and in the wrong place.

use super::STORED;
use crate::harness::Bench;
use std::process::Command;

fn refusal(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(125), "{stderr}");
    stderr
}

fn changed_copy(change: impl FnOnce(&mut Vec<u8>)) -> Bench {
    let (bench, mut bytes) = (Bench::new(), std::fs::read(STORED).unwrap());
    change(&mut bytes);
    std::fs::write(bench.path("app.trace"), bytes).unwrap();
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
    let output = bench.report("app.trace", options).output().unwrap();
    assert!(output.status.success());
    let stderr = String::from_utf8(output.stderr).unwrap();
    for text in ["log", "timeline", "page"].map(|it| bench.read(it)) {
        assert!(text.contains("the trace is truncated") && stderr.contains("truncated"));
    }
    let report: serde_json::Value = serde_json::from_str(&bench.read("json")).unwrap();
    assert_eq!(report["trace"]["truncated"], true);
    assert_eq!(report["findings"][0]["rule"], "incomplete-check");
    assert!(report["calls"].as_u64() > Some(10));
}

#[test]
fn a_damaged_trace_is_refused_and_its_sound_part_opens() {
    let bench = changed_copy(|it| it[4000] ^= 1);
    let message = refusal(&mut bench.report("app.trace", ""));
    let length = message.split("head -c ").nth(1).unwrap().split(')').next();
    let bench = changed_copy(|it| it.truncate(length.unwrap().parse().unwrap()));
    assert!(bench.shown("app.trace", "").contains("clCreateContext"));
}

#[test]
fn a_newer_version_is_refused_by_name() {
    let bench = changed_copy(|it| it[12] = 2);
    assert!(refusal(&mut bench.report("app.trace", "")).contains("version 2"));
}

#[test]
fn no_output_overwrites_the_trace_or_the_program() {
    let bench = changed_copy(|_| {});
    for option in ["--log", "--timeline", "--html", "--json"] {
        refusal(&mut bench.report("app.trace", &format!("{option} ./app.trace")));
        assert!(std::fs::read(bench.path("app.trace")).unwrap() == std::fs::read(STORED).unwrap());
    }
    bench.write("app", "#!/bin/sh");
    assert!(refusal(bench.clwhy().args(["--trace", "app", "input"])).contains("is a program"));
    assert_eq!(bench.read("app"), "#!/bin/sh");
}

#[test]
fn a_full_disk_does_not_stop_the_program_and_is_not_passed_over() {
    let bench = Bench::new();
    let program = bench.statements(r#"puts("done");"#);
    for option in ["--log", "--trace"] {
        let run = bench.run_with(&format!("{option} /dev/full"), &program);
        assert_eq!((run.status, &*run.stdout), (125, "done\n"));
        assert!(run.stderr.contains("No space left"), "{}", run.stderr);
    }
}
