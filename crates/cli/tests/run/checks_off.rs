//! The summary names the checks that a run had to do without.

use crate::harness::{Bench, Run, run};

#[track_caller]
fn assert_off(run: &Run, checks: &str) {
    run.assert_clean();
    let off = Vec::from_iter(run.report.checks_off.iter().map(|it| &*it.checks));
    assert!(
        matches!(off[..], [it] if it.starts_with(checks)),
        "{}",
        run.stderr
    );
    assert!(
        run.stderr.contains(&format!("; off: {checks}")),
        "{}",
        run.stderr
    );
}

#[test]
fn without_clang_the_source_checks_are_named_if_there_is_source() {
    let bench = Bench::new();
    let without = |program| {
        bench.finish(
            bench
                .clwhy()
                .env("CLWHY_CLANG", "absent")
                .arg("--")
                .arg(program),
        )
    };
    assert_eq!(without(bench.statements("")).report.checks_off, []);
    let program = bench.statements(
        r#"cl_kernel kernel = build_kernel("kernel void k(int n) {}", "k");
        clSetKernelArg(kernel, 0, 4, host);"#,
    );
    assert_eq!(bench.run(&program).report.checks_off, []);
    assert_off(&without(program.clone()), "source checks");
    let mut broken = bench.clwhy();
    broken.env("CLWHY_CLANG", "false").arg("--").arg(program);
    assert_off(&bench.finish(&mut broken), "source checks of some kernels");
}

#[test]
fn a_programs_own_malloc_turns_off_the_heap_checks() {
    let bench = Bench::new();
    let own =
        "void *__libc_malloc(size_t); void *malloc(size_t size) { return __libc_malloc(size); }";
    assert_off(&bench.run(bench.program(own, "")), "heap checks");
}

#[test]
fn what_a_process_turns_off_on_its_way_is_named() {
    assert_off(&run("_exit(0);"), "checks at exit");
    let large = "size_t size = 65 << 20; void *source = calloc(size, 1);
        clEnqueueWriteBuffer(queue, clCreateBuffer(context, 0, size, NULL, NULL), CL_FALSE, 0, size, source, 0, NULL, NULL);";
    assert_off(&run(large), "full checks of large");
}
