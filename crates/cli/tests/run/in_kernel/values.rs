//! `--check-values`.

use super::*;

fn check_each(file: &str, options: &str) -> (Bench, Run) {
    let bench = Bench::new();
    compile(&bench, "each_kernel.c");
    let run = clwhy(&bench)
        .words(options)
        .words("--check-values -- ./main")
        .arg(program_file(file))
        .run();
    (bench, run)
}

fn check_values(statements: &str) -> Run {
    check(&Bench::of(statements), "--check-values")
}

#[test]
fn each_wrong_number_is_found_at_the_operation_that_makes_it() {
    let (_, run) = check_each("wrong_numbers.cl", "");
    assert_as_commented(&run, &program_file("wrong_numbers.cl"), |it| {
        it.kernel.as_ref()?.line
    });
}

#[test]
fn what_is_meant_gets_no_alarm_and_keeps_its_bits() {
    let (bench, run) = check_each("right_numbers.cl", "--deep --watch 3");
    run.assert_clean();
    assert_eq!(reach(&run).unchecked, 0, "{}", run.stderr);
    let (_, run) = check_each("right_numbers.cl", "");
    run.assert_clean();
    assert!(
        reach(&run).values && run.all("instrumented-kernel-differs").is_empty(),
        "{}",
        run.stderr
    );
    assert_eq!(
        run.stdout,
        bench
            .command("./main")
            .arg(program_file("right_numbers.cl"))
            .succeed()
    );
}

const DRAINING: &str = r#"cl_program program = build("kernel void drain(global float *level, int n) { int i = get_global_id(0); level[i] = sqrt(level[i] - n); }\n"
    "kernel void twice(global float *level, int n) { level[get_global_id(0)] *= 2; }");
float start[64]; TIMES(64) start[i] = 1; cl_mem level = zeros(256);
#define UPLOAD() clEnqueueWriteBuffer(queue, level, CL_TRUE, 0, 256, start, NO_EVENTS)
cl_kernel drain = prepare(program, "drain", level, 0), twice = prepare(program, "twice", level, 0);
"#;

#[test]
fn later_launches_that_spread_a_nan_fold_under_the_first_even_once_the_kernel_is_trusted() {
    let run = check_values(&format!(
        "{DRAINING} UPLOAD(); TIMES(40) {{ if (i == 20) clEnqueueFillBuffer(queue, level, &(float){{-0.25f}}, 4, 36, 4, NO_EVENTS);
        enqueue(drain, 64, 16); }}
        TIMES(3) enqueue(twice, 64, 16);"
    ));
    let finding = run.only("first-nan");
    finding.says(&["launch 21 of `drain`", "level[9]", "-0.25"]);
    assert_eq!(
        finding
            .followers
            .iter()
            .map(|it| it.count)
            .collect::<Vec<_>>(),
        [19, 3]
    );
    run.stderr.has("spread to 22 later launches");
}

#[test]
fn a_launch_that_spreads_a_nan_in_two_lines_counts_once() {
    let run = check_values(&format!(
        r#"{DRAINING} start[9] = -1; UPLOAD(); enqueue(drain, 64, 16);
        cl_kernel both = prepare(build("kernel void both(global float *a, int n) {{ int i = get_global_id(0);\n a[i + 32] = a[i] + 1;\n a[i] *= 2; }}"), "both", level, 0);
        TIMES(3) enqueue(both, 32, 16);"#
    ));
    run.only("first-nan");
    run.stderr.has("spread to 3 later launches");
}

#[test]
fn a_nan_that_a_skipped_read_may_have_caused_is_not_told() {
    let run = check_values(
        r#"launch(prepare(build("kernel void k(global float *a, int n) { int i = get_global_id(0); float x = i ? 1 : a[n];\n a[i] = x / x; }"), "k", zeros(64), 16), 16, 16);"#,
    );
    run.only("out-of-bounds");
}

#[test]
fn a_nan_in_an_input_points_to_the_upload_that_has_it() {
    let run = check_values(&format!(
        "{DRAINING} start[9] = __builtin_nanf(\"\"); UPLOAD();
        clEnqueueWriteBuffer(queue, level, CL_TRUE, 128, 16, start, NO_EVENTS);
        TIMES(3) enqueue(twice, 64, 16);"
    ));
    let finding = run.only("first-nan");
    finding.says(&["arrives in level[9]"]);
    assert_eq!(
        Vec::from_iter(finding.related.iter().map(|it| it.stack[0].line)),
        [Some(7)]
    );
    assert_eq!(run.status, 0);
}

#[test]
fn under_a_promise_even_a_dropped_nan_counts() {
    let statements = |options| {
        format!(
            r#"launch(prepare(built(from_source("kernel void k(global int *out, int n) {{ *out = 2 > fmax(sqrt(n - 1.0f), 0.0f); }}"), "{options}"), "k", zeros(4), 0), 1, 1);"#
        )
    };
    check_values(&statements("")).assert_clean();
    for promise in ["-cl-finite-math-only", "-cl-fast-relaxed-math"] {
        check_values(&statements(promise))
            .only("first-nan")
            .says(&["promise that there is none", "is -1"]);
    }
}

#[test]
fn the_finding_is_out_though_the_kernel_never_ends() {
    for (body, rule) in [
        (
            "for (int h = 113383; h != 1; ++*out) h = h % 2 ? 3 * h + 1 : h / 2;",
            "signed-overflow",
        ),
        ("for (short k = 0; k < n; k++) ++*out;", "signed-overflow"),
        (
            "float x = -n; for (;;) { x = sqrt(x); ++*out; if (x < 2) break; }",
            "first-nan",
        ),
    ] {
        let run = check_values(&format!(
            r#"cl_kernel k = prepare(build("kernel void k(volatile global uint *out, int n) {{ {body} }}"), "k", zeros(4), 40000);
            enqueue(k, 1, 1); _exit(0);"#
        ));
        run.first(rule).says(&["likely never ends"]);
    }
}
