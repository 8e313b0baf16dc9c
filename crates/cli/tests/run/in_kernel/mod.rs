//! `--check-kernels`: what it finds, what it leaves as it was, and what it says of its reach.

mod choice;
mod faults;
mod generated;
mod invisibility;
mod languages;
mod lines;
mod mishaps;
mod reach;
mod results;
mod spirv;
mod trusted;
mod values;
mod watch;

use crate::harness::*;
use clwhy_report::{CheckedKernels, Finding};
use std::path::{Path, PathBuf};
use std::process::Command;

fn compile(bench: &Bench, name: &str) -> PathBuf {
    bench.compile(program_file(name), "main", "-lOpenCL")
}

/// It remembers binaries in the bench's folder, and leaves PoCL its usual cache.
fn clwhy(bench: &Bench) -> Command {
    let mut command = bench.clwhy();
    let pocl_cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pocl");
    command
        .env("XDG_CACHE_HOME", bench.path("cache"))
        .env("POCL_CACHE_DIR", pocl_cache)
        .arg("--check-kernels");
    command
}

fn check(bench: &Bench, options: &str) -> Run {
    clwhy(bench).words(options).words("-- ./main").run()
}

/// On a compiler that mistreats instrumented kernels as `brittle.c` says of this variable.
fn brittle(bench: &Bench, fault: (&str, &str)) -> Command {
    let layer = bench.library(program_file("brittle.c"), "");
    let mut command = clwhy(bench);
    command.env("OPENCL_LAYERS", layer).envs([fault]);
    command
}

fn check_statements(statements: &str) -> Run {
    check(&Bench::of(statements), "")
}

fn reach(run: &Run) -> &CheckedKernels {
    run.report.kernel_checks.as_ref().expect("a summary")
}

/// Holds each line of the file to its comment. A line without an arrow has no finding.
pub fn assert_as_commented(run: &Run, file: &Path, line_of: fn(&Finding) -> Option<u32>) {
    let source = std::fs::read_to_string(file).unwrap();
    let mut misses = Vec::new();
    for (number, line) in (1..).zip(source.lines()) {
        let mut found = run.alarms();
        found.retain(|it| line_of(it).unwrap_or(1) == number);
        let is_met = match (line.split_once("// => "), &found[..]) {
            (None, found) => found.is_empty(),
            (Some((_, expected)), [finding]) => {
                let json = finding.json();
                expected.starts_with(&finding.rule)
                    && expected.split(" | ").all(|text| json.contains(text))
            }
            _ => false,
        };
        misses.extend((!is_met).then_some(line));
    }
    assert!(misses.is_empty(), "{}\n{misses:#?}", run.stderr);
    let arrows = source.matches("// => ").count();
    assert!(arrows > 0 && run.alarms().len() == arrows, "{}", run.stderr);
}
