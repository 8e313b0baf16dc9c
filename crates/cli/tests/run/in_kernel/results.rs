//! The program gets its own kernel's results, whatever becomes of the instrumented kernel.

use super::*;

const ADD: &str = r#"const char *source = "kernel void add(global int *values, int step) { values[values[64] + get_global_id(0)] += 12345; }";
    cl_mem values = ints(65); cl_kernel kernel = prepare(build(source), "add", values, 0);"#;

fn differences(run: &Run) -> usize {
    run.all("instrumented-kernel-differs").len()
}

/// It must be clean, checked in every launch, and print what it does bare.
fn miscompiled(statements: &str, wrong: &str, options: &str) -> Run {
    let bench = Bench::of(statements);
    let mut clwhy = brittle(&bench, ("MISCOMPILE", wrong));
    let run = clwhy.words(options).arg("./main").run();
    run.assert_clean();
    let bare = bench.command(bench.path("main")).succeed();
    assert_eq!(run.stdout, bare, "{}", run.stderr);
    assert_eq!(reach(&run).unchecked_launches, 0, "{}", run.stderr);
    run
}

#[test]
fn an_instrumented_kernel_that_computes_something_else_never_reaches_the_programs_memory() {
    let statements = format!(
        r#"{ADD} for (int i = 0; i < 20; i++) enqueue(kernel, 64, 16); printf("%d", element(values, 63));"#
    );
    let run = miscompiled(&statements, "7", "");
    assert_eq!((differences(&run), reach(&run).checked_launches), (1, 20));
    assert_eq!(differences(&miscompiled(&statements, "12345", "")), 0);
}

#[test]
fn an_instrumented_kernel_that_goes_wrong_only_with_later_arguments_is_compared_again() {
    let statements = format!(
        r#"{ADD} for (int i = 0; i < 22; i++) {{ ARG(kernel, 1, i == 20); launch(kernel, 64, 16); }} printf("%d", element(values, 63));"#
    );
    let run = miscompiled(&statements, "12345 + step", "");
    run.stderr.has("ran 14 launches in its place");
}

#[test]
fn a_deep_instrumented_kernel_is_held_against_the_original_too() {
    let statements = format!(
        r#"{ADD} for (int i = 0; i < 12; i++) launch(kernel, 64, 16); printf("%d", element(values, 63));"#
    );
    assert_eq!(differences(&miscompiled(&statements, "7", "--deep")), 1);
    assert_eq!(differences(&miscompiled(&statements, "12345", "--deep")), 0);
}

#[test]
fn images_svm_and_overlapping_sub_buffers_are_copied_and_compared() {
    let cases = [
        (
            "write_only image2d_t out, int n) { write_imageui(out, (int2)(get_global_id(0), 1), 12345); }",
            "cl_mem out = clCreateImage2D(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT32}, 16, 2, 0, host, NULL); ARG(kernel, 0, out);",
            "clEnqueueReadImage(queue, out, CL_TRUE, SIZES(15, 1, 0), SIZES(1, 1, 1), 0, 0, host, 0, NULL, NULL);",
        ),
        (
            "global int *out, int n) { out[out[16] + get_global_id(0)] = 12345; }",
            "int *out = clSVMAlloc(context, CL_MEM_READ_WRITE, 256, 0); clEnqueueSVMMemFill(queue, out, host, 1, 256, 0, NULL, NULL); clSetKernelArgSVMPointer(kernel, 0, out + 8);",
            "clEnqueueSVMMemcpy(queue, CL_TRUE, host, out + 23, 4, 0, NULL, NULL); clSVMFree(context, out);",
        ),
        (
            "global int *out, int n, global const int *all) { int i = get_global_id(0); out[out[16] + i] = 12345; out[i] += all[256 + i]; }",
            "cl_mem all = ints(512); ARG(kernel, 0, part_of(all, 4 * 256, 4 * 32)); ARG(kernel, 2, all);",
            "*(int *)host = element(all, 271);",
        ),
    ];
    for (kernel, before, after) in cases {
        let statements = format!(
            r#"cl_kernel kernel = clCreateKernel(build("kernel void k({kernel}"), "k", NULL); ARG(kernel, 1, 0);
            {before} launch(kernel, 16, 16); {after} printf("%d", *(int *)host);"#
        );
        let counts = ["7", "12345"]
            .map(|number| differences(&miscompiled(&statements, number, "--allow aliased-memory")));
        assert_eq!(counts, [1, 0], "{kernel}");
    }
}

#[test]
fn a_kernel_prints_once_and_as_it_does_bare() {
    let statements = r#"const char *source = "void say(int n) { printf(\"%s %d\\n\", __func__, n); } kernel void k(global int *p) { say(p[*p] + 12345); }";
        cl_kernel kernel = prepare(build(source), "k", ints(1), 0);
        for (int i = 0; i < 6; i++) launch(kernel, 1, 1);"#;
    assert_eq!(
        miscompiled(statements, "7", "").stdout,
        "say 12345\n".repeat(6)
    );
}

#[test]
fn a_write_through_a_pointer_that_the_host_stored_happens_once() {
    let run = check_statements(
        r#"const char *source = "typedef struct { global int *to; } Link; kernel void k(global Link *links, int at) { *links[links[0].to == 0].to += 1; }";
        int *count = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4, 0), **link = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 8, 0);
        *count = 0, *link = count;
        cl_kernel kernel = prepare(build(source), "k", NULL, 0);
        clSetKernelArgSVMPointer(kernel, 0, link); clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 8, &count);
        for (int i = 0; i < 3; i++) launch(kernel, 1, 1);
        printf("%d", *count);"#,
    );
    assert_eq!((&*run.stdout, reach(&run).unchecked_launches), ("3", 3));
    run.stderr.has("effects beyond its arguments");
}

#[test]
fn a_launch_with_no_check_left_builds_no_instrumented_kernel() {
    let bench = Bench::of(r#"launch(prepare(build(FILL), "fill", ints(16), 0), 16, 16);"#);
    let run = brittle(&bench, ("IN_BUILD", "crash")).arg("./main").run();
    run.assert_clean();
    assert_eq!(reach(&run).checked_launches, 1);
}

#[test]
fn any_macro_that_the_source_tests_is_the_drivers() {
    let statements = r##"const char *source = "#ifdef sign\n#define AT 16\n#else\n#define AT 0\n#endif\nkernel void k(global int *p) { p[AT] = 1; }";
        launch(prepare(build(source), "k", ints(16), 0), 1, 1);"##;
    check_statements(statements)
        .only("out-of-bounds")
        .message
        .has("index 16");
}
