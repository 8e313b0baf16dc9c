use clwhy_report::{Cause, Report, ReportError, Severity};
use serde_json::Value;

/// Users keep files like this one. Never change it: add another for a new version.
const VERSION_1: &str = include_str!("fixtures/version-1.json");

fn refusal(json: &str) -> String {
    Report::from_json(json.as_bytes()).unwrap_err().to_string()
}

#[test]
fn a_report_of_version_1_keeps_every_field() {
    let report = Report::from_json(VERSION_1.as_bytes()).unwrap();
    let stored: Value = serde_json::from_str(VERSION_1).unwrap();
    assert_eq!(serde_json::to_value(report).unwrap(), stored);
}

#[test]
fn optional_fields_may_be_absent_and_unknown_ones_present() {
    let json = r#"{"version": 1, "calls": 2, "host": {}, "findings": [{"rule": "leak",
        "severity": "warning", "cause": "bug", "count": 1, "message": "m", "later": [1],
        "stack": [{"line": 4, "language": "C"}]}]}"#;
    let finding = &Report::from_json(json.as_bytes()).unwrap().findings[0];
    assert_eq!(
        (finding.severity, finding.cause),
        (Severity::Warning, Cause::Bug)
    );
    assert_eq!(finding.stack[0].line, Some(4));
}

#[test]
fn a_report_that_an_editor_saved_reads_the_same() {
    let saved = format!("\u{feff}\r\n{}\r\n", VERSION_1.replace('\n', "\r\n"));
    assert_eq!(
        Report::from_json(saved.as_bytes()).unwrap(),
        Report::from_json(VERSION_1.as_bytes()).unwrap()
    );
}

#[test]
fn a_report_that_ends_anywhere_early_is_called_cut_off() {
    for length in 1..VERSION_1.trim_end().len() {
        let outcome = Report::from_json(&VERSION_1.as_bytes()[..length]);
        assert!(
            matches!(outcome, Err(ReportError::CutOff { .. })),
            "{length}: {outcome:?}"
        );
    }
}

#[test]
fn a_newer_version_is_named_whatever_its_findings_look_like() {
    let outcome = Report::from_json(br#"{"findings": "elsewhere", "version": 2}"#);
    assert!(matches!(outcome, Err(ReportError::NewerVersion(2))));
}

#[test]
fn other_files_are_refused_with_the_reason() {
    assert!(refusal(" \n").ends_with("it is empty"));
    assert!(refusal("[1, 2, []]").contains("begins with `{`"));
    assert!(refusal("{}").contains("no `version`"));
    assert!(refusal(r#"{"version": 1, "devices": []}"#).contains("`clwhy devices FILE`"));
    assert!(refusal(r#"{"version": 1, "calls": 1}"#).contains("missing field `findings`"));
    let nested = format!(r#"{{"version": 1, "findings": {}"#, "[".repeat(100_000));
    assert!(refusal(&nested).contains("cut off"));
}

#[test]
fn a_refusal_does_not_pass_on_escapes() {
    let message = refusal(&VERSION_1.replace("warning", r"\u001b[2J"));
    assert!(message.contains(r"\u{1b}[2J"), "{message}");
}

#[test]
fn a_report_past_the_limit_is_refused_unread() {
    let outcome = Report::from_json(&vec![0; Report::MAX_BYTES + 1]);
    assert!(matches!(outcome, Err(ReportError::TooLarge)));
}
