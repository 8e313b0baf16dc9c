//! The probe on its own, recording for `clwhy report`.

use crate::harness::*;
use std::ffi::OsStr;

fn report(bench: &Bench, recording: impl AsRef<OsStr>) -> Run {
    bench.tool("report --json report.json").arg(recording).run()
}

#[test]
fn as_a_layer_and_as_a_preload_it_records_into_one_file() {
    let bench = Bench::of("for (int i = 0; i < 5; i++) clCreateBuffer(context, 0, 0, NULL, NULL);");
    bench.tool("layer libclwhy.so").succeed();
    for variable in ["OPENCL_LAYERS", "LD_PRELOAD"] {
        let mut command = bench.command(bench.path("main"));
        command.env(variable, bench.path("libclwhy.so"));
        command.env("CLWHY_RECORD", "recording").succeed();
    }
    let run = report(&bench, "recording");
    let finding = run.only("zero-size");
    assert_eq!(run.report.calls, 20);
    assert_eq!(finding.count, 10);
    assert_eq!(finding.line(), 2);
}

#[test]
fn a_recording_of_version_1_opens_whole() {
    let run = report(&Bench::new(), fixture("recording-1.jsonl"));
    let finding = run.only("build-failed");
    assert_eq!(run.report.calls, 11);
    assert_eq!(finding.count, 2);
    assert_eq!(finding.followers.len(), 1);
    assert_eq!(finding.excerpts[0].line, 1);
    assert!(finding.build_log.is_some() && finding.help.is_some());
}
