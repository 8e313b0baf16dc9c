//! The table, and the same profile from saved files.

use super::Program;
use crate::harness::*;
use clwhy_report::{ActivityKind, Report};

const SMALL_READS: &str = "cl_mem values = ints(64);
    REPEAT FETCH(values, 4, host);
    usleep(300000);
    clReleaseMemObject(values); puts(\"done\");";

#[test]
fn the_activities_add_up_to_the_run_and_name_their_lines() {
    let run = Program::of(SMALL_READS).slow();
    assert_eq!((run.status, &*run.stdout), (0, "done\n"));
    let profile = run.report.profile.as_ref().unwrap();
    let sum: u64 = profile.activities.iter().map(|it| it.time).sum();
    assert!(
        sum.abs_diff(profile.duration) < profile.duration / 100,
        "{profile:?}"
    );
    let idle = profile
        .activities
        .iter()
        .find(|it| it.kind == ActivityKind::Idle);
    let sleep = idle
        .unwrap()
        .lines
        .iter()
        .find(|it| it.what == "before clReleaseMemObject");
    assert!(sleep.unwrap().time >= 290_000_000);
    run.stderr.has_all(&[
        "Where the run's ",
        "  transfers\n",
        "    clEnqueueReadBuffer at main.c:3 (",
    ]);
}

#[test]
fn a_saved_trace_and_a_saved_report_give_the_same_profile_and_advice() {
    let program = Program::of(SMALL_READS);
    let run = program.command(true, "--trace app.trace").run();
    run.only("small-transfers");
    let (profile, _) = run.stderr.rsplit_once("clwhy: ").unwrap();
    for file in ["app.trace", "report.json"] {
        program.0.tool("report").arg(file).succeed().has(profile);
    }
    program.0.tool("report app.trace --html app.html").succeed();
    program
        .0
        .read("app.html")
        .has_all(&["small-transfers", "Where the run's"]);
}

#[test]
fn a_plain_run_gives_no_advice_but_the_report_of_its_trace_does() {
    let program = Program::of(SMALL_READS);
    let run = program.0.main("--trace app.trace").run();
    run.assert_clean();
    assert_eq!(run.report.profile, None);
    let json = program.0.tool("report app.trace --json -").succeed();
    let report = Report::from_json(json.as_bytes()).unwrap();
    let rules = Vec::from_iter(report.alarms().map(|it| &*it.rule));
    assert_eq!(rules, ["small-transfers"]);
    report
        .profile
        .unwrap()
        .notes
        .concat()
        .has("`clwhy profile` would also");
}

#[test]
fn advice_obeys_the_levels_of_its_rule() {
    let program = Program::of(SMALL_READS);
    let run = program.command(true, "--deny small-transfers").run();
    assert_eq!((run.status, run.rules()), (1, vec!["small-transfers"]));
    let run = program.command(true, "--allow small-transfers").run();
    run.assert_clean();
    assert_eq!(run.report.suppressed.len(), 1);
}

#[test]
fn a_launch_behind_a_user_event_is_not_waited_for_and_faults_are_still_found() {
    let program = Program::of(
        "cl_event gate = clCreateUserEvent(context, NULL); cl_mem out = ints(64);
        cl_kernel kernel = between(build(COPY), varied(64), out, 64);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(64), NULL, 1, &gate, NULL);
        clSetUserEventStatus(gate, CL_COMPLETE);
        SAY(element(out, 1) != 0); clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4096, host, NO_EVENTS);",
    );
    let run = program.slow();
    assert_eq!(
        (run.status, &*run.stdout, run.rules()),
        (1, "1 ", vec!["buffer-range"])
    );
}

#[test]
fn a_program_without_calls_gets_a_warning_and_no_profile() {
    let run = Bench::new()
        .tool("profile --json report.json -- true")
        .run();
    assert_eq!(
        (run.rules(), run.report.profile.is_some()),
        (vec!["no-calls"], false)
    );
}
