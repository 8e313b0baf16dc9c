//! How a run ends: exit statuses, signals, crashes and debuggers.

use crate::harness::*;
use rustix::process::{Pid, Signal, kill_process};
use std::io::Write;

const FAULT: &str = "clCreateBuffer(context, 0, 0, NULL, NULL);";

#[test]
fn a_clean_run_prints_one_line() {
    let run = run("");
    run.assert_clean();
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
}

#[test]
fn errors_set_the_exit_status_only_of_a_program_that_succeeds() {
    let bench = Bench::of("clFinish(NULL);");
    let status = |options| bench.main(options).run().status;
    assert_eq!(status(""), 1);
    assert_eq!(status("--error-exitcode 9"), 9);
    assert_eq!(status("--error-exitcode 0"), 0);
    assert_eq!(bench.run_script("./main; exit 3").status, 3);
}

#[test]
fn a_run_that_cannot_begin_has_a_status_of_its_own() {
    let bench = Bench::new();
    bench.write("text", "");
    let status = |words| bench.tool(words).outcome().status;
    assert_eq!(status("run --json no/folder -- true"), 125);
    assert_eq!(status("run -- ./text"), 126);
    assert_eq!(status("run -- ./absent"), 127);
}

#[test]
fn the_program_keeps_its_input_and_output() {
    let run = Bench::new().clwhy().arg("cat").run_while(|job| {
        let input = job.child.stdin.as_mut().unwrap();
        input.write_all(b"text").unwrap();
    });
    assert_eq!(run.stdout, "text");
}

#[test]
fn a_crash_in_the_driver_is_put_down_to_the_fault_that_came_first() {
    let run = run("clFinish((cl_command_queue)8);");
    let finding = run.only("unknown-handle");
    let last = finding.last_calls.last().unwrap();
    assert_eq!(run.status, 139);
    assert_eq!(last.call, "clFinish");
    assert_eq!(last.status, None);
}

#[test]
fn a_null_handle_that_crashes_the_driver_is_named() {
    let run = run("clEnqueueTask(queue, NULL, 0, NULL, NULL);");
    run.only("null-handle").message.has("kernel");
}

#[test]
fn an_exit_from_within_a_call_does_not_look_clean() {
    let bench = Bench::with(
        "static void leave(cl_mem buffer, void *none) { exit(0); }",
        "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        clSetMemObjectDestructorCallback(buffer, leave, NULL);
        clReleaseMemObject(buffer);",
    );
    let run = bench.main("").run();
    assert_eq!(
        run.only("crash").call.as_deref(),
        Some("clReleaseMemObject")
    );
}

#[test]
fn a_crash_of_the_programs_own_shows_the_last_calls() {
    let run = run("clCreateBuffer(context, 0, 4096, NULL, NULL);\nabort();");
    let last = run.only("crash").last_calls.last().unwrap();
    assert_eq!((run.status, &*last.call), (134, "clCreateBuffer"));
    run.stderr.has("size=4096");
}

#[test]
fn findings_come_at_once_and_a_stopped_program_shows_its_call_in_progress() {
    // The callback runs within the release, so its output proves that the call is in progress.
    let bench = Bench::with(
        "static void stall(cl_mem buffer, void *none) { SAY(getpid()); for (;;) pause(); }",
        "cl_mem buffer = BUFFER(64); clSetMemObjectDestructorCallback(buffer, stall, NULL); BUFFER(0);
        clReleaseMemObject(buffer);",
    );
    for (signal, to_program) in [(Signal::INT, false), (Signal::KILL, true)] {
        let run = bench.main("").run_while(|job| {
            job.wait_for("warning[zero-size]");
            job.wait_until(|job| job.stdout().ends_with(' '));
            let program = Pid::from_raw(job.stdout().trim().parse().unwrap()).unwrap();
            kill_process(if to_program { program } else { job.pid() }, signal).unwrap();
        });
        assert_eq!(run.status, 128 + signal.as_raw());
        let stopped = run.first("stopped");
        assert_eq!(stopped.call.as_deref(), Some("clReleaseMemObject"));
        assert_eq!(stopped.line(), 3);
    }
}
#[test]
fn a_debugger_stops_at_the_faulty_call_after_the_finding_is_shown() {
    let bench = Bench::of(FAULT);
    let gdb = "--break -- gdb -nx -batch -ex run -ex backtrace ./main";
    let run = bench.clwhy().words(gdb).run();
    run.only("zero-size");
    let at_line = |line: &str| line.starts_with('#') && line.ends_with("main.c:2");
    assert!(run.stdout.lines().any(at_line), "{}", run.stdout);
}

#[test]
fn without_a_debugger_break_only_says_how_to_use_one() {
    let bench = Bench::of(FAULT);
    let run = bench.main("--break").run();
    run.only("zero-size");
    assert_eq!(run.status, 0);
    run.stderr.has("gdb --args");
}

#[test]
fn a_crash_is_not_blamed_on_an_earlier_refusal_that_left_nothing_behind() {
    let run = run("cl_mem buffer = clCreateBuffer(context, 0, 4, NULL, NULL);
        clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, host, 0, NULL, NULL);
        clFinish(queue);
        signal(SIGSEGV, SIG_DFL); raise(SIGSEGV);");
    assert_eq!(run.rules(), ["buffer-range", "crash"]);
}
