//! The findings, with their numbers and likely causes.

use super::*;

/// Holds each line of the program to its comment.
fn as_commented(name: &str, options: &str) -> Run {
    let bench = Bench::new();
    compile(&bench, name);
    let run = check(&bench, options);
    assert_as_commented(&run, &program_file(name), Finding::line_in_main);
    assert_eq!(run.status, 1 - i32::from(options == "--deep"));
    run
}

#[test]
fn each_bad_access_is_told_with_its_numbers_and_its_likely_cause() {
    let run = as_commented("kernel_faults.c", "");
    assert_eq!(run.stdout, "7 0\n", "only the good writes are performed");
}

#[test]
fn deep_checks_find_races_and_follow_every_way_to_write_memory() {
    as_commented("kernel_faults_deep.c", "--deep");
}

#[test]
fn an_index_that_leaves_its_row_does_not_hide_one_that_leaves_the_array() {
    let run = check_statements(
        r#"const char *source = "kernel void k(global int *out, int n) { local int t[8][8];"
        "t[get_local_id(1)][get_local_id(0)] = n; barrier(CLK_LOCAL_MEM_FENCE); out[0] = t[0][0]; }";
        cl_kernel kernel = prepare(build(source), "k", ints(4), 4);
        clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(16, 16), SIZES(16, 16), 0, NULL, NULL); clFinish(queue);"#,
    );
    run.only("out-of-bounds")
        .help()
        .has("a work-group has 256 work-items");
}

#[test]
fn a_dimension_is_used_in_a_helper_by_a_variable_or_by_a_ticket() {
    for index in [
        "row() * 8 + get_global_id(0)",
        "get_global_id(0) + 8 * get_global_id(n)",
        "1 + atomic_inc(out) % 8 + get_global_id(0)",
    ] {
        let run = check_statements(&format!(
            r#"const char *source = "size_t row(void) {{ return get_group_id(1); }}"
            "kernel void k(global int *out, int n) {{ out[{index}] = 1; }}";
            cl_kernel kernel = prepare(build(source), "k", ints(64), 1);
            clEnqueueNDRangeKernel(queue, kernel, 2, NULL, SIZES(8, 8), SIZES(8, 1), 0, NULL, NULL); clFinish(queue);"#
        ));
        run.assert_clean();
    }
}

#[test]
fn an_access_in_an_included_file_has_that_files_line() {
    let bench = Bench::new();
    bench.write(
        "tools.h",
        "\nvoid put(global int *to, int at) {\n    to[at] = 1;\n}\n",
    );
    bench.program("", r##"const char *source = "#include \"tools.h\"\nkernel void k(global int *out, int at) { put(out, at); }";
        launch(prepare(built(from_source(source), "-I ."), "k", ints(4), 4), 1, 1);"##);
    let run = check(&bench, "");
    let finding = run.only("out-of-bounds");
    let place = finding.kernel.as_ref().unwrap();
    assert!(place.file.as_ref().unwrap().ends_with("tools.h"));
    assert_eq!(place.line, Some(3));
    assert_eq!(finding.excerpts[0].text, "    to[at] = 1;");
}

const FAULTY_LAUNCH: &str = r#"cl_mem values = ints(15); cl_event done;
    clEnqueueNDRangeKernel(queue, prepare(build(FILL), "fill", values, 0), 1, NULL, SIZES(16), SIZES(16), 0, NULL, &done);"#;
#[test]
fn a_fault_is_found_however_the_program_ends() {
    let endings = [
        "return 0;",
        "clReleaseCommandQueue(queue); clReleaseContext(context); exit(0);",
        "element(values, 0); _exit(0);",
        "clFlush(queue); AWAIT(STATE(done) == CL_COMPLETE); _exit(0);",
    ];
    for ending in endings {
        let run = check_statements(&format!("{FAULTY_LAUNCH} {ending}"));
        assert!(
            run.rules().contains(&"out-of-bounds"),
            "{ending}\n{}",
            run.stderr
        );
    }
}

#[test]
fn a_fault_is_shown_to_a_program_that_learns_of_the_end_by_a_callback_and_makes_no_more_calls() {
    let bench = Bench::with(
        "static _Atomic int is_done; static void CL_CALLBACK wake(cl_event event, cl_int state, void *data) { is_done = 1; }",
        &format!(
            "{FAULTY_LAUNCH} clFlush(queue); clSetEventCallback(done, CL_COMPLETE, wake, NULL); AWAIT(is_done); getchar(); _exit(0);"
        ),
    );
    let run = clwhy(&bench)
        .arg("./main")
        .run_while(|job| job.wait_for("error[out-of-bounds]"));
    run.first("out-of-bounds");
}
#[test]
fn with_the_flag_a_crash_does_not_suggest_it() {
    let run = check_statements("abort();");
    run.only("crash").help().has("lists as unchecked");
}

#[test]
fn without_the_flag_a_crash_in_a_kernel_suggests_it() {
    let bench = Bench::of("launch(prepare(build(FILL), \"fill\", NULL, 0), 16, 16);");
    let run = bench.main("").run();
    run.only("crash").help().has("--check-kernels");
}

#[test]
fn a_check_that_one_launch_proves_needless_is_back_in_the_next() {
    let run = check_statements(
        r#"cl_program program = build(
            "kernel void mark(global int *values, int count) {"
            "    int i = get_global_id(0); values[i / 2] = 7; if (i < count) values[i] = 7; }");
        cl_mem values = ints(5000);
        cl_kernel kernel = prepare(program, "mark", values, 0);
        for (int count = 4999; count <= 5001; count++) {
            ARG(kernel, 1, count);
            launch(kernel, 8192, 64);
            printf("%d", element(values, 4999));
        }"#,
    );
    let finding = run.only("out-of-bounds");
    finding.message.has("index 5000");
    assert_eq!((finding.count, &run.stdout[..]), (1, "077"));
}
