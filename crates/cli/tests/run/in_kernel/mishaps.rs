//! An instrumented kernel that crashes, hangs or does not get built is the suspect, and the next
//! run does without it.

use super::*;
use rustix::process::{Pid, Signal, kill_process};
use std::io::{BufRead, BufReader, Read};
use std::process::{Output, Stdio};

/// A barrier has its instrumented kernel built in a child process first.
fn bench_with(barrier: &str) -> Bench {
    let bench = Bench::new();
    bench.program(HELPERS, &format!(
        r#"const char *source = "kernel void k(global int *p) {{ {barrier} p[*p] = 12345; }}"; cl_mem out = zeros(1);
        launch(prepare(build(from_source(source), ""), "k", out, 0), 1, 1); printf("%d", element(out, 0));"#
    ));
    bench
}

#[track_caller]
fn assert_unchecked(run: &Run, reason: &str) {
    let message = &run.only("unchecked-kernel").message;
    assert!(message.contains(reason), "{}", run.stderr);
    assert_eq!(
        (run.status, &*run.stdout, reach(run).unchecked),
        (0, "12345", 1)
    );
}

#[track_caller]
fn assert_blames_the_instrumented_kernel(run: &Run, rule: &str) {
    let finding = run.report.findings.iter().find(|it| it.rule == rule);
    let notes = finding.expect(&run.stderr).notes.concat();
    assert!(
        notes.contains("the suspect is the instrumented copy of `k`"),
        "{}",
        run.stderr
    );
}

#[test]
fn after_a_crash_the_kernel_is_left_unchecked_until_it_is_named() {
    let crashes = [
        (("IN_BUILD", "crash"), "compiler crashed"),
        (
            ("MISCOMPILE", "*(volatile global int *)8"),
            "crashed while the instrumented kernel ran",
        ),
    ];
    for (fault, reason) in crashes {
        let bench = bench_with("");
        assert_blames_the_instrumented_kernel(
            &bench.finish(brittle(&bench, fault).arg("./main")),
            "crash",
        );
        assert_unchecked(&bench.finish(brittle(&bench, fault).arg("./main")), reason);
        for options in [&["--kernel", "k"][..], &[]] {
            assert_eq!(reach(&check(&bench, options)).checked, 1);
        }
    }
}

#[test]
fn a_compiler_that_crashes_in_the_test_build_does_not_take_the_program_down() {
    let bench = bench_with("barrier(CLK_LOCAL_MEM_FENCE);");
    assert_unchecked(
        &bench.finish(brittle(&bench, ("IN_BUILD", "crash")).arg("./main")),
        "compiler crashed",
    );
}

#[test]
fn a_build_that_never_ends_is_given_up_until_there_is_more_time() {
    for barrier in ["", "barrier(CLK_LOCAL_MEM_FENCE);"] {
        let bench = bench_with(barrier);
        let options = ["--build-time-limit", "3", "./main"];
        let run = bench.finish(brittle(&bench, ("IN_BUILD", "hang")).args(options));
        assert_unchecked(
            &run,
            "had not built the instrumented kernel after 3 seconds",
        );
        assert_unchecked(&check(&bench, &options[..2]), "in an earlier run");
        assert_eq!(reach(&check(&bench, &[])).checked, 1);
    }
}

#[test]
fn an_instrumented_kernel_that_hangs_is_named_while_it_does_and_when_it_is_stopped() {
    let bench = bench_with("");
    let fault = ("MISCOMPILE", "({ while (!*(volatile global int *)p); 0; })");
    let mut command = brittle(&bench, fault);
    let mut clwhy = command
        .arg("./main")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = BufReader::new(clwhy.stderr.take().unwrap());
    let is_named = (&mut said)
        .lines()
        .any(|it| it.unwrap().contains("the suspect is"));
    kill_process(Pid::from_child(&clwhy), Signal::TERM).unwrap();
    let mut stderr = Vec::new();
    said.read_to_end(&mut stderr).unwrap();
    let run = bench.collect(Output {
        stderr,
        ..clwhy.wait_with_output().unwrap()
    });
    assert!(is_named);
    assert_blames_the_instrumented_kernel(&run, "stopped");
    assert_unchecked(
        &bench.finish(brittle(&bench, fault).arg("./main")),
        "had not ended after",
    );
}
