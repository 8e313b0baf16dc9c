//! The summary names the checks that a run had to do without.

use crate::harness::*;

#[test]
fn without_clang_the_source_checks_are_named_if_there_is_source() {
    let with_clang = |bench: &Bench, clang| bench.main("").env("CLWHY_CLANG", clang).run();
    assert_eq!(with_clang(&Bench::of(""), "absent").report.checks_off, []);
    let bench = Bench::of(r#"ARG(build_kernel("kernel void k(int n) {}", "k"), 0, 1);"#);
    assert_eq!(bench.main("").run().report.checks_off, []);
    with_clang(&bench, "absent").assert_off("source checks");
    with_clang(&bench, "false").assert_off("source checks of some kernels");
}

#[test]
fn a_programs_own_malloc_turns_off_the_heap_checks() {
    let own =
        "void *__libc_malloc(size_t); void *malloc(size_t size) { return __libc_malloc(size); }";
    Bench::with(own, "")
        .main("")
        .run()
        .assert_off("heap checks");
}

#[test]
fn what_a_process_turns_off_on_its_way_is_named() {
    run("_exit(0);").assert_off("checks at exit");
    let large = "size_t size = 65 << 20; void *source = calloc(size, 1);
        clEnqueueWriteBuffer(queue, clCreateBuffer(context, 0, size, NULL, NULL), CL_FALSE, 0, size, source, 0, NULL, NULL);";
    run(large).assert_off("full checks of large");
}
