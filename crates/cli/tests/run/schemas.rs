//! The published schemas fit the files of each version, and what is written today.

use crate::harness::{Bench, CLWHY, succeed};
use std::path::{Path, PathBuf};

const VALIDATE: &str = "import json, jsonschema, pathlib, sys, tomllib
schema, *files = map(pathlib.Path, sys.argv[1:])
for file in files:
    text = file.read_text()
    parse = tomllib.loads if file.suffix == '.toml' else json.loads
    for part in text.splitlines() if file.suffix == '.jsonl' else [text]:
        jsonschema.validate(parse(part), json.loads(schema.read_text()))";
const FAULT: &str = "clFinish(NULL);";

fn in_crates(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// `fresh` is in the bench. It fits until `spoil` has changed it.
#[track_caller]
fn assert_fit(bench: &Bench, schema: &str, stored: &str, fresh: &str, spoil: [&str; 2]) {
    let mut python = bench.command("/usr/bin/python3");
    let schema = in_crates(&format!("../docs/schemas/{schema}.json"));
    succeed(
        python
            .args(["-c", VALIDATE])
            .args([schema, in_crates(stored)])
            .arg(fresh),
    );
    let text = std::fs::read_to_string(bench.path(fresh)).unwrap();
    bench.write(fresh, &text.replace(spoil[0], spoil[1]));
    let refusal = python.output().unwrap().stderr;
    assert!(String::from_utf8_lossy(&refusal).contains("ValidationError"));
}

#[test]
fn reports_and_settings_fit() {
    let bench = Bench::new();
    bench.finish(
        bench
            .clwhy()
            .arg("--add-suppressions")
            .arg(bench.statements(FAULT)),
    );
    let stored = "report/tests/fixtures/version-1.json";
    assert_fit(
        &bench,
        "report-1",
        stored,
        "report.json",
        ["\"error\"", "\"fatal\""],
    );
    let stored = "supervisor/tests/fixtures/clwhy-1.toml";
    assert_fit(
        &bench,
        "settings-1",
        stored,
        "clwhy.toml",
        ["limit", "most"],
    );
}

#[test]
fn profiles_fit() {
    let bench = Bench::new();
    succeed(
        bench
            .command(CLWHY)
            .args(["devices", "--json", "profile.json"]),
    );
    let stored = "cli/tests/fixtures/devices/profile-1.json";
    assert_fit(
        &bench,
        "profile-1",
        stored,
        "profile.json",
        ["true", "null"],
    );
}

#[test]
fn recordings_fit() {
    let bench = Bench::new();
    succeed(bench.command(CLWHY).args(["layer", "layer.so"]));
    let mut program = bench.command(bench.statements(FAULT));
    program.env("OPENCL_LAYERS", bench.path("layer.so"));
    succeed(program.env("CLWHY_RECORD", "calls.jsonl"));
    let stored = "cli/tests/fixtures/recording-1.jsonl";
    assert_fit(
        &bench,
        "recording-1",
        stored,
        "calls.jsonl",
        ["\"rule\"", "\"name\""],
    );
}
