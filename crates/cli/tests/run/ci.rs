//! Rule levels, suppressions and SARIF, as a project uses them.

use crate::harness::{Bench, CLWHY, Run, succeed};
use clwhy_report::Severity;
use serde_json::{Value, json};
use std::fs;

const BUFFER: &str =
    "cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL);";
const FAULT: &str = "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 32, 64, host, 0, NULL, NULL);";

/// A bench whose `./main` has one error, of `buffer-range`, at line 3.
fn faulty() -> Bench {
    let bench = Bench::new();
    bench.statements(&format!("{BUFFER}\n{FAULT}"));
    bench
}

fn run_with(bench: &Bench, flags: &[&str]) -> Run {
    bench.finish(bench.clwhy().args(flags).args(["--", "./main"]))
}

fn text(bench: &Bench, name: &str) -> String {
    fs::read_to_string(bench.path(name)).unwrap()
}

#[test]
fn a_suppressed_finding_is_only_counted_until_it_is_asked_for() {
    let bench = faulty();
    let flags = ["--suppress=function=main", "--suppress=library=libgone"];
    let run = run_with(&bench, &flags);
    run.assert_clean();
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    // The other is the note on what `main` leaves unreleased.
    assert!(run.stderr.ends_with("no errors, 2 suppressed\n"));

    let mut report = bench.command(CLWHY);
    let shown = succeed(report.args(["report", "report.json", "--show-suppressed"]));
    let shown = String::from_utf8(shown.stderr).unwrap();
    assert!(shown.starts_with("suppressed by --suppress function=main:\nerror[buffer-range]"));
    assert!(shown.ends_with("unused suppression: --suppress library=libgone\n"));
}

#[test]
fn the_nearest_file_above_applies_and_flags_win_over_it() {
    let bench = faulty();
    bench.write("clwhy.toml", "version = 1\nallow = ['buffer-range']");
    bench.write("other.toml", "version = 1\nwarn = ['buffer-range']");
    fs::create_dir(bench.path("build")).unwrap();
    let outcome = |flags: &[&str]| {
        let mut clwhy = bench.command(CLWHY);
        clwhy.current_dir(bench.path("build"));
        clwhy.args(["run", "--json=../report.json"]).args(flags);
        let run = bench.finish(clwhy.arg("../main"));
        (run.status, run.alarms().first().map(|it| it.severity))
    };
    assert_eq!(outcome(&[]), (0, None));
    assert_eq!(
        outcome(&["--config=../other.toml"]),
        (0, Some(Severity::Warning))
    );
    assert_eq!(
        outcome(&["--deny=buffer-range"]),
        (1, Some(Severity::Error))
    );
    assert_eq!(outcome(&["--no-config"]), (1, Some(Severity::Error)));
}

#[test]
fn a_misspelt_rule_stops_the_run_before_the_program_starts() {
    let bench = Bench::new();
    let mut clwhy = bench.clwhy();
    let output = clwhy
        .args(["--allow=bufer-range", "touch", "ran"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(125));
    assert!(String::from_utf8_lossy(&output.stderr).contains("did you mean buffer-range?"));
    assert!(!bench.path("ran").exists());
}

#[test]
fn denied_warnings_fail_a_run_and_a_saved_report() {
    let bench = Bench::new();
    let status = |args: &[&str]| {
        bench
            .command(CLWHY)
            .args(args)
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(status(&["run", "--json=saved.json", "true"]), Some(0));
    assert_eq!(status(&["run", "--deny=warnings", "true"]), Some(1));
    let report = [
        "report",
        "saved.json",
        "--error-exitcode=3",
        "--deny=warnings",
    ];
    assert_eq!((status(&report[..3]), status(&report)), (Some(0), Some(3)));
}

#[test]
fn generated_suppressions_outlast_edits_and_a_move_but_hide_no_new_fault() {
    let bench = faulty();
    let own = "# ours\r\nversion = 1 # no line end";
    bench.write("clwhy.toml", own);
    run_with(&bench, &["--add-suppressions"]).only("buffer-range");
    let settings = text(&bench, "clwhy.toml");
    assert!(settings.starts_with(own));
    run_with(&bench, &["--add-suppressions"]).assert_clean();
    assert_eq!(text(&bench, "clwhy.toml"), settings);

    let moved = Bench::new();
    moved.write("clwhy.toml", &settings);
    let reformatted = FAULT.replace(", host", ",\n    host");
    moved.statements(&format!("\n\n{BUFFER}\n    {reformatted}"));
    run_with(&moved, &[]).assert_clean();

    let other = FAULT.replace("32", "48");
    moved.statements(&format!("{BUFFER}\n{other}\n{FAULT}\n{FAULT}"));
    let run = run_with(&moved, &[]);
    let lines = run.alarms().into_iter().map(|it| it.stack[0].line);
    assert_eq!(Vec::from_iter(lines), [Some(3), Some(5)]);
}

#[test]
fn a_file_that_cannot_take_more_tables_is_left_as_it_is() {
    let bench = faulty();
    let own = "version = 1\nsuppress = [{ file = 'other.c' }]\n";
    bench.write("clwhy.toml", own);
    let run = run_with(&bench, &["--add-suppressions"]);
    assert!(run.status == 125 && run.stderr.contains("left as it is"));
    assert_eq!(text(&bench, "clwhy.toml"), own);
}

#[test]
fn a_suppressed_finding_does_not_stop_a_debugger() {
    let bench = faulty();
    let stops = |flag| {
        let gdb = ["gdb", "-nx", "-batch", "-readnever", "-ex", "run", "./main"];
        let run = bench.finish(bench.clwhy().args(["--break", flag, "--"]).args(gdb));
        assert!(run.report.calls > 0, "is gdb installed?\n{}", run.stderr);
        run.stdout.contains("SIGTRAP")
    };
    assert!(stops("--allow=crash") && !stops("--allow=buffer-range"));
}

#[test]
fn a_crash_is_not_hidden_with_the_finding_before_it() {
    let bench = Bench::new();
    bench.statements(&format!("{BUFFER}\n{FAULT}\nabort();"));
    run_with(&bench, &["--allow=buffer-range"]).only("crash");
}

#[test]
fn sarif_has_the_rule_the_places_and_the_suppression() {
    let bench = faulty();
    let sarif = |flag| {
        let run = run_with(&bench, &["--sarif=out.sarif", flag]);
        let log: Value = serde_json::from_str(&text(&bench, "out.sarif")).unwrap();
        assert_eq!(log["version"], "2.1.0");
        (run.report, log["runs"][0].clone())
    };
    let (report, log) = sarif("--source-root=.");
    let (rule, result) = (&log["tool"]["driver"]["rules"][0], &log["results"][0]);
    assert_eq!(
        (&rule["id"], &result["ruleIndex"]),
        (&result["ruleId"], &json!(0))
    );
    assert!(rule["help"]["markdown"].as_str().unwrap().contains("```c"));
    let place = |line| json!({"artifactLocation": {"uri": "main.c", "uriBaseId": "SRCROOT"}, "region": {"startLine": line}});
    assert_eq!(result["locations"][0]["physicalLocation"], place(3));
    assert_eq!(result["relatedLocations"][0]["physicalLocation"], place(2));
    assert_eq!(
        result["stacks"][0]["frames"][0]["location"],
        result["locations"][0]
    );
    let fingerprint = format!("{}:1", report.findings[0].fingerprint.as_ref().unwrap());
    assert_eq!(result["partialFingerprints"]["clwhy/v1"], fingerprint);
    assert_eq!(
        (&result["level"], &result["suppressions"]),
        (&json!("error"), &json!([]))
    );

    let (_, log) = sarif("--suppress=file=main.c,reason=known");
    assert_eq!(
        log["results"][0]["suppressions"][0]["justification"],
        "known"
    );
}

#[test]
fn the_doctor_takes_levels_and_writes_sarif() {
    let bench = Bench::new();
    let examine = |flags: &[&str]| {
        let mut doctor = bench.command(CLWHY);
        doctor.env("OCL_ICD_VENDORS", bench.path("absent"));
        let output = doctor
            .args(["doctor", "--sarif=-"])
            .args(flags)
            .output()
            .unwrap();
        let log: Value = serde_json::from_slice(&output.stdout).unwrap();
        (output.status.code(), log["runs"][0]["results"][0].clone())
    };
    let (status, result) = examine(&[]);
    assert_eq!((status, &result["level"]), (Some(1), &json!("error")));
    let (status, result) = examine(&["--warn", result["ruleId"].as_str().unwrap()]);
    assert_eq!((status, &result["level"]), (Some(0), &json!("warning")));
}

#[test]
fn a_sarif_result_without_a_place_is_put_on_the_program_or_else_the_project() {
    let bench = Bench::new();
    bench.write("idle.sh", "");
    for (command, uri) in [(&["sh", "idle.sh"][..], "idle.sh"), (&["true"], ".")] {
        let flags = ["--sarif=out.sarif", "--source-root=.", "--"];
        bench
            .finish(bench.clwhy().args(flags).args(command))
            .only("no-calls");
        let log: Value = serde_json::from_str(&text(&bench, "out.sarif")).unwrap();
        assert_eq!(
            log["runs"][0]["results"][0]["locations"],
            json!([{"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "SRCROOT"}, "region": {"startLine": 1}}}])
        );
    }
}

#[test]
fn a_report_names_its_command_and_the_release_that_made_it() {
    let bench = faulty();
    let run = bench.finish(bench.clwhy().args(["./main", "two words"]));
    assert_eq!(run.report.command, ["./main", "two words"]);
    let shown = succeed(bench.command(CLWHY).args(["report", "report.json"])).stdout;
    let head = format!(
        "report of clwhy {} on: ./main 'two words'\n",
        env!("CARGO_PKG_VERSION")
    );
    assert!(String::from_utf8_lossy(&shown).starts_with(&head));
}
