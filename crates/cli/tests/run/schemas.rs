//! The published schemas fit the files of each version, and what is written today.

use crate::harness::*;

const VALIDATE: &str = "import json, jsonschema, pathlib, sys, tomllib
schema, *files = map(pathlib.Path, sys.argv[1:])
for file in files:
    text = file.read_text()
    parse = tomllib.loads if file.suffix == '.toml' else json.loads
    for part in text.splitlines() if file.suffix == '.jsonl' else [text]:
        jsonschema.validate(parse(part), json.loads(schema.read_text()))";
const FAULT: &str = "clFinish(NULL);";

/// `fresh` is in the bench. It fits until `spoil` has changed it.
#[track_caller]
fn assert_fit(bench: &Bench, schema: &str, stored: &str, fresh: &str, spoil: [&str; 2]) {
    let mut python = bench.command("/usr/bin/python3");
    python.args(["-c", VALIDATE]);
    python.arg(in_repository(format!("docs/schemas/{schema}.json")));
    python.arg(in_repository("crates").join(stored));
    python.arg(fresh).succeed();
    bench.write(fresh, bench.read(fresh).replace(spoil[0], spoil[1]));
    python.outcome().stderr.has("ValidationError");
}

#[test]
fn reports_and_settings_fit() {
    let bench = Bench::of(FAULT);
    bench.main("--add-suppressions").run();
    let stored = "report/tests/fixtures/version-1.json";
    let spoil = ["\"error\"", "\"fatal\""];
    assert_fit(&bench, "report-1", stored, "report.json", spoil);
    let stored = "supervisor/tests/fixtures/clwhy-1.toml";
    let spoil = ["limit", "most"];
    assert_fit(&bench, "settings-1", stored, "clwhy.toml", spoil);
}

#[test]
fn profiles_fit() {
    let bench = Bench::new();
    bench.tool("devices --json profile.json").succeed();
    let stored = "cli/tests/fixtures/devices/profile-1.json";
    let spoil = ["true", "null"];
    assert_fit(&bench, "profile-1", stored, "profile.json", spoil);
}

#[test]
fn recordings_fit() {
    let bench = Bench::new();
    bench.tool("layer layer.so").succeed();
    let mut program = bench.command(bench.program("", FAULT));
    program.env("OPENCL_LAYERS", bench.path("layer.so"));
    program.env("CLWHY_RECORD", "calls.jsonl").succeed();
    let stored = "cli/tests/fixtures/recording-1.jsonl";
    let spoil = ["\"rule\"", "\"name\""];
    assert_fit(&bench, "recording-1", stored, "calls.jsonl", spoil);
}
