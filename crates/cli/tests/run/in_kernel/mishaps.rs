//! An instrumented kernel that crashes, hangs or does not get built is the suspect, and the next
//! run does without it.

use super::*;
use rustix::process::{Signal, kill_process};

/// A barrier has its instrumented kernel built in a child process first.
fn bench_with(barrier: &str) -> Bench {
    Bench::of(&format!(
        r#"const char *source = "kernel void k(global int *p) {{ {barrier} p[*p] = 12345; }}"; cl_mem out = ints(1);
        launch(prepare(build(source), "k", out, 0), 1, 1); printf("%d", element(out, 0));"#
    ))
}

#[track_caller]
fn assert_unchecked(run: &Run, reason: &str) {
    run.only("unchecked-kernel").message.has(reason);
    assert_eq!(run.status, 0);
    assert_eq!(run.stdout, "12345");
    assert_eq!(reach(run).unchecked, 1);
}

#[track_caller]
fn assert_blames_the_instrumented_kernel(run: &Run, rule: &str) {
    run.first(rule)
        .notes()
        .has("the suspect is the instrumented copy of `k`");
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
        assert_blames_the_instrumented_kernel(&brittle(&bench, fault).arg("./main").run(), "crash");
        assert_unchecked(&brittle(&bench, fault).arg("./main").run(), reason);
        for options in ["--kernel k", ""] {
            assert_eq!(reach(&check(&bench, options)).checked, 1);
        }
    }
}

#[test]
fn a_compiler_that_crashes_in_the_test_build_does_not_take_the_program_down() {
    let bench = bench_with("barrier(CLK_LOCAL_MEM_FENCE);");
    assert_unchecked(
        &brittle(&bench, ("IN_BUILD", "crash")).arg("./main").run(),
        "compiler crashed",
    );
}

#[test]
fn a_build_that_never_ends_is_given_up_until_there_is_more_time() {
    for barrier in ["", "barrier(CLK_LOCAL_MEM_FENCE);"] {
        let bench = bench_with(barrier);
        let run = brittle(&bench, ("IN_BUILD", "hang"))
            .words("--build-time-limit 3 ./main")
            .run();
        assert_unchecked(
            &run,
            "had not built the instrumented kernel after 3 seconds",
        );
        assert_unchecked(&check(&bench, "--build-time-limit 3"), "in an earlier run");
        assert_eq!(reach(&check(&bench, "")).checked, 1);
    }
}

#[test]
fn an_instrumented_kernel_that_hangs_is_named_while_it_does_and_when_it_is_stopped() {
    let bench = bench_with("");
    let fault = ("MISCOMPILE", "({ while (!*(volatile global int *)p); 0; })");
    let run = brittle(&bench, fault).arg("./main").run_while(|job| {
        job.wait_for("the suspect is");
        kill_process(job.pid(), Signal::TERM).unwrap();
    });
    assert_blames_the_instrumented_kernel(&run, "stopped");
    assert_unchecked(
        &brittle(&bench, fault).arg("./main").run(),
        "had not ended after",
    );
}
