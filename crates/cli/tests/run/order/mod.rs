//! Races, mappings, lifetimes and hangs.
//!
//! A program marks the line to be blamed with `// here`, and lines to be named with `// there`.

mod aliases;
mod hangs;
mod launches;
mod lifetimes;
mod mappings;
mod races;
mod unfollowed;

use crate::harness::*;
use clwhy_report::{Finding, Frame};

const DEFINITIONS: &str = r#"
enum { ITEMS = 256, BYTES = ITEMS * sizeof(cl_int) };
static const char *source =
    "kernel void fill(global int *values, int n) { values[get_global_id(0)] = n; }\n"
    "kernel void bump(global int *values, int n) { values[n + get_global_id(0)] += 1; }\n"
    "kernel void peek(global int *values, int n) { if (values[get_global_id(0)] == n) printf(\"!\"); }\n"
    "kernel void idle(global int *values, int n) {}\n"
    "kernel void tally(global int *values, int n) { atomic_add(values, n); }\n"
    "kernel void maybe(global int *values, int n) { if (n) values[get_global_id(0)] = n; }\n"
    "kernel void stripe(global int *values, int n) { values[2 * get_global_id(0) + n] = 1; }\n";
static void start(cl_command_queue on, const char *name, cl_mem values, cl_int n, size_t items) {
    cl_kernel kernel = build_kernel(source, name);
    cl_event event;
    ARG(kernel, 0, values), ARG(kernel, 1, n);
    must(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, NULL, 0, NULL, &event), "the launch");
    clFlush(on);
}"#;

/// `other` is a second queue. Each queue is finished at the end.
struct Program {
    bench: Bench,
    statements: String,
}

impl Program {
    fn new(statements: &str) -> Self {
        Self::with("", statements)
    }

    fn with(definitions: &str, statements: &str) -> Self {
        let statements = format!(
            "cl_command_queue other = new_queue(); cl_mem buffer = zeros(BYTES);\n{statements}\nclFinish(other);"
        );
        let bench = Bench::with(&format!("{DEFINITIONS}\n{definitions}"), &statements);
        Self { bench, statements }
    }

    fn run(&self) -> Run {
        self.bench.main("").wrong().run()
    }

    fn run_mended(&self) -> Run {
        self.bench.main("").run()
    }

    #[track_caller]
    fn assert_places(&self, finding: &Finding, stderr: &str) {
        for (line, text) in (2..).zip(self.statements.lines()) {
            let is_at = |it: &Frame| {
                it.line == Some(line) && it.file.as_ref().is_some_and(|it| it.ends_with("main.c"))
            };
            let mut related = finding.related.iter().flat_map(|it| &it.stack);
            let is_named = match text.rsplit_once("// ") {
                Some((_, "here")) => finding.stack.iter().any(is_at),
                Some((_, "there")) => related.any(is_at),
                _ => true,
            };
            assert!(is_named, "line {line} is not named:\n{stderr}");
        }
    }

    /// It trips this rule alone, with these words, and is clean once mended.
    #[track_caller]
    fn trips(&self, rule: &str, words: &[&str]) -> Finding {
        let run = self.run();
        let finding = run.only(rule);
        self.assert_places(finding, &run.stderr);
        run.stderr.has_all(words);
        self.run_mended().assert_clean();
        finding.clone()
    }

    /// It is clean but for a note of this rule.
    #[track_caller]
    fn is_noted(&self, rule: &str) {
        let run = self.run();
        run.assert_clean();
        self.assert_places(run.first(rule), &run.stderr);
    }

    /// It has not even a note, but for the objects that it does not bother to release.
    #[track_caller]
    fn is_silent(&self) {
        let run = self.run();
        run.assert_clean();
        let findings = &run.report.findings;
        assert!(
            findings.iter().all(|it| it.rule == "left-at-exit"),
            "{findings:#?}"
        );
    }
}
