//! `--kernel`, `--skip-kernel` and `--launches`.

use super::*;

#[test]
fn only_the_chosen_launches_are_checked() {
    let bench = Bench::of(
        r#"const char *source = FILL "kernel void fix(global int *values, int count) { values[count] = 1; }";
        cl_program program = build(source); cl_mem values = ints(16);
        for (int i = 1; i <= 4; i++) launch(prepare(program, "fill", values, 0), 16, 16), launch(prepare(program, "fix", values, i == 3 ? 16 : 0), 1, 1);"#,
    );
    let cases = [
        ("--kernel fi*", 8, Some("out-of-bounds")),
        ("--kernel fill", 4, None),
        ("--kernel f* --skip-kernel fix", 4, None),
        ("--launches 1-2", 4, None),
        ("--kernel fix --launches 3", 1, Some("out-of-bounds")),
        (
            "--kernel fill --kernel misspelt",
            4,
            Some("incomplete-check"),
        ),
        ("--kernel misspelt", 0, Some("incomplete-check")),
    ];
    for (options, launches, rule) in cases {
        let run = check(&bench, options);
        let counts = (reach(&run).checked_launches, reach(&run).unchecked_launches);
        assert_eq!(counts, (launches, 8 - launches), "{options}");
        assert_eq!(run.rules(), rule.as_slice(), "{}", run.stderr);
    }
}
