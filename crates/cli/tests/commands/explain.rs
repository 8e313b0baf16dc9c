//! `clwhy explain`, as a user runs it.

use crate::harness::*;
use serde_json::{Value, json};

fn text(arguments: &str) -> String {
    Bench::new().tool("explain").words(arguments).answer()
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
    Bench::new().tool("explain").words(arguments).refusal()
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
    text("-54 clFinish").has(denial);
    text("0 clFinish").lacks(denial);
    let extension = text("-54 clCreateFromGLBuffer");
    assert!(!extension.contains(denial) && extension.contains("cl_khr_gl_sharing"));
}

#[test]
fn a_call_alone_lists_what_it_can_answer() {
    insta::assert_snapshot!(before_rules("createkernel"));
    text("clSVMAlloc").has("no error codes");
}

#[test]
fn vendors_and_libraries_codes_are_said_to_be_theirs() {
    text("-1001").has("clwhy doctor");
    text("-9999").has("NVIDIA");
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
    text("").has("\n  buffer-range  ");
}

#[test]
fn a_rules_page_has_its_codes_and_both_examples() {
    let page = text("buffer-range");
    page.has_all(&[
        "buffer-range\n",
        "CL_INVALID_VALUE (-30)",
        "\nWrong\n    ",
        "\nRight\n    ",
    ]);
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
    let bench = Bench::new();
    let shown = bench
        .tool("explain --json answer.json -46 clCreateKernel")
        .answer();
    assert_eq!(shown, text("-46 clCreateKernel"));
    let saved = bench.json("answer.json");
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
