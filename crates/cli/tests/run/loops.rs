//! Launches that come again and again take fast paths. A fault among them must still be seen.

use crate::harness::*;

/// `SPIN` launches `copy` often, from one line, and runs its argument before the last but one time.
const SPIN: &str = r#"#define SPIN(change) for (int turn = 0; turn < 200; turn++) { if (turn == 198) { change; } \
    clSetKernelArg(copy, 2, sizeof n, &n); \
    clEnqueueNDRangeKernel(queue, copy, 1, NULL, &items, SIZES(64), 0, NULL, NULL); }"#;

const SETUP: &str =
    "cl_kernel copy = build_kernel(COPY, \"k\"); size_t items = 256; cl_int n = 256;
cl_mem a = BUFFER(1024), b = BUFFER(1024);
ARG(copy, 0, a); ARG(copy, 1, b);";

fn run(statements: &str) -> Run {
    Bench::with(SPIN, &format!("{SETUP}\n{statements}"))
        .main("")
        .run()
}

#[test]
fn a_correct_loop_is_clean_and_each_of_its_calls_counts() {
    let run = run("put(a, 0, 1024); SPIN() get(b, 0, 1024);");
    run.assert_clean();
    assert_eq!(run.report.calls, 415);
}

#[test]
fn a_size_that_goes_wrong_late_is_reported() {
    let run = run("put(a, 0, 1024); SPIN(items = 250)");
    assert_eq!(run.only("uneven-groups").count, 2);
}

#[test]
fn a_value_that_leads_to_unwritten_bytes_late_is_reported() {
    let run = run("put(a, 0, 256); n = 64; SPIN(n = 256)");
    assert_eq!(run.only("unwritten-input").count, 2);
}

#[test]
fn a_fault_counts_in_each_turn() {
    assert_eq!(run("SPIN()").only("unwritten-input").count, 200);
}

#[test]
fn a_launch_after_a_wait_is_in_flight_again() {
    let run = run("put(a, 0, 1024); SPIN(clFinish(queue))
        cl_command_queue other = new_queue();
        clEnqueueReadBuffer(other, b, CL_TRUE, 0, 1024, host, 0, NULL, NULL);");
    run.only("command-race");
}
