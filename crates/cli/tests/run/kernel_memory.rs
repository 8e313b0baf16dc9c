//! Private, local and constant memory at a launch, traced to the kernel's variables.

use crate::harness::*;
use clwhy_report::{Cause, Finding, Severity};
use std::process::Command;

/// It holds 4096 work-items, so 65536 private bytes for each fill it.
pub const GPU: &str = r#"{"version": 1, "devices": [{
    "CL_DEVICE_NAME": "Wren", "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"], "CL_DEVICE_VENDOR_ID": 4318,
    "CL_DEVICE_MAX_COMPUTE_UNITS": 2, "CL_DEVICE_GLOBAL_MEM_SIZE": 268435456,
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 268435456, "CL_DEVICE_LOCAL_MEM_SIZE": 49152,
    "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE": 65536, "CL_DEVICE_MAX_CONSTANT_ARGS": 9,
    "CL_DEVICE_MAX_WORK_GROUP_SIZE": 1024, "CL_DEVICE_EXTENSIONS": ["cl_khr_icd"]}]}"#;

/// Uses an array so that no optimizer can do without it.
pub const USE: &str = "#define USE(a) for (int i = 0; i < v[1]; i++) a[i] = v[i]; barrier(CLK_LOCAL_MEM_FENCE); v[0] = a[v[2]];";

/// The source stands from line 2 on, and defines `k`, whose first parameter is `global int *v`.
/// The statements, on one line, come before the launch and may set `group` and `more`. The program
/// prints the launch's status.
fn launching(source: &str, statements: &str) -> Bench {
    let source = format!("{USE}\n{source}");
    let bench = Bench::of(&format!(
        r#"cl_kernel kernel = build_kernel({source:?}, "k");
        cl_mem v = zeros(4096), more = NULL;
        ARG(kernel, 0, v); size_t group = 1; {statements}
        printf("%d", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &group, &group, NO_EVENTS));
        clFinish(queue); clReleaseKernel(kernel); clReleaseMemObject(v); if (more) clReleaseMemObject(more);"#
    ));
    bench.write("gpu.json", GPU);
    bench
}

const ON_GPU: &str = "--as-device gpu.json";
const ON_CPU: &str = "";
const NO_CLANG: [(&str, &str); 1] = [("CLWHY_CLANG", "/absent")];

fn clwhy(bench: &Bench, device: &str) -> Command {
    let mut clwhy = bench.clwhy();
    clwhy.words(device).words("-- sh -c");
    clwhy.arg("ulimit -c 0; ulimit -s 8192; exec ./main");
    clwhy
}

fn launch(device: &str, source: &str, statements: &str) -> Run {
    clwhy(&launching(source, statements), device).run()
}

/// With a local array of so many `int`, on a driver that reports twice its size.
fn overstated(device: &str, count: u32, variables: &[(&str, &str)]) -> Run {
    let source = format!("kernel void k(global int *v) {{ local int tile[{count}]; USE(tile) }}");
    let bench = launching(&source, "");
    let layer = bench.library(program_file("doubling.c"), "");
    let mut clwhy = clwhy(&bench, device);
    clwhy.envs(variables.iter().copied());
    clwhy.env("OPENCL_LAYERS", layer).run()
}
/// The words of a finding that must be about this line of the kernel.
#[track_caller]
pub fn about_k(finding: &Finding, line: Option<u32>) -> String {
    let kernel = finding.kernel.as_ref().unwrap();
    assert_eq!((kernel.name.as_deref(), kernel.line), (Some("k"), line));
    format!("{} {:?} {:?}", finding.message, finding.notes, finding.help)
}

fn with_private(count: u32) -> String {
    format!("kernel void k(global int *v) {{\n int history[{count}];\n USE(history)\n}}")
}

#[test]
fn a_private_array_is_named_with_what_the_device_reserves_for_it() {
    let run = launch(ON_GPU, &with_private(16385), "");
    let finding = run.only("private-memory");
    let facts = [
        "`int history[16385]`",
        "65540 bytes",
        "268451840 bytes",
        "not the host",
        "global buffer",
    ];
    about_k(finding, Some(3)).has_all(&facts);
    assert_eq!((&run.stdout[..], finding.cause), ("-6", Cause::Exhausted));
    assert_eq!(finding.line(), 5);
}

#[test]
fn a_large_reservation_that_fits_is_only_a_note() {
    let run = launch(ON_GPU, &with_private(16000), "");
    run.assert_clean();
    let note = run.first("private-memory");
    about_k(note, Some(3)).has_all(&["262144000 bytes", "rises by 257949696 bytes"]);
}

#[test]
fn an_array_above_what_one_work_item_can_have_is_a_bug() {
    let run = launch(ON_GPU, &with_private(131073), "");
    let finding = run.only("private-memory");
    about_k(finding, Some(3)).has_all(&["524292 bytes", "524288 bytes"]);
    assert_eq!((&run.stdout[..], finding.cause), ("-5", Cause::Bug));
}

#[test]
fn a_struct_in_a_helper_is_traced_to_its_member() {
    let source = "typedef struct { int top; int cells[20000]; } Stack;
        void walk(global int *v) { Stack stack; USE(stack.cells) }
        kernel void k(global int *v) { walk(v); }";
    let facts = [
        "`Stack stack` in `walk`",
        "80004 bytes",
        "`int cells[20000]`",
        "80000 bytes",
    ];
    let run = launch(ON_GPU, source, "");
    about_k(run.only("private-memory"), Some(3)).has_all(&facts);
}

#[test]
fn arrays_that_the_launched_kernel_does_not_keep_are_no_fault() {
    let source = "kernel void other(global int *v) { int huge[100000]; USE(huge) }
        kernel void k(global int *v) { int unused[100000];
            if (v[3]) { int a[10000]; USE(a) } else { int b[10000]; USE(b) } }";
    launch(ON_GPU, source, "").assert_clean();
}

#[test]
fn a_reservation_shares_the_device_with_the_buffers() {
    let before = "more = BUFFER(32 * MIB); WRITE(more);";
    let run = launch(ON_GPU, &with_private(16000), before);
    about_k(run.only("private-memory"), Some(3)).has("buffers take 33558528 bytes");
}

const STAGE: &str = "kernel void k(global int *v, local int *scratch) {\n local int tile[8192];\n USE(tile) USE(scratch)\n}";

#[test]
fn local_arrays_and_arguments_are_named_and_may_fill_the_device_exactly() {
    launch(ON_GPU, STAGE, "clSetKernelArg(kernel, 1, 16384, NULL);").assert_clean();
    let bench = launching(STAGE, "clSetKernelArg(kernel, 1, 16388, NULL);");
    let mut over = clwhy(&bench, ON_GPU);
    let facts = [
        "`int tile[8192]`",
        "32768",
        "(`scratch`) is given 16388",
        "49156",
        "at most 16384",
    ];
    about_k(over.run().only("local-memory"), Some(3)).has_all(&facts);
    let run = over.envs(NO_CLANG).run();
    let said = about_k(run.only("local-memory"), None);
    said.has_all(&["32768", "16388", "install clang"]);
}

#[test]
fn local_arrays_that_fit_are_no_fault_where_the_driver_overstates_them() {
    for (device, most) in [(ON_CPU, 16384), (ON_GPU, 12288)] {
        let fitting = overstated(device, most, &[]);
        fitting.assert_clean();
        assert_eq!(fitting.stdout, "0");
        let over = overstated(device, most + 1, &[]);
        about_k(over.only("local-memory"), Some(2)).has("tile");
    }
}

#[test]
fn without_the_source_the_drivers_figure_accuses_only_a_launch_that_fails() {
    let run = |count| overstated(ON_CPU, count, &NO_CLANG);
    run(16384).assert_clean();
    assert_eq!(run(1 << 26).only("local-memory").severity, Severity::Error);
}

#[test]
fn constant_tables_count_for_the_kernel_that_reads_them() {
    let source = |count| {
        format!(
            "constant int table[{count}] = {{1, 2}}, spare[20000] = {{3}};\nkernel void k(global int *v) {{ v[0] = table[v[1]]; }}"
        )
    };
    launch(ON_GPU, &source(16384), "").assert_clean();
    let facts = ["`int table[16385]`", "65540", "65536"];
    let run = launch(ON_GPU, &source(16385), "");
    about_k(run.only("constant-memory"), Some(2)).has_all(&facts);
}

#[test]
fn a_constant_buffer_above_the_limit_is_a_warning_where_the_driver_takes_it() {
    let source = |space| {
        format!(
            "kernel void k(global int *v, {space} int *table) {{ constant int one = 1; v[0] = table[one]; }}"
        )
    };
    let run = |space, extra| {
        let before = format!(
            "more = zeros(limit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) + {extra}); ARG(kernel, 1, more);"
        );
        launch(ON_CPU, &source(space), &before)
    };
    run("constant", 0).assert_clean();
    run("global const", 4).assert_clean();
    let run = run("__constant", 4);
    let finding = run.only("constant-memory");
    about_k(finding, None).has_all(&["argument 1", "table"]);
    assert_eq!(finding.severity, Severity::Warning);
    assert_eq!(finding.related.len(), 1);
}

#[test]
fn a_crash_is_traced_to_the_array_that_overflows_the_drivers_stack() {
    // PoCL keeps one copy of an array that is the same for all work-items.
    let same = with_private(100000);
    launch(ON_CPU, &same, "group = 64;").assert_clean();
    let source = same.replace("USE(history)", "history[get_local_id(0)] = 1; USE(history)");
    launch(ON_CPU, &source, "group = 8;").assert_clean();
    let run = launch(ON_CPU, &source, "group = 512;");
    let finding = run.only("kernel-stack");
    about_k(finding, Some(3)).has_all(&[
        "`int history[100000]`",
        "8388608 bytes",
        "at most 20 work-items",
    ]);
    assert_eq!((run.status, finding.stack[0].line), (139, Some(5)));
}

#[test]
fn another_crash_is_not_put_down_to_a_small_array() {
    let source = "kernel void k(global int *v) { int small[100]; USE(small) v[1L << 44] = 1; }";
    launch(ON_CPU, source, "group = 64;").only("crash");
}
