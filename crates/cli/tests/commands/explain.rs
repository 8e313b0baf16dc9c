//! `clwhy explain`, as a user runs it.

use serde_json::{Value, json};
use std::process::{Command, Output};

fn run(arguments: &str) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clwhy"));
    command.env("NO_COLOR", "1").arg("explain");
    command.args(arguments.split_whitespace()).output().unwrap()
}

fn text(arguments: &str) -> String {
    let output = run(arguments);
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
    String::from_utf8(output.stdout).unwrap()
}

/// The part that does not change as rules are added.
fn before_rules(arguments: &str) -> String {
    text(arguments)
        .split("\nRules (")
        .next()
        .unwrap()
        .to_owned()
}

fn answer(arguments: &str) -> Value {
    serde_json::from_str(&text(&format!("{arguments} --json -"))).unwrap()
}

fn rules(arguments: &str) -> Vec<String> {
    let answer = answer(arguments);
    let rules = answer["rules"].as_array().unwrap().iter();
    rules
        .map(|rule| rule["name"].as_str().unwrap().to_owned())
        .collect()
}

fn refusal(arguments: &str) -> String {
    let output = run(arguments);
    assert_eq!(
        (output.status.code(), &*output.stdout),
        (Some(125), &b""[..])
    );
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_code_has_its_meaning_its_causes_and_what_to_do() {
    insta::assert_snapshot!(before_rules("-5"));
}

#[test]
fn a_code_may_be_spelt_as_logs_and_people_spell_it() {
    let expected = text("-30");
    for spelling in [
        "30",
        "4294967266",
        "0xFFFFFFE2",
        "\u{2212}30",
        "-- -30",
        "CL_INVALID_VALUE",
        "invalid_value",
        "InvalidValue",
        "CL_INVALID_VALUE (-30)",
    ] {
        assert_eq!(text(spelling), expected, "{spelling}");
    }
}

#[test]
fn a_call_narrows_a_code_to_its_conditions() {
    insta::assert_snapshot!(before_rules("-30 clEnqueueReadBuffer"));
    let expected = text("-30 clEnqueueReadBuffer");
    for spelling in [
        "-30 --call enqueuereadbuffer",
        "--call CLENQUEUEREADBUFFER -30",
        "clEnqueueReadBuffer() -30",
    ] {
        assert_eq!(text(spelling), expected, "{spelling}");
    }
}

#[test]
fn only_a_core_call_is_said_never_to_return_a_code() {
    let denial = "The specification does not have";
    assert!(text("-54 clFinish").contains(denial));
    assert!(!text("0 clFinish").contains(denial));
    let extension = text("-54 clCreateFromGLBuffer");
    assert!(!extension.contains(denial) && extension.contains("cl_khr_gl_sharing"));
}

#[test]
fn a_call_alone_lists_what_it_can_answer() {
    insta::assert_snapshot!(before_rules("createkernel"));
    assert!(text("clSVMAlloc").contains("no error codes"));
}

#[test]
fn vendors_and_libraries_codes_are_said_to_be_theirs() {
    assert!(text("-1001").contains("clwhy doctor"));
    assert!(text("-9999").contains("NVIDIA"));
    insta::assert_snapshot!(["-1016", "4097", "-1008"].map(before_rules).join("\n"));
    assert_eq!(text("CLBlastNoDoublePrecision"), text("-2044"));
}

#[test]
fn the_rules_listed_are_those_of_the_code_and_the_call() {
    let lists = |arguments| rules(arguments).contains(&"buffer-range".to_owned());
    assert!(
        lists("")
            && lists("-30")
            && lists("clEnqueueReadBuffer")
            && lists("-30 clEnqueueReadBuffer")
    );
    assert!(!lists("-54") && !lists("-30 clGetDeviceInfo"));
    assert!(text("").contains("\n  buffer-range  "));
}

#[test]
fn a_rules_page_has_its_codes_and_both_examples() {
    let page = text("buffer-range");
    for part in [
        "buffer-range\n",
        "CL_INVALID_VALUE (-30)",
        "\nWrong\n    ",
        "\nRight\n    ",
    ] {
        assert!(page.contains(part), "{part:?} is not in {page}");
    }
    assert_eq!(text("error[buffer-range]:"), page);
}

#[test]
fn what_is_unknown_is_refused_with_the_nearest_name() {
    let questions = [
        "CL_INVALID_VALEU",
        "bufer-range",
        "-30 --call ReadBuffer",
        "-29",
        "zzzz\x1b",
        "-30 -5",
        "clFlush clFinish",
    ];
    insta::assert_snapshot!(questions.map(refusal).concat());
}

#[test]
fn json_goes_to_a_file_beside_the_text() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("answer.json");
    let shown = text(&format!("--json {} -46 clCreateKernel", file.display()));
    assert_eq!(shown, text("-46 clCreateKernel"));
    let saved: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    for (field, value) in [
        ("version", json!(1)),
        ("kind", json!("status")),
        ("status", json!(-46)),
        ("name", json!("CL_INVALID_KERNEL_NAME")),
        (
            "call",
            json!({"name": "clCreateKernel", "origin": "OpenCL 1.0", "complete": true}),
        ),
        (
            "conditions",
            json!(["the built program has no kernel of this name"]),
        ),
    ] {
        assert_eq!(saved[field], value, "{field}");
    }
}
