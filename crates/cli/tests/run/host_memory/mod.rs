//! Faults in the program's own memory, each with its near miss.

mod allocators;
mod bindings;
mod changed;
mod early_use;
mod fork;
mod freed;
mod overflow;
mod svm;
mod usm;

use crate::harness::*;
use clwhy_report::Finding;
use std::process::Command;

/// A wrong run ends without waiting for what it has held back.
fn build(definitions: &str, statements: &str) -> Bench {
    Bench::with(
        definitions,
        &format!("{statements}\nif (WRONG && holding) _exit(0);"),
    )
}

/// The run with `WRONG` set, once the one without has been found clean.
#[track_caller]
fn wrong_run(clwhy: &mut Command) -> Run {
    clwhy.run().assert_clean();
    clwhy.wrong().run()
}

#[track_caller]
fn trips_with(rule: &str, definitions: &str, statements: &str) -> Told {
    Told::of(wrong_run(&mut build(definitions, statements).main("")).only(rule))
}

#[track_caller]
fn trips(rule: &str, statements: &str) -> Told {
    trips_with(rule, "", statements)
}

#[track_caller]
fn passes_with(definitions: &str, statements: &str) {
    Bench::with(definitions, statements)
        .main("")
        .run()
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
        self.0.has(text);
        self
    }
}
