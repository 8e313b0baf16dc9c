//! What cannot be instrumented runs between guard bytes, and the summary says so.

use super::*;

fn caching(source: &str, statements: &str) -> Bench {
    Bench::of(&format!(
        "cl_program program = cached({source}, \"-I .\");\n{statements}"
    ))
}

fn overwritten_guard(run: &Run) -> &Finding {
    assert_eq!(run.rules(), ["guard-overwritten", "incomplete-check"]);
    run.alarms()[0]
}

#[test]
fn an_unknown_binary_runs_between_guard_bytes() {
    let bench = caching("FILL", "launch(prepare(program, \"fill\", ints(64), 1), 64, 16);
        launch(prepare(program, \"fill\", clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, host, NULL), 1), 64, 16);
        if (WRONG) launch(prepare(program, \"fill\", ints(60), 1), 64, 16);");
    bench.command(bench.path("main")).succeed();
    let clean = check(&bench, "");
    let warning = &clean.only("incomplete-check").message;
    assert_eq!(
        warning,
        "--check-kernels left launches of 1 kernel unchecked"
    );
    check(&bench, "--skip-kernel other").only("incomplete-check");
    let lines = "clwhy: checked 0 of 1 kernel
  `fill` ran with only guard bytes: it comes from a binary whose source clwhy has not seen\n";
    clean.stderr.has(lines);
    assert_eq!(reach(&clean).unchecked, 1);
    assert_eq!(reach(&clean).unchecked_launches, 2);

    let run = clwhy(&bench).wrong().arg("./main").run();
    let finding = overwritten_guard(&run);
    finding.help().has("room for 60 of the 64");
    finding.notes().has("bytes 240..256");
}

#[test]
fn a_cached_binary_is_checked_until_a_file_that_it_includes_changes() {
    let source = r##""#include \"step.h\"\nkernel void k(global int *out) { *out = STEP; }""##;
    let bench = caching(
        source,
        "cl_mem out = ints(1); launch(prepare(program, \"k\", out, 0), 1, 1); printf(\"%d\", element(out, 0));",
    );
    bench.write("step.h", "#define STEP 1\n");
    for _from_source_then_binary in 0..2 {
        let run = check(&bench, "");
        assert_eq!(reach(&run).checked, 1, "{}", run.stderr);
        assert_eq!(run.stdout, "1", "{}", run.stderr);
    }
    bench.write("step.h", "#define STEP 2\n");
    let run = check(&bench, "");
    assert_eq!((reach(&run).checked, &*run.stdout), (0, "1"));
    run.stderr.has("includes has changed");
}

#[test]
fn a_source_that_only_the_driver_reads_runs_between_guard_bytes() {
    let run = check_statements(
        r#"const char *source = "kernel void k(global int *out, int at) { out[at] = _cl_abs(-at); }";
        launch(prepare(build(source), "k", ints(4), -2), 1, 1);"#,
    );
    let finding = overwritten_guard(&run);
    finding.message.has("before the start");
    let reason = &reach(&run).kernels[0].omissions[0].reason;
    reason.has("cannot instrument its source").has("_cl_abs");
}

#[test]
fn without_clang_the_run_does_not_look_clean() {
    let bench = Bench::of("launch(prepare(build(FILL), \"fill\", ints(16), 0), 16, 16);");
    let run = clwhy(&bench)
        .env("CLWHY_CLANG", "/no/clang")
        .arg("./main")
        .run();
    run.only("incomplete-check").message.has("clang");
    assert!(reach(&run).kernels[0].guarded);
}

#[test]
fn an_instrumented_kernel_that_does_not_fit_the_group_leaves_the_launch_to_the_original() {
    let bench = Bench::of(
        "cl_mem values = ints(64); cl_kernel kernel = prepare(build(SCATTER), \"fill\", values, 7);
        launch(kernel, 16, 16); launch(kernel, 64, 32); printf(\"%d\", element(values, 63));",
    );
    let driver = bench.library(program_file("tight.c"), "");
    let run = clwhy(&bench).env("LD_PRELOAD", driver).arg("./main").run();
    run.only("incomplete-check");
    let counts = (reach(&run).checked_launches, reach(&run).unchecked_launches);
    assert_eq!((&*run.stdout, counts), ("7", (1, 1)));
    run.stderr
        .has("fits groups of 16 work-items, and the launch has 32");
}

#[test]
fn a_cache_that_others_can_write_to_is_neither_read_nor_written() {
    use std::os::unix::fs::PermissionsExt;
    let bench = caching(
        "FILL",
        "launch(prepare(program, \"fill\", ints(16), 1), 16, 16);",
    );
    assert_eq!(reach(&check(&bench, "")).checked, 1);
    for open in ["cache/clwhy", "cache"] {
        let recalled = |mode| {
            std::fs::set_permissions(bench.path(open), PermissionsExt::from_mode(mode)).unwrap();
            reach(&check(&bench, "")).checked
        };
        assert_eq!((recalled(0o777), recalled(0o700)), (0, 1), "{open}");
    }
    let kernels = bench.path("cache/clwhy/kernels");
    std::fs::remove_dir_all(&kernels).unwrap();
    std::fs::remove_file(bench.path("saved")).unwrap();
    std::fs::set_permissions(bench.path("cache/clwhy"), PermissionsExt::from_mode(0o777)).unwrap();
    assert_eq!(reach(&check(&bench, "")).checked, 1);
    assert!(!kernels.exists());
}

#[test]
fn a_launch_that_is_lost_to_a_sudden_exit_is_a_warning() {
    let launches = "cl_kernel kernel = prepare(build(SCATTER), \"fill\", ints(16), 0);
        for (int round = 0; round < 6; round++) clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(16), SIZES(16), 0, NULL, NULL), round < 5 && clFinish(queue);";
    let lost = check_statements(&format!("{launches} _exit(0);"));
    let warning = &lost.only("incomplete-check").message;
    warning.has("got no report from");
    check_statements(&format!("{launches} clFinish(queue); _exit(0);")).assert_clean();
}

#[test]
fn libraries_build_from_source_unless_the_user_says_otherwise() {
    let bench = Bench::new();
    let print = ["sh", "-c", "echo $PYOPENCL_NO_CACHE $CACHELEVEL"];
    let run = clwhy(&bench).args(print).run();
    assert_eq!(run.stdout, "1 0\n");
    let run = clwhy(&bench).env("CACHELEVEL", "2").args(print).run();
    assert_eq!(run.stdout, "1 2\n");
}

#[test]
fn a_run_with_no_launch_says_that_it_checked_nothing() {
    let run = check_statements("");
    run.stderr.has("no kernel was launched");
}

/// The program removes its header between the build and the launch.
#[test]
fn an_included_file_is_read_at_the_build_unless_it_has_long_been_as_it_is() {
    let bench = Bench::of(
        r##"cl_program program = built(from_source("#include \"step.h\"\nkernel void k(global int *out, int n) { out[STEP] = 0; }"), "-I .");
        if (getenv("REMOVE")) unlink("step.h");
        launch(prepare(program, "k", ints(1), 0), 1, 1);"##,
    );
    let run = |step: &str, is_old: bool, removes: bool| {
        std::fs::write(bench.path("step.h"), format!("#define STEP {step}\n")).unwrap();
        let file = std::fs::File::open(bench.path("step.h")).unwrap();
        is_old.then(|| file.set_modified(std::time::UNIX_EPOCH).unwrap());
        clwhy(&bench)
            .envs(removes.then_some(("REMOVE", "1")))
            .arg("./main")
            .run()
    };
    run("1", false, true).only("out-of-bounds");
    run("0", true, false).assert_clean();
    run("2", true, false).only("out-of-bounds");
    run("0", true, true)
        .stderr
        .has("has changed since it was built");
}
