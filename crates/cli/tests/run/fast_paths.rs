//! The fast paths skip rules that they take to have nothing new to say. Random loops, which go wrong
//! in a late turn, must get the same findings with `CLWHY_NO_FAST_PATHS` as without.

use crate::harness::*;
use proptest::prelude::*;
use proptest::sample::select;

const TURNS: u32 = 12;

const DEFINITIONS: &str = r#"
/* Unseen by clwhy, so that the driver survives a use after the program's last release. */
static cl_mem lasting(cl_mem buffer) {
    (*(cl_icd_dispatch **)buffer)->clRetainMemObject(buffer);
    return buffer;
}
#define SET(kernel, index, value) clSetKernelArg(kernel, index, sizeof value, &value)
#define LAUNCH(queue, kernel, ...) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, __VA_ARGS__)"#;

const SETUP: &str = r#"cl_command_queue other = TWO_QUEUES ? new_queue() : queue;
cl_kernel copy = build_kernel(COPY, "k"), tiled = build_kernel(TILED, "k");
cl_mem a = lasting(BUFFER(1024)), b = lasting(BUFFER(1024)), c = lasting(BUFFER(1024));
size_t items = 256, group = 64; cl_int n = 64; cl_event event = NULL; put(a, 0, 256);
SET(copy, 0, a); SET(copy, 1, b); SET(copy, 2, n); SET(tiled, 0, b); SET(tiled, 1, c); SET(tiled, 2, n);"#;

/// What a loop does in each turn.
const HABITS: &[&str] = &[
    "LAUNCH(queue, copy, 0, NULL, NULL);",
    "LAUNCH(queue, copy, 0, NULL, NULL);",
    "LAUNCH(queue, tiled, 0, NULL, NULL);",
    "LAUNCH(other, tiled, 0, NULL, NULL);",
    "LAUNCH(queue, copy, 0, NULL, &event);",
    "LAUNCH(other, tiled, event != NULL, event ? &event : NULL, NULL);",
    "SET(copy, 2, n);",
    "SET(copy, 0, a); SET(copy, 1, b);",
    "SET(tiled, 0, b); SET(tiled, 2, n);",
    "clGetMemObjectInfo(a, CL_MEM_SIZE, sizeof(size_t), host, NULL);",
    "clReleaseMemObject(clCreateBuffer(context, 0, items * 4, NULL, NULL));",
    "clFinish(queue);",
    "clRetainCommandQueue(other); clReleaseCommandQueue(other);",
    "clEnqueueWriteBuffer(queue, c, CL_FALSE, turn % 4 * 64, 64, host + 4096, 0, NULL, NULL);",
    "clEnqueueCopyBuffer(queue, a, c, 0, turn % 2 * 512, 64, 0, NULL, NULL);",
];

/// What it does in one turn only.
const SURPRISES: &[&str] = &[
    "items = 250;",
    "items = 128;",
    "items = 0;",
    "group = 1 << 20;",
    "n = 256;",
    "put(a, 0, 1024);",
    "clEnqueueReadBuffer(other, b, CL_TRUE, 0, 1024, host, 0, NULL, NULL);",
    "clEnqueueWriteBuffer(other, c, CL_FALSE, 0, 64, host + 2048, 0, NULL, NULL);",
    "clEnqueueMapBuffer(queue, b, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);",
    "clReleaseMemObject(a);",
    "{ cl_mem first = a; a = c; c = first; }",
    "a = lasting(BUFFER(1024)); SET(copy, 0, a);",
    "b = lasting(new_buffer(CL_MEM_READ_ONLY, 1024, NULL)); SET(copy, 1, b);",
    "b = lasting(part_of(a, 0, 1024)); SET(copy, 1, b);",
    "clSetKernelArg(copy, 2, sizeof items, &items);",
    "clSetKernelArg(copy, 0, sizeof a, NULL); SET(copy, 0, a);",
    "clGetMemObjectInfo(a, CL_MEM_SIZE, 1, host, NULL);",
    "clFinish(other);",
    "host[4096]++;",
    "group = 0;",
    "LAUNCH(queue, copy, 1, NULL, NULL);",
    "clEnqueueReadBuffer(other, c, CL_TRUE, 512, 64, host, 0, NULL, NULL);",
];

fn body() -> impl Strategy<Value = Vec<String>> {
    let habit = select(HABITS).prop_map(String::from);
    let surprise = (4..TURNS, select(SURPRISES));
    let surprise = surprise.prop_map(|(turn, it)| format!("if (turn == {turn}) {{ {it} }}"));
    let parts = (
        prop::collection::vec(habit, 0..4),
        prop::collection::vec(surprise, 1..4),
    );
    let all = |(habits, surprises)| [vec![HABITS[0].into()], habits, surprises].concat();
    parts.prop_map(all).prop_shuffle()
}

/// Deferred checks end in any order, and handles differ from run to run.
fn findings(run: &Run) -> Vec<String> {
    let mut all = Vec::from_iter(run.report.findings.iter().map(|it| {
        let lines = Vec::from_iter(it.stack.iter().map(|frame| frame.line));
        let (rule, severity, count, status) = (&it.rule, it.severity, it.count, it.status);
        format!("{rule} {severity:?} at {lines:?}, {count} times, {status:?}")
    }));
    all.sort();
    all
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn findings_are_the_same_without_the_fast_paths(body in body(), two_queues: bool) {
        let definitions = format!("{DEFINITIONS}\n#define TWO_QUEUES {}", u8::from(two_queues));
        let body = body.join("\n");
        let statements = format!("{SETUP}\nfor (int turn = 0; turn < {TURNS}; turn++) {{\n{body}\n}} clFinish(other);");
        let bench = Bench::with(&definitions, &statements);
        let fast = bench.main("").run();
        let slow = bench.main("").env("CLWHY_NO_FAST_PATHS", "1").run();
        prop_assert_eq!(findings(&fast), findings(&slow), "\n{}\n{}\n{}", statements, fast.stderr, slow.stderr);
        prop_assert_eq!((fast.status, fast.report.calls), (slow.status, slow.report.calls));
    }
}

/// The one difference that is meant, which also shows that the variable has its effect.
#[test]
fn only_the_ordinary_path_looks_at_an_arguments_later_values() {
    let bench = Bench::of(
        r#"cl_kernel kernel = build_kernel("kernel void amplify(float gain) {}", "amplify");
        clSetKernelArg(kernel, 0, 4, &(cl_float){2}); clSetKernelArg(kernel, 0, 4, &(cl_int){2});"#,
    );
    bench.main("").run().assert_clean();
    let slow = bench.main("").env("CLWHY_NO_FAST_PATHS", "1").run();
    slow.only("argument-type");
}
