//! `clwhy report`, as a user runs it.

use crate::harness::*;
use serde_json::{Value, json};
fn saved() -> (Bench, Value) {
    let bench = Bench::new();
    let source = bench.write("wait.c", "int main(void) {\n    clFinish(NULL);\n}\n");
    let source = source.canonicalize().unwrap();
    let saved = json!({"version": 1, "calls": 2, "added_later": true, "findings": [
        {"rule": "bad-handle", "severity": "error", "cause": "bug", "call": "clFinish",
         "status": -36, "count": 1, "message": "was given no queue",
         "stack": [{"function": "main", "file": source, "line": 2}]},
        {"rule": "query", "severity": "note", "cause": "unknown", "count": 1, "message": "harmless"},
    ]});
    bench.write("saved.json", saved.to_string());
    (bench, saved)
}

#[test]
fn a_report_with_errors_is_rendered_from_a_file_or_standard_input_and_succeeds() {
    let (bench, _) = saved();
    for input in ["saved.json", "- < saved.json"] {
        let shown = bench.shell(&format!("\"$0\" report {input}")).answer();
        assert_eq!(
            shown,
            "\
error[bad-handle]: clFinish was given no queue
 --> wait.c:2:5
  |
2 |     clFinish(NULL);
  |     ^^^^^^^^
  = the driver answered CL_INVALID_COMMAND_QUEUE (-36)

clwhy: 2 OpenCL calls, 1 error, 1 note (--notes shows it)
"
        );
    }
}

#[test]
fn notes_are_shown_on_request() {
    let shown = saved().0.tool("report saved.json --notes").answer();
    let end = "note[query]: harmless\n\nclwhy: 2 OpenCL calls, 1 error, 1 note\n";
    assert!(shown.ends_with(end), "{shown}");
}

#[test]
fn the_json_is_written_again_whole_even_over_itself() {
    let (bench, saved) = saved();
    bench.tool("report saved.json --json saved.json").succeed();
    let again = bench.tool("report saved.json --json -").succeed();
    assert_eq!(serde_json::from_str::<Value>(&again).unwrap(), saved);
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_reason_and_nothing_is_written() {
    let (bench, _) = saved();
    bench.write("cut.json", r#"{"version": 1, "ca"#);
    let huge = std::fs::File::create(bench.path("huge.json"));
    huge.unwrap().set_len(1 << 32).unwrap();
    for (file, reason) in [
        ("absent.json", "No such file"),
        ("wait.c", "not a clwhy report"),
        ("cut.json", "cut off"),
        ("huge.json", "larger than 268435456 bytes"),
    ] {
        let refusal = bench.tool("report --json copy.json").arg(file).refusal();
        refusal.has(file).has(reason);
        assert!(!bench.path("copy.json").exists());
    }
}
