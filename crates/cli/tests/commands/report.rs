//! `clwhy report`, as a user runs it.

use serde_json::{Value, json};
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

struct Outcome {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Standard input is the saved report.
fn report(folder: &Path, args: &[&str]) -> Outcome {
    let input = File::open(folder.join("saved.json")).map_or(Stdio::null(), Stdio::from);
    let output = Command::new(env!("CARGO_BIN_EXE_clwhy"))
        .arg("report")
        .args(args)
        .current_dir(folder)
        .env_remove("CLICOLOR_FORCE")
        .stdin(input)
        .output()
        .unwrap();
    Outcome {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

fn saved() -> (TempDir, Value) {
    let folder = TempDir::new().unwrap();
    let source = folder.path().canonicalize().unwrap().join("wait.c");
    fs::write(&source, "int main(void) {\n    clFinish(NULL);\n}\n").unwrap();
    let saved = json!({"version": 1, "calls": 2, "added_later": true, "findings": [
        {"rule": "bad-handle", "severity": "error", "cause": "bug", "call": "clFinish",
         "status": -36, "count": 1, "message": "was given no queue",
         "stack": [{"function": "main", "file": source, "line": 2}]},
        {"rule": "query", "severity": "note", "cause": "unknown", "count": 1, "message": "harmless"},
    ]});
    fs::write(folder.path().join("saved.json"), saved.to_string()).unwrap();
    (folder, saved)
}

#[test]
fn a_report_with_errors_is_rendered_from_a_file_or_standard_input_and_succeeds() {
    let (folder, _) = saved();
    for input in ["saved.json", "-"] {
        let outcome = report(folder.path(), &[input]);
        assert_eq!((outcome.code, outcome.stderr.as_str()), (Some(0), ""));
        assert_eq!(
            outcome.stdout,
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
    let outcome = report(saved().0.path(), &["saved.json", "--notes"]);
    let end = "note[query]: harmless\n\nclwhy: 2 OpenCL calls, 1 error, 1 note\n";
    assert!(outcome.stdout.ends_with(end), "{}", outcome.stdout);
}

#[test]
fn the_json_is_written_again_whole_even_over_itself() {
    let (folder, saved) = saved();
    report(folder.path(), &["saved.json", "--json", "saved.json"]);
    let outcome = report(folder.path(), &["saved.json", "--json", "-"]);
    assert_eq!(
        serde_json::from_str::<Value>(&outcome.stdout).unwrap(),
        saved
    );
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_reason_and_nothing_is_written() {
    let (folder, _) = saved();
    let path = |name| folder.path().join(name);
    fs::write(path("cut.json"), r#"{"version": 1, "ca"#).unwrap();
    File::create(path("huge.json"))
        .unwrap()
        .set_len(1 << 32)
        .unwrap();
    for (file, reason) in [
        ("absent.json", "No such file"),
        ("wait.c", "not a clwhy report"),
        ("cut.json", "cut off"),
        ("huge.json", "larger than 268435456 bytes"),
    ] {
        let outcome = report(folder.path(), &[file, "--json", "copy.json"]);
        assert_eq!(outcome.code, Some(125));
        assert!(
            outcome.stderr.contains(file) && outcome.stderr.contains(reason),
            "{}",
            outcome.stderr
        );
        assert!(!path("copy.json").exists());
    }
}
