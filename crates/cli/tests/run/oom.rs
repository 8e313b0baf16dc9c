//! `clwhy oom`, and the replay of what it finds.

use crate::harness::*;
use clwhy_report::{Finding, Outcome, Severity};
use std::process::Command;

/// The sites of `careful.h`.
const SET_UP: usize = 4;

/// Builds a program around these statements, whose first line is line 2.
fn program(statements: &str) -> Bench {
    let bench = Bench::new();
    let source = format!("static void work(void) {{\n{statements}\n}}\n");
    let source = bench.write("my main.c", &source);
    let careful = program_file("careful.h");
    bench.compile(source, "my main", &format!("-include {careful:?} -lOpenCL"));
    bench
}

fn oom(bench: &Bench, options: &str) -> Command {
    bench.tool(&format!("oom --json report.json {options} --"))
}

fn sweep(statements: &str) -> Run {
    let bench = program(statements);
    oom(&bench, "").arg("./my main").run()
}

#[test]
fn a_checked_program_is_clean_and_runs_grow_with_sites_and_not_with_calls() {
    let bench = program(
        "FILE *runs = fopen(\"runs\", \"a\"); fputc('.', runs); fclose(runs);\nfor (int i = 0; i < 500; i++) CHECK(READ(&value, NULL));",
    );
    let run = oom(&bench, "").arg("./my main").run();
    run.assert_clean();
    assert_eq!(bench.read("runs"), "...");
    let outcomes = Vec::from_iter(run.report.sites.iter().map(|it| it.outcome));
    assert_eq!(outcomes, [Outcome::Handled; SET_UP + 1]);
    run.stderr.has("5 call sites: 5 handled");
}

#[test]
fn a_crash_is_found_at_the_failed_call_and_its_command_replays_it() {
    let bench = program(
        "int *view = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4, 0, NULL, NULL, NULL);\n*view = 1;\nCHECK(clEnqueueUnmapMemObject(queue, buffer, view, 0, NULL, NULL));\nCHECK(clFinish(queue));",
    );
    let run = oom(&bench, "").arg("./my main").run();
    let finding = run.only("oom-crashed");
    assert_eq!((run.status, finding.line()), (1, 2));
    finding.message.has("SIGSEGV");

    let mut notes = finding.notes.iter();
    let replay = notes
        .find_map(|it| it.strip_prefix("replay: clwhy "))
        .unwrap();
    let replayed = bench.shell(&format!("\"$0\" {replay}")).outcome();
    assert_eq!(replayed.status, 139);
    replayed.stderr.has_all(&[
        "[injected-failure]: clEnqueueMapBuffer",
        "= clwhy answered CL_",
    ]);
}

#[test]
fn an_abort_right_after_the_failure_is_only_a_warning() {
    let run = sweep("if (READ(&value, NULL)) abort();");
    assert_eq!(run.only("oom-crashed").severity, Severity::Warning);
    assert_eq!(run.status, 0);
}

#[test]
fn an_abort_on_a_damaged_heap_is_an_error_that_quotes_the_c_library() {
    let run = sweep(
        "char *volatile block = malloc(8);\nif (READ(&value, NULL)) free(block);\nfree(block);",
    );
    let finding = run.only("oom-crashed");
    assert_eq!(finding.severity, Severity::Error);
    finding.notes[0].has("double free");
}

#[test]
fn a_crash_is_found_though_a_script_hides_it() {
    let bench = program("int *volatile nowhere = NULL;\nif (READ(&value, NULL)) *nowhere = 1;");
    let run = oom(&bench, "")
        .args(["sh", "-c", "'./my main' | cat"])
        .run();
    let finding = run.only("oom-crashed");
    assert_eq!(finding.line(), 3);
    finding.message.has("SIGSEGV");
}

#[test]
fn a_value_put_in_place_of_a_failed_result_is_told_from_a_stale_one_that_happens_to_fit() {
    let run = sweep(
        r#"int own = 0, stale = 7; size_t guessed = 0, unset = 0;
        if (READ(&own, NULL)) own = 7;
        if (clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof guessed, &guessed, NULL)) guessed = 1;
        READ(&stale, NULL);
        clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof unset, &unset, NULL);
        printf("%d %zu %d %zu\n", own, guessed, stale, unset);"#,
    );
    let lines = Vec::from_iter(run.alarms().into_iter().map(Finding::line));
    assert_eq!(lines, [5, 6], "{}", run.stderr);
}

#[test]
fn statuses_that_are_checked_together_before_a_fallback_are_handled() {
    sweep(
        r#"cl_mem other = BUFFER(64);
        status |= clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 4, 0, NULL, NULL);
        status |= clFinish(queue);
        if (status) puts("using the host");
        if (other) clReleaseMemObject(other);
        printf("%d\n", value);"#,
    )
    .assert_clean();
}

#[test]
fn a_result_that_is_called_an_error_is_no_report_of_the_failure() {
    let run = sweep("int got = 0;\nREAD(&got, NULL);\nprintf(\"largest error: %d\\n\", 7 - got);");
    assert_eq!(run.only("oom-ignored").severity, Severity::Error);
}

#[test]
fn a_helper_with_several_callers_is_one_finding_that_replays_each() {
    let run = sweep("void fetch(void) { READ(&value, NULL); }\nfetch();\nfetch();\nfetch();");
    let finding = run.only("oom-ignored");
    let callers = Vec::from_iter(finding.related.iter().map(|it| it.stack[1].line));
    assert_eq!((finding.line(), &callers[..]), (2, &[Some(4), Some(5)][..]));
    finding.related[0]
        .message
        .has("--fail clEnqueueReadBuffer:");
}

#[test]
fn a_dropped_status_is_found_by_the_output_that_it_changes() {
    let run = sweep("int total = -1;\nREAD(&total, NULL);\nprintf(\"total: %d\\n\", total);");
    let finding = run.only("oom-ignored");
    assert_eq!((finding.severity, finding.line()), (Severity::Error, 3));
    finding.notes[0].has(r#""total: -1" in place of "total: 7""#);
}

#[test]
fn the_next_round_of_a_loop_does_not_pass_for_a_retry() {
    let run = sweep("for (int i = 0; i < 3; i++) READ(&value, NULL);");
    assert_eq!(run.only("oom-ignored").severity, Severity::Warning);
}

#[test]
fn using_the_result_of_a_failed_creation_is_ignoring_it() {
    let run = sweep(
        "cl_mem other = BUFFER(64);\nif (clEnqueueCopyBuffer(queue, buffer, other, 0, 0, 4, 0, NULL, NULL) == CL_MEM_OBJECT_ALLOCATION_FAILURE) exit(3);\nCHECK(clFinish(queue));\nclReleaseMemObject(other);",
    );
    let finding = run.only("oom-ignored");
    assert_eq!(finding.line(), 2);
    assert_eq!(finding.followers[0].call, "clEnqueueCopyBuffer");
}

#[test]
fn going_on_after_a_failed_build_or_argument_is_ignoring_it() {
    let run = sweep(
        r#"const char *source = "kernel void k(int it) {}"; size_t one = 1;
        cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status); CHECK(status);
        clBuildProgram(program, 0, NULL, "", NULL, NULL);
        cl_kernel kernel = clCreateKernel(program, "k", &status); clReleaseProgram(program);
        if (status == CL_OUT_OF_RESOURCES) exit(3); else if (status) return;
        clSetKernelArg(kernel, 0, sizeof value, &value);
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL); clReleaseKernel(kernel);
        if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) exit(3); else if (status) return;
        CHECK(clFinish(queue));"#,
    );
    let alarms = run.alarms().into_iter();
    let found = Vec::from_iter(alarms.map(|it| (it.line(), &*it.followers[0].call)));
    assert_eq!(
        found,
        [(4, "clCreateKernel"), (7, "clEnqueueNDRangeKernel")],
        "{}",
        run.stderr
    );
}

#[test]
fn a_fallback_that_cleans_up_by_itself_can_leak() {
    let run = sweep(
        "if (READ(&value, NULL)) { clReleaseCommandQueue(queue); clReleaseContext(context); exit(0); }",
    );
    assert!(
        run.only("oom-leaked")
            .message
            .starts_with("creates 1 buffer ")
    );
}

#[test]
fn a_retry_a_fallback_and_a_reported_failure_are_handled() {
    sweep(
        "cl_mem other = NULL;
        for (int tries = 0; !other && tries < 3; tries++) other = BUFFER(64);
        if (!other) exit(3);
        clReleaseMemObject(other);
        if (READ(&value, NULL)) { fputs(\"computing on the host\\n\", stderr); value = 7; }
        size_t size = 0;
        if (clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL)) size = 4;
        printf(\"%d %zu\\n\", value, size);",
    )
    .assert_clean();
}

#[test]
fn a_failure_that_is_only_checked_through_its_event_is_handled() {
    sweep(
        "cl_event read, marker;
        READ(&value, &read);
        clEnqueueMarkerWithWaitList(queue, 1, &read, &marker);
        CHECK(clWaitForEvents(1, &marker));
        clReleaseEvent(read); clReleaseEvent(marker);",
    )
    .assert_clean();
}

#[test]
fn a_retry_without_end_hangs_when_the_failure_persists() {
    let bench =
        program("cl_mem other;\nwhile (!(other = BUFFER(64))) {}\nclReleaseMemObject(other);");
    let run = oom(&bench, "--time-limit 15").arg("./my main").run();
    let finding = run.only("oom-hung");
    assert_eq!(finding.line(), 3);
    finding.notes().has("--keep-failing");
}

#[test]
fn an_object_lost_in_a_retry_is_found_at_its_creation() {
    let run = sweep(
        "for (int tries = 0; tries < 2; tries++) {
            cl_mem first = BUFFER(64); CHECK(status);
            cl_mem second = BUFFER(64);
            if (!second) continue;
            clReleaseMemObject(first); clReleaseMemObject(second);
            return;
        }
        exit(3);",
    );
    let finding = run.only("oom-leaked");
    assert_eq!(finding.line(), 3);
    assert_eq!(finding.related[0].stack[0].line, Some(4));
    assert!(finding.message.starts_with("creates 1 buffer "));
}

#[test]
fn releases_are_swept_on_request() {
    let bench = program("");
    let run = oom(&bench, "--releases").arg("./my main").run();
    assert_eq!(run.report.sites.len(), SET_UP + 3);
}

#[test]
fn a_program_that_fails_by_itself_or_is_missing_is_not_swept() {
    let bench = program("fputs(\"no input\\n\", stderr); exit(2);");
    let refusal = oom(&bench, "").arg("./my main").refusal();
    refusal.has("exits with status 2").has("no input");
    assert_eq!(oom(&bench, "").arg("./none").outcome().status, 127);
}

#[test]
fn a_sweep_or_a_replay_that_failed_nothing_does_not_look_clean() {
    let bench = program("");
    oom(&bench, "").arg("true").run().only("no-calls");
    let replay = ["--fail", "clFinish:00000000", "--", "./my main"];
    bench.clwhy().args(replay).run().only("incomplete-check");
}

#[test]
fn a_gpu_that_was_sought_in_vain_is_not_blamed_for_an_injected_failure() {
    let bench = Bench::new();
    let source = "#include \"prelude.h\"
        int main(void) {
            return clGetPlatformIDs(1, &platform, NULL)
                || clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL) != CL_DEVICE_NOT_FOUND
                || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL)
                || !clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
        }";
    bench.build("open.c", source, "-lOpenCL");
    let sweep = oom(&bench, "--notes").arg("./open").run();
    let mut words = sweep.stderr.split_whitespace();
    let site = words.find(|word| word.starts_with("clCreateContext:"));
    let replay = bench
        .clwhy()
        .args(["--fail", site.unwrap(), "--", "./open"])
        .run();
    replay.only("injected-failure");
}
