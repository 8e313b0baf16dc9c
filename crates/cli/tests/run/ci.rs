//! Rule levels, suppressions and SARIF, as a project uses them.

use crate::harness::*;
use clwhy_report::Severity;
use serde_json::{Value, json};

const BUFFER: &str =
    "cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 64, host, NULL);";
const FAULT: &str = "clEnqueueReadBuffer(queue, buffer, CL_TRUE, 32, 64, host, 0, NULL, NULL);";

/// A bench whose `./main` has one error, of `buffer-range`, at line 3.
fn faulty() -> Bench {
    Bench::of(&format!("{BUFFER}\n{FAULT}"))
}

#[test]
fn a_suppressed_finding_is_only_counted_until_it_is_asked_for() {
    let bench = faulty();
    let run = bench
        .main("--suppress=function=main --suppress=library=libgone")
        .run();
    run.assert_clean();
    assert_eq!(run.stderr.lines().count(), 1, "{}", run.stderr);
    // The other is the note on what `main` leaves unreleased.
    assert!(run.stderr.ends_with("no errors, 2 suppressed\n"));

    let shown = bench.tool("report report.json --show-suppressed").outcome();
    assert_eq!(shown.status, 0);
    let shown = shown.stderr;
    assert!(shown.starts_with("suppressed by --suppress function=main:\nerror[buffer-range]"));
    assert!(shown.ends_with("unused suppression: --suppress library=libgone\n"));
}

#[test]
fn the_nearest_file_above_applies_and_flags_win_over_it() {
    let bench = faulty();
    bench.write("clwhy.toml", "version = 1\nallow = ['buffer-range']");
    bench.write("other.toml", "version = 1\nwarn = ['buffer-range']");
    std::fs::create_dir(bench.path("build")).unwrap();
    let outcome = |options| {
        let mut clwhy = bench.clwhy();
        clwhy.current_dir(bench.path("build")).words(options);
        let run = bench.finish(clwhy.arg("../main"));
        (run.status, run.alarms().first().map(|it| it.severity))
    };
    assert_eq!(outcome(""), (0, None));
    assert_eq!(
        outcome("--config=../other.toml"),
        (0, Some(Severity::Warning))
    );
    assert_eq!(outcome("--deny=buffer-range"), (1, Some(Severity::Error)));
    assert_eq!(outcome("--no-config"), (1, Some(Severity::Error)));
}

#[test]
fn a_misspelt_rule_stops_the_run_before_the_program_starts() {
    let bench = Bench::new();
    let refusal = bench.tool("run --allow=bufer-range touch ran").refusal();
    refusal.has("did you mean buffer-range?");
    assert!(!bench.path("ran").exists());
}

#[test]
fn denied_warnings_fail_a_run_and_a_saved_report() {
    let bench = Bench::new();
    let status = |words| bench.tool(words).outcome().status;
    assert_eq!(status("run --json=saved.json true"), 0);
    assert_eq!(status("run --deny=warnings true"), 1);
    assert_eq!(status("report saved.json --error-exitcode=3"), 0);
    assert_eq!(
        status("report saved.json --error-exitcode=3 --deny=warnings"),
        3
    );
}

#[test]
fn generated_suppressions_outlast_edits_and_a_move_but_hide_no_new_fault() {
    let bench = faulty();
    let own = "# ours\r\nversion = 1 # no line end";
    bench.write("clwhy.toml", own);
    bench.main("--add-suppressions").run().only("buffer-range");
    let settings = bench.read("clwhy.toml");
    assert!(settings.starts_with(own));
    bench.main("--add-suppressions").run().assert_clean();
    assert_eq!(bench.read("clwhy.toml"), settings);

    let moved = Bench::new();
    moved.write("clwhy.toml", &settings);
    let reformatted = FAULT.replace(", host", ",\n    host");
    moved.program("", &format!("\n\n{BUFFER}\n    {reformatted}"));
    moved.main("").run().assert_clean();

    let other = FAULT.replace("32", "48");
    moved.program("", &format!("{BUFFER}\n{other}\n{FAULT}\n{FAULT}"));
    let run = moved.main("").run();
    let lines = run.alarms().into_iter().map(|it| it.stack[0].line);
    assert_eq!(Vec::from_iter(lines), [Some(3), Some(5)]);
}

#[test]
fn a_file_that_cannot_take_more_tables_is_left_as_it_is() {
    let bench = faulty();
    let own = "version = 1\nsuppress = [{ file = 'other.c' }]\n";
    bench.write("clwhy.toml", own);
    let run = bench.main("--add-suppressions").run();
    assert!(run.status == 125 && run.stderr.contains("left as it is"));
    assert_eq!(bench.read("clwhy.toml"), own);
}

#[test]
fn a_suppressed_finding_does_not_stop_a_debugger() {
    let bench = faulty();
    let stops = |flag| {
        let gdb = format!("--break {flag} -- gdb -nx -batch -readnever -ex run ./main");
        let run = bench.clwhy().words(&gdb).run();
        assert!(run.report.calls > 0, "is gdb installed?\n{}", run.stderr);
        run.stdout.contains("SIGTRAP")
    };
    assert!(stops("--allow=crash") && !stops("--allow=buffer-range"));
}

#[test]
fn a_crash_is_not_hidden_with_the_finding_before_it() {
    let bench = Bench::of(&format!("{BUFFER}\n{FAULT}\nabort();"));
    bench.main("--allow=buffer-range").run().only("crash");
}

#[test]
fn sarif_has_the_rule_the_places_and_the_suppression() {
    let bench = faulty();
    let sarif = |flag| {
        let run = bench.main(&format!("--sarif=out.sarif {flag}")).run();
        let log = bench.json("out.sarif");
        assert_eq!(log["version"], "2.1.0");
        (run.report, log["runs"][0].clone())
    };
    let (report, log) = sarif("--source-root=.");
    let (rule, result) = (&log["tool"]["driver"]["rules"][0], &log["results"][0]);
    assert_eq!(rule["id"], result["ruleId"]);
    assert_eq!(result["ruleIndex"], 0);
    rule["help"]["markdown"].as_str().unwrap().has("```c");
    let place = |line| json!({"artifactLocation": {"uri": "main.c", "uriBaseId": "SRCROOT"}, "region": {"startLine": line}});
    assert_eq!(result["locations"][0]["physicalLocation"], place(3));
    assert_eq!(result["relatedLocations"][0]["physicalLocation"], place(2));
    assert_eq!(
        result["stacks"][0]["frames"][0]["location"],
        result["locations"][0]
    );
    let fingerprint = format!("{}:1", report.findings[0].fingerprint.as_ref().unwrap());
    assert_eq!(result["partialFingerprints"]["clwhy/v1"], fingerprint);
    assert_eq!(result["level"], "error");
    assert_eq!(result["suppressions"], json!([]));

    let (_, log) = sarif("--suppress=file=main.c,reason=known");
    assert_eq!(
        log["results"][0]["suppressions"][0]["justification"],
        "known"
    );
}

#[test]
fn the_doctor_takes_levels_and_writes_sarif() {
    let bench = Bench::new();
    let examine = |options: &str| {
        let mut doctor = bench.tool("doctor --sarif=-");
        doctor.env("OCL_ICD_VENDORS", bench.path("absent"));
        let outcome = doctor.words(options).outcome();
        let log: Value = serde_json::from_str(&outcome.stdout).unwrap();
        (outcome.status, log["runs"][0]["results"][0].clone())
    };
    let (status, result) = examine("");
    assert_eq!((status, &result["level"]), (1, &json!("error")));
    let (status, result) = examine(&format!("--warn {}", result["ruleId"].as_str().unwrap()));
    assert_eq!((status, &result["level"]), (0, &json!("warning")));
}

#[test]
fn a_sarif_result_without_a_place_is_put_on_the_program_or_else_the_project() {
    let bench = Bench::new();
    bench.write("idle.sh", "");
    for (command, uri) in [("sh idle.sh", "idle.sh"), ("true", ".")] {
        let options = format!("--sarif=out.sarif --source-root=. -- {command}");
        bench.clwhy().words(&options).run().only("no-calls");
        let log = bench.json("out.sarif");
        assert_eq!(
            log["runs"][0]["results"][0]["locations"],
            json!([{"physicalLocation": {"artifactLocation": {"uri": uri, "uriBaseId": "SRCROOT"}, "region": {"startLine": 1}}}])
        );
    }
}

#[test]
fn a_report_names_its_command_and_the_release_that_made_it() {
    let bench = faulty();
    let run = bench.clwhy().args(["./main", "two words"]).run();
    assert_eq!(run.report.command, ["./main", "two words"]);
    let shown = bench.tool("report report.json").succeed();
    let head = format!(
        "report of clwhy {} on: ./main 'two words'\n",
        env!("CARGO_PKG_VERSION")
    );
    assert!(shown.starts_with(&head));
}
