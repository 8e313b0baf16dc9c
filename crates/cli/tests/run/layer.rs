//! The probe on its own, recording for `clwhy report`.

use crate::harness::{Bench, CLWHY, Run, succeed};

fn report(bench: &Bench, recording: &str) -> Run {
    bench.finish(
        bench
            .command(CLWHY)
            .args(["report", "--json", "report.json", recording]),
    )
}

#[test]
fn as_a_layer_and_as_a_preload_it_records_into_one_file() {
    let bench = Bench::new();
    let program =
        bench.statements("for (int i = 0; i < 5; i++) clCreateBuffer(context, 0, 0, NULL, NULL);");
    succeed(bench.command(CLWHY).args(["layer", "libclwhy.so"]));
    for variable in ["OPENCL_LAYERS", "LD_PRELOAD"] {
        let mut command = bench.command(&program);
        command.env(variable, bench.path("libclwhy.so"));
        succeed(command.env("CLWHY_RECORD", "recording"));
    }
    let run = report(&bench, "recording");
    let finding = run.only("zero-size");
    assert_eq!(
        (run.report.calls, finding.count, finding.stack[0].line),
        (20, 10, Some(2))
    );
}

#[test]
fn a_recording_of_version_1_opens_whole() {
    let recording = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/recording-1.jsonl"
    );
    let run = report(&Bench::new(), recording);
    let finding = run.only("build-failed");
    assert_eq!(
        (run.report.calls, finding.count, finding.followers.len()),
        (11, 2, 1)
    );
    assert_eq!(finding.excerpts[0].line, 1);
    assert!(finding.build_log.is_some() && finding.help.is_some());
}
