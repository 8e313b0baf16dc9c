//! `--watch`.

use super::*;

const WATCHED: &str = r#"cl_kernel k = prepare(build("float half_of(float x) { return x / 2; }\n"
    "kernel void k(global float2 *out, int n) {\n"
    "  int i = get_global_id(1) * 4 + get_global_id(0); global float2 *mine = out + i;\n"
    "  float sum = 0;\n"
    "  for (int k = 0; k < n; k++) sum += k;\n"
    "  if (i > 5) *mine = (float2)(half_of(i), sum);\n"
    "}"), "k", zeros(128), 1000);
TIMES(12) try_launch(k, 2, SIZES(4, 4), NULL); SAY(element(zeros(4), 0));"#;

#[test]
fn each_assignment_and_branch_is_told_and_a_long_loop_is_shortened() {
    let run = Bench::of(WATCHED).main("--watch 3,2 --launches 2").run();
    run.assert_clean();
    let [trail] = &run.report.watched[..] else {
        panic!("{}", run.stderr)
    };
    let lines = trail
        .steps
        .iter()
        .map(|it| format!("{}: {}", it.line.unwrap_or(0), it.text));
    let lines: Vec<_> = lines.collect();
    assert_eq!(
        lines[..7],
        [
            "2: n = 1000",
            "3: i = 11",
            "3: mine = &out[11]",
            "4: sum = 0",
            "5: k = 0",
            "5: k < n is true",
            "5: sum = 0"
        ]
    );
    let end = [
        "0: 2962 steps left out, of lines that have been shown many times",
        "5: sum = 499500",
        "5: k = 1000",
        "5: k < n is false",
        "6: i > 5 is true",
        "1: x = 11",
        "1: returns 5.5",
        "6: *mine = (5.5, 499500), in out[11]",
    ];
    assert_eq!(lines[lines.len() - end.len()..], end);
    run.stderr.has_all(&[
        "work-item 3,2 in launch 2 of `k`",
        "line 1 in half_of  x = 11",
    ]);
}

#[test]
fn the_first_launches_are_watched_and_an_id_outside_them_is_said_to_be() {
    let run = Bench::of(WATCHED).main("--watch 4").run();
    assert_eq!(run.report.watched.len(), 10);
    run.stderr
        .has("there is no such work-item: the launch has global size 4 x 4");
}
