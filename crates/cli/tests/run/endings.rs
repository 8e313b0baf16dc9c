//! How a run ends: exit statuses, signals, crashes and debuggers.

use crate::harness::{Bench, CLWHY, Run, run};
use rustix::process::{Pid, Signal, kill_process};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

const FAULT: &str = "clCreateBuffer(context, 0, 0, NULL, NULL);";

#[test]
fn a_clean_run_prints_one_line() {
    let run = run("");
    run.assert_clean();
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
}

#[test]
fn errors_set_the_exit_status_only_of_a_program_that_succeeds() {
    let bench = Bench::new();
    bench.statements("clFinish(NULL);");
    let status = |arguments: &[&str]| bench.finish(bench.clwhy().args(arguments)).status;
    assert_eq!(status(&["--", "./main"]), 1);
    assert_eq!(status(&["--error-exitcode", "9", "--", "./main"]), 9);
    assert_eq!(status(&["--error-exitcode", "0", "--", "./main"]), 0);
    assert_eq!(status(&["--", "sh", "-c", "./main; exit 3"]), 3);
}

#[test]
fn a_run_that_cannot_begin_has_a_status_of_its_own() {
    let bench = Bench::new();
    bench.write("text", "");
    let status = |arguments: &[&str]| {
        let output = bench.command(CLWHY).arg("run").args(arguments).output();
        output.unwrap().status.code()
    };
    assert_eq!(status(&["--json", "no/folder", "--", "true"]), Some(125));
    assert_eq!(status(&["--", "./text"]), Some(126));
    assert_eq!(status(&["--", "./absent"]), Some(127));
}

#[test]
fn the_program_keeps_its_input_and_output() {
    let bench = Bench::new();
    let mut clwhy = bench.clwhy();
    clwhy.args(["--", "cat"]).stdin(Stdio::piped());
    let clwhy = clwhy.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = clwhy.spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(b"text").unwrap();
    assert_eq!(
        bench.collect(child.wait_with_output().unwrap()).stdout,
        "text"
    );
}

#[test]
fn a_crash_in_the_driver_is_put_down_to_the_fault_that_came_first() {
    let run = run("clFinish((cl_command_queue)8);");
    let finding = run.only("unknown-handle");
    let last = finding.last_calls.last().unwrap();
    assert_eq!(
        (run.status, &*last.call, last.status),
        (139, "clFinish", None)
    );
}

#[test]
fn a_null_handle_that_crashes_the_driver_is_named() {
    let run = run("clEnqueueTask(queue, NULL, 0, NULL, NULL);");
    assert!(run.only("null-handle").message.contains("kernel"));
}

#[test]
fn an_exit_from_within_a_call_does_not_look_clean() {
    let bench = Bench::new();
    let run = bench.run(bench.program(
        "static void leave(cl_mem buffer, void *none) { exit(0); }",
        "cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
        clSetMemObjectDestructorCallback(buffer, leave, NULL);
        clReleaseMemObject(buffer);",
    ));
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
    assert!(run.stderr.contains("size=4096"), "{}", run.stderr);
}

/// Runs a program that makes a mistake and then blocks in `clFinish`, and sends clwhy or the program
/// a signal once the mistake has been shown.
fn interrupted(signal: Signal, to_program: bool) -> Run {
    let bench = Bench::new();
    let program = bench.program(
        &format!("static void stall(void *none) {{ sleep(1); {FAULT} printf(\"%d\\n\", getpid()); fflush(stdout); sleep(600); }}"),
        "clEnqueueNativeKernel(queue, stall, NULL, 0, 0, NULL, NULL, 0, NULL, NULL);\nclFinish(queue);",
    );
    let mut clwhy = bench.clwhy();
    clwhy.arg("--").arg(program);
    let clwhy = clwhy.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = clwhy.spawn().unwrap();
    let mut stdout = BufReader::new(child.stdout.take().unwrap()).lines();
    let pid = Pid::from_raw(stdout.next().unwrap().unwrap().parse().unwrap()).unwrap();
    let mut stderr = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(stderr.any(|line| line.unwrap().starts_with("warning[zero-size]")));
    kill_process(
        if to_program {
            pid
        } else {
            Pid::from_child(&child)
        },
        signal,
    )
    .unwrap();
    bench.collect(child.wait_with_output().unwrap())
}

#[test]
fn findings_come_at_once_and_a_stopped_program_shows_its_call_in_progress() {
    for (signal, to_program) in [(Signal::INT, false), (Signal::KILL, true)] {
        let run = interrupted(signal, to_program);
        assert_eq!(run.status, 128 + signal.as_raw());
        let mut findings = run.report.findings.iter();
        let stopped = findings.find(|it| it.rule == "stopped").expect(&run.stderr);
        assert_eq!(
            (stopped.call.as_deref(), stopped.stack[0].line),
            (Some("clFinish"), Some(3))
        );
    }
}

#[test]
fn a_debugger_stops_at_the_faulty_call_after_the_finding_is_shown() {
    let bench = Bench::new();
    bench.statements(FAULT);
    let gdb = "--break -- gdb -nx -batch -ex run -ex backtrace ./main";
    let run = bench.finish(bench.clwhy().args(gdb.split(' ')));
    run.only("zero-size");
    let at_line = |line: &str| line.starts_with('#') && line.ends_with("main.c:2");
    assert!(run.stdout.lines().any(at_line), "{}", run.stdout);
}

#[test]
fn without_a_debugger_break_only_says_how_to_use_one() {
    let bench = Bench::new();
    bench.statements(FAULT);
    let run = bench.finish(bench.clwhy().args(["--break", "--", "./main"]));
    run.only("zero-size");
    assert_eq!(run.status, 0);
    assert!(run.stderr.contains("gdb --args"), "{}", run.stderr);
}

#[test]
fn a_crash_is_not_blamed_on_an_earlier_refusal_that_left_nothing_behind() {
    let run = crate::harness::run(
        "cl_mem buffer = clCreateBuffer(context, 0, 4, NULL, NULL);
        clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 8, host, 0, NULL, NULL);
        clFinish(queue);
        signal(SIGSEGV, SIG_DFL); raise(SIGSEGV);",
    );
    let rules = Vec::from_iter(run.alarms().into_iter().map(|it| &*it.rule));
    assert_eq!(rules, ["buffer-range", "crash"]);
}
