//! Faults in the program's own memory, each with its near miss.

mod allocators;
mod bindings;
mod changed;
mod early_use;
mod fork;
mod freed;
mod overflow;
mod svm;

use crate::harness::{Bench, Run};
use clwhy_report::Finding;
use std::ffi::OsStr;

fn build(bench: &Bench, definitions: &str, statements: &str) -> std::path::PathBuf {
    let definitions = format!("#include \"host_memory.h\"\n{definitions}");
    bench.program(
        &definitions,
        &format!("{statements}\nif (WRONG && gate) _exit(0);"),
    )
}

/// The run with `WRONG` set, once the one without has been found clean.
#[track_caller]
fn wrong_run(bench: &Bench, command: &[&OsStr]) -> Run {
    let mut clwhy = bench.clwhy();
    bench.finish(clwhy.arg("--").args(command)).assert_clean();
    bench.finish(clwhy.env("WRONG", "1"))
}

#[track_caller]
fn trips_with(rule: &str, definitions: &str, statements: &str) -> Told {
    let bench = Bench::new();
    let program = build(&bench, definitions, statements);
    Told::of(wrong_run(&bench, &[program.as_ref()]).only(rule))
}

#[track_caller]
fn trips(rule: &str, statements: &str) -> Told {
    trips_with(rule, "", statements)
}

#[track_caller]
fn passes_with(definitions: &str, statements: &str) {
    let bench = Bench::new();
    bench
        .run(build(&bench, definitions, statements))
        .assert_clean();
}

#[track_caller]
fn passes(statements: &str) {
    passes_with("", statements);
}

/// A finding's message and its related places, each as `LINE: TEXT`.
struct Told(String);

impl Told {
    fn of(finding: &Finding) -> Self {
        let call = finding.call.as_deref().unwrap_or_default();
        let headline = format!("{call} {}", finding.message);
        let related = finding.related.iter().map(|it| (&it.stack, &it.message));
        let places = [(&finding.stack, &headline)].into_iter().chain(related);
        let lines = places.map(|(stack, text)| format!("{}: {text}\n", stack[0].line.unwrap_or(0)));
        Self(lines.collect())
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(self.0.contains(text), "no {text:?} in:\n{}", self.0);
        self
    }
}
