//! What cannot be instrumented runs between guard bytes, and the summary says so.

use super::*;
use crate::harness::succeed;

const CACHED: &str = "cl_program program = load_binary(\"saved\");
    if (!program) save_binary(program = build(from_source(SOURCE), \"-I .\"), \"saved\");";

fn caching(source: &str, statements: &str) -> Bench {
    let bench = Bench::new();
    bench.program(
        &format!("{HELPERS}\n#define SOURCE {source}"),
        &format!("{CACHED}\n{statements}"),
    );
    bench
}

fn overwritten_guard(run: &Run) -> &Finding {
    let alarms = run.alarms();
    let rules: Vec<_> = alarms.iter().map(|it| &*it.rule).collect();
    assert_eq!(rules, ["guard-overwritten", "incomplete-check"]);
    alarms[0]
}

#[test]
fn an_unknown_binary_runs_between_guard_bytes() {
    let bench = caching("FILL", "launch(prepare(program, \"fill\", zeros(64), 1), 64, 16);
        launch(prepare(program, \"fill\", clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, host, NULL), 1), 64, 16);
        if (getenv(\"OVERRUN\")) launch(prepare(program, \"fill\", zeros(60), 1), 64, 16);");
    succeed(&mut bench.command(bench.path("main")));
    let clean = check(&bench, &[]);
    let warning = &clean.only("incomplete-check").message;
    assert_eq!(
        warning,
        "--check-kernels left launches of 1 kernel unchecked"
    );
    check(&bench, &["--skip-kernel", "other"]).only("incomplete-check");
    let lines = "clwhy: checked 0 of 1 kernel
  `fill` ran with only guard bytes: it comes from a binary whose source clwhy has not seen\n";
    assert!(clean.stderr.contains(lines), "{}", clean.stderr);
    assert_eq!(
        (reach(&clean).unchecked, reach(&clean).unchecked_launches),
        (1, 2)
    );

    let run = bench.finish(clwhy(&bench).env("OVERRUN", "1").arg("./main"));
    let finding = overwritten_guard(&run);
    assert!(
        finding
            .help
            .as_ref()
            .unwrap()
            .contains("room for 60 of the 64")
    );
    assert!(
        finding.notes.concat().contains("bytes 240..256"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_cached_binary_is_checked_until_a_file_that_it_includes_changes() {
    let source = r##""#include \"step.h\"\nkernel void k(global int *out) { *out = STEP; }""##;
    let bench = caching(
        source,
        "cl_mem out = zeros(1); launch(prepare(program, \"k\", out, 0), 1, 1); printf(\"%d\", element(out, 0));",
    );
    bench.write("step.h", "#define STEP 1\n");
    for _from_source_then_binary in 0..2 {
        let run = check(&bench, &[]);
        assert_eq!(
            (reach(&run).checked, &*run.stdout),
            (1, "1"),
            "{}",
            run.stderr
        );
    }
    bench.write("step.h", "#define STEP 2\n");
    let run = check(&bench, &[]);
    assert_eq!((reach(&run).checked, &*run.stdout), (0, "1"));
    assert!(
        run.stderr.contains("includes has changed"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_source_that_only_the_driver_reads_runs_between_guard_bytes() {
    let run = check_statements(
        r#"const char *source = "kernel void k(global int *out, int at) { out[at] = _cl_abs(-at); }";
        launch(prepare(build(from_source(source), ""), "k", zeros(4), -2), 1, 1);"#,
    );
    let finding = overwritten_guard(&run);
    assert!(finding.message.contains("before the start"));
    let reason = &reach(&run).kernels[0].omissions[0].reason;
    assert!(
        reason.contains("cannot instrument its source") && reason.contains("_cl_abs"),
        "{reason}"
    );
}

#[test]
fn without_clang_the_run_does_not_look_clean() {
    let bench = Bench::new();
    bench.program(
        HELPERS,
        "launch(prepare(build(from_source(FILL), \"\"), \"fill\", zeros(16), 0), 16, 16);",
    );
    let run = bench.finish(clwhy(&bench).env("CLWHY_CLANG", "/no/clang").arg("./main"));
    assert!(run.only("incomplete-check").message.contains("clang"));
    assert!(reach(&run).kernels[0].guarded);
}

#[test]
fn an_instrumented_kernel_that_does_not_fit_the_group_leaves_the_launch_to_the_original() {
    let bench = Bench::new();
    let driver = Path::new(PROGRAMS).join("tight.c");
    let driver = bench.compile(&driver, "tight.so", &["-shared", "-fPIC"]);
    bench.program(HELPERS, "cl_mem values = zeros(64); cl_kernel kernel = prepare(build(from_source(SCATTER), \"\"), \"fill\", values, 7);
        launch(kernel, 16, 16); launch(kernel, 64, 32); printf(\"%d\", element(values, 63));");
    let run = bench.finish(clwhy(&bench).env("LD_PRELOAD", driver).arg("./main"));
    run.only("incomplete-check");
    let reach = reach(&run);
    assert_eq!(
        (
            &*run.stdout,
            reach.checked_launches,
            reach.unchecked_launches
        ),
        ("7", 1, 1)
    );
    assert!(
        run.stderr
            .contains("fits groups of 16 work-items, and the launch has 32"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_cache_that_others_can_write_to_is_neither_read_nor_written() {
    use std::os::unix::fs::PermissionsExt;
    let bench = caching(
        "FILL",
        "launch(prepare(program, \"fill\", zeros(16), 1), 16, 16);",
    );
    assert_eq!(reach(&check(&bench, &[])).checked, 1);
    for open in ["cache/clwhy", "cache"] {
        let set =
            |mode| std::fs::set_permissions(bench.path(open), PermissionsExt::from_mode(mode));
        let recalled = |mode| {
            set(mode)
                .map(|()| reach(&check(&bench, &[])).checked)
                .unwrap()
        };
        assert_eq!((recalled(0o777), recalled(0o700)), (0, 1), "{open}");
    }
    let kernels = bench.path("cache/clwhy/kernels");
    std::fs::remove_dir_all(&kernels).unwrap();
    std::fs::remove_file(bench.path("saved")).unwrap();
    std::fs::set_permissions(bench.path("cache/clwhy"), PermissionsExt::from_mode(0o777)).unwrap();
    assert_eq!(
        (reach(&check(&bench, &[])).checked, kernels.exists()),
        (1, false)
    );
}

#[test]
fn a_launch_that_is_lost_to_a_sudden_exit_is_a_warning() {
    let launches = "cl_kernel kernel = prepare(build(from_source(SCATTER), \"\"), \"fill\", zeros(16), 0);
        for (int round = 0; round < 6; round++) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(16), SIZES(16), 0, NULL, NULL), round < 5 && clFinish(queue);
        void _exit(int);";
    let lost = check_statements(&format!("{launches} _exit(0);"));
    let warning = &lost.only("incomplete-check").message;
    assert!(warning.contains("got no report from"), "{warning}");
    check_statements(&format!("{launches} clFinish(queue); _exit(0);")).assert_clean();
}

#[test]
fn libraries_build_from_source_unless_the_user_says_otherwise() {
    let bench = Bench::new();
    let print = ["sh", "-c", "echo $PYOPENCL_NO_CACHE $CACHELEVEL"];
    let run = bench.finish(clwhy(&bench).args(print));
    assert_eq!(run.stdout, "1 0\n");
    let run = bench.finish(clwhy(&bench).env("CACHELEVEL", "2").args(print));
    assert_eq!(run.stdout, "1 2\n");
}

#[test]
fn a_run_with_no_launch_says_that_it_checked_nothing() {
    let run = check_statements("");
    assert!(
        run.stderr.contains("no kernel was launched"),
        "{}",
        run.stderr
    );
}
