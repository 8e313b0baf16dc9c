//! Faults that begin only once an instrumented kernel runs in the original's place, and shares its
//! report with other launches.

use super::*;

/// `values[64]` moves the writes, so the data alone can take them out of bounds.
const SHIFTED: &str = r#"const char *source = "kernel void a(global int *values, int n) { values[values[64] + get_global_id(0)] = 0; }\n"
    "kernel void b(global int *values, int n) { values[get_global_id(0) - values[64]] = 0; }";
cl_mem values = ints(65); cl_program program = build(source); cl_event event;
cl_kernel a = prepare(program, "a", values, 0), b = prepare(program, "b", values, 0);
TIMES(17) { enqueue(a, 64, 16); enqueue(b, 64, 16); } clFinish(queue);
#define SHIFT(by) clEnqueueFillBuffer(queue, values, &(cl_int){by}, 4, 256, 4, NO_EVENTS)
#define WITH_EVENT(kernel) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(64), SIZES(16), 0, NULL, &event)
"#;

#[test]
fn each_faulty_launch_among_many_is_told_with_its_own_numbers() {
    let run = check_statements(&format!(
        "{SHIFTED} TIMES(700) {{ SHIFT(i == 300 ? 100 : 0); enqueue(a, 64, 16); SHIFT(i == 301 ? 3 : 0); enqueue(b, 64, 16); }} clFinish(queue);"
    ));
    assert_eq!(run.rules(), ["out-of-bounds"; 2], "{}", run.stderr);
    run.stderr.has("index 100, but it has 65 elements");
    run.stderr.has("index -3");
    run.stderr.has("in 3 of 64 work-items");
    assert_eq!(reach(&run).checked_launches, 2 * 717);
}

#[test]
fn the_finding_is_out_before_the_program_can_know_that_the_launch_has_ended() {
    for wait in [
        "enqueue(a, 64, 16); clFinish(queue);",
        "enqueue(a, 64, 16); element(values, 0);",
        "WITH_EVENT(a); clWaitForEvents(1, &event);",
        "WITH_EVENT(a); cl_event first = event; SHIFT(0); WITH_EVENT(a); clWaitForEvents(1, &first);",
        "WITH_EVENT(a); clFlush(queue); AWAIT(STATE(event) == CL_COMPLETE);",
        "enqueue(a, 64, 16); clEnqueueMarker(queue, &event); clWaitForEvents(1, &event);",
        "WITH_EVENT(a); clFlush(queue); clEnqueueReadBuffer(new_queue(), values, CL_TRUE, 0, 4, host, 1, &event, NULL);",
        "enqueue(a, 64, 16); clReleaseCommandQueue(queue); exit(0);",
    ] {
        let run = check_statements(&format!("{SHIFTED} SHIFT(100); {wait} _exit(0);"));
        assert_eq!(run.all("out-of-bounds").len(), 1, "{wait}\n{}", run.stderr);
    }
}

/// Each kernel reads a tile between two barriers, where only the faulty one's mode lets it race or
/// find a cell unwritten.
#[test]
fn deep_checks_see_a_late_fault_in_local_memory_that_is_otherwise_only_read() {
    for (before, between, rule) in [
        ("if (l != 9 || !in[64])", "", "unwritten-value"),
        ("", "if (in[64] && l == 9) tile[3] = 1;", "work-item-race"),
    ] {
        let kernel = format!(
            "kernel void k(global int *in, int n) {{ local int tile[16]; int l = get_local_id(0), sum = 0; \
             {before} tile[l] = l; barrier(CLK_LOCAL_MEM_FENCE); \
             for (int k = 0; k < 160; k++) sum += tile[k % 16]; {between} \
             barrier(CLK_LOCAL_MEM_FENCE); in[get_global_id(0)] = sum; }}"
        );
        let bench = Bench::of(&format!(
            r#"cl_mem values = ints(65); cl_kernel k = prepare(build("{kernel}"), "k", values, 0);
            TIMES(9) launch(k, 64, 16);
            clEnqueueFillBuffer(queue, values, &(cl_int){{1}}, 4, 256, 4, NO_EVENTS); launch(k, 64, 16);"#
        ));
        let run = check(&bench, "--deep");
        assert_eq!(run.only(rule).count, 1, "{}", run.stderr);
    }
}
