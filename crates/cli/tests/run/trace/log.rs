//! The lines of the log, its filters, and its end.

use super::{STORED, lines_with};
use crate::harness::*;

fn stable_log(statements: &str) -> String {
    let bench = Bench::of(statements);
    bench.main("--log log --log-stable").run();
    bench.read("log")
}

#[test]
fn arguments_are_named_and_decoded() {
    let log = stable_log(
        r#"cl_kernel kernel = build_kernel("kernel void k(global int *out, float2 gain, local int *scratch) {}", "k");
        cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, 4096, host, &status);
        cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){1024, 64}, NULL);
        clSetKernelArg(kernel, 0, sizeof part, &part);
        clSetKernelArg(kernel, 1, 8, (float[]){1.5, -2});
        clSetKernelArg(kernel, 2, 256, NULL);
        cl_event done; size_t size;
        clEnqueueNDRangeKernel(queue, kernel, 2, NULL, (size_t[]){8, 2}, (size_t[]){4, 1}, 0, NULL, &done);
        void *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 16, 32, 1, &done, NULL, NULL);
        clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL);
        clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &status, NULL);
        clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, 64, host, &size);
        clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 8, 4}, NULL, NULL);
        clCreateCommandQueueWithProperties(context, device, (cl_ulong[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, NULL);
        char *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 256, 0);
        clSetKernelArgSVMPointer(kernel, 0, shared + 64);
        clCreateBuffer(context, 0, 0, NULL, &status);"#,
    );
    // The prelude's lines are no part of this test.
    let prelude = format!(" at {HEADERS}");
    let lines = log.lines().filter_map(|it| it.split(&prelude).next());
    let log = Vec::from_iter(lines).join("\n");
    insta::assert_snapshot!(log);
}

#[test]
fn every_call_has_a_line_and_a_trace_gives_the_same_log() {
    let bench = Bench::pipeline();
    let run = bench.main("--log log --trace app.trace").run();
    let log = bench.read("log");
    assert_eq!(log.lines().count() as u64, run.report.calls);
    assert_eq!(log, bench.shown("app.trace", "--log -"));
    run.only("buffer-range");
}

#[test]
fn calls_that_skip_the_rules_are_logged_too() {
    let log = stable_log(
        r#"cl_kernel kernel = build_kernel("kernel void k(global int *out, int n) {}", "k");
        for (int i = 0; i < 50; i++) {
            cl_mem buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
            clRetainMemObject(buffer);
            clGetMemObjectInfo(buffer, CL_MEM_SIZE, 8, host, NULL);
            clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
            clSetKernelArg(kernel, 1, sizeof i, &i);
            for (int j = 0; j < 3; j++) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
            clReleaseMemObject(buffer), clReleaseMemObject(buffer);
        }"#,
    );
    let lines = [4, 5, 6, 7, 8, 9, 10].map(|it| lines_with(&log, &format!("main.c:{it}")));
    assert_eq!(
        lines.each_ref().map(Vec::len),
        [50, 50, 50, 50, 50, 150, 100]
    );
    lines[0][49].has(" = buffer#50 ");
    lines[1][49].has("(memobj=buffer#50)");
    lines[4][49].has("arg_value=49)");
}

#[test]
fn two_runs_have_the_same_stable_log() {
    let bench = Bench::pipeline();
    bench.main("--log first --log-stable").run();
    bench
        .main("--log second --log-stable --trace app.trace")
        .run();
    assert_eq!(bench.read("first"), bench.read("second"));
}

#[test]
fn a_line_must_pass_every_filter() {
    let count = |options| {
        let log = Bench::new().shown(STORED, &format!("--log - {options}"));
        log.lines().count()
    };
    assert_eq!(count("--log-call clenqueue*buffer,clFinish"), 17);
    assert_eq!(count("--log-call clCreate* --log-skip *Buffer"), 6);
    assert_eq!(count("--log-kernel sc*"), 1 + 8 * 3);
    assert_eq!(count("--log-kernel blur --log-call clEnqueue*"), 8);
    assert_eq!(count("--log-failures"), 1);
}

#[test]
fn a_misspelt_call_is_refused_before_the_run() {
    let refusal = Bench::new().main("--log - --log-call clFinnish").refusal();
    refusal.has("did you mean clFinish?");
}

#[test]
fn the_log_is_complete_up_to_a_crash_or_a_kill() {
    let flushes = "for (int i = 0; i < 20000; i++) clFlush(queue);\n";
    let log = stable_log(&format!("{flushes}raise(SIGKILL);"));
    assert_eq!(log.lines().count(), 4 + 20000);

    let log = stable_log(&format!(
        "{flushes}clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, (void *)64, NULL);"
    ));
    assert_eq!(log.lines().count(), 4 + 20000 + 1);
    assert!(log.ends_with("errcode_ret=NULL) did not return at main.c:3\n"));
}

#[test]
fn a_call_that_is_still_waiting_shows_in_the_file() {
    let bench = Bench::with(
        "static void *release(void *gate) { getchar(); clSetUserEventStatus(gate, CL_COMPLETE); return 0; }",
        "cl_event gate = clCreateUserEvent(context, NULL); pthread_t other;
        pthread_create(&other, NULL, release, gate);
        clWaitForEvents(1, &gate);
        pthread_join(other, NULL);",
    );
    let waiting = "clWaitForEvents(num_events=1, event_list=[event#1]";
    let log = || std::fs::read_to_string(bench.path("log")).unwrap_or_default();
    let run = bench
        .main("--log log")
        .run_while(|job| job.wait_until(|_| log().ends_with(waiting)));
    let log = bench.read("log");
    assert_eq!(log.lines().count() as u64, run.report.calls, "{log}");
    assert_eq!(lines_with(&log, ") = ").len() as u64, run.report.calls);
    assert_eq!(log.matches("clWaitForEvents").count(), 1, "{log}");
}

#[test]
fn the_programs_text_cannot_break_a_line_or_steer_a_terminal() {
    let log = stable_log(r#"clGetExtensionFunctionAddressForPlatform(platform, "a\n\033[2J\"");"#);
    log.has(r#""a\n\u{1b}[2J\"") = NULL"#);
}
