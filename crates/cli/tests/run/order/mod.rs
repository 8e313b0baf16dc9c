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

use crate::harness::{Bench, Run};
use clwhy_report::{Finding, Frame};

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
        let bench = Bench::new();
        let statements = format!(
            "cl_command_queue other = new_queue(); cl_mem buffer = new_buffer();\n{statements}\nclFinish(other);"
        );
        bench.program(&format!("#include \"order.h\"\n{definitions}"), &statements);
        Self { bench, statements }
    }

    fn run(&self) -> Run {
        self.bench.run("./main")
    }

    fn run_mended(&self) -> Run {
        let mut clwhy = self.bench.clwhy();
        self.bench
            .finish(clwhy.env("MENDED", "1").args(["--", "./main"]))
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
        for word in words {
            assert!(run.stderr.contains(word), "no `{word}` in:\n{}", run.stderr);
        }
        self.run_mended().assert_clean();
        finding.clone()
    }

    /// It is clean but for a note of this rule.
    #[track_caller]
    fn is_noted(&self, rule: &str) {
        let run = self.run();
        run.assert_clean();
        let note = run.report.findings.iter().find(|it| it.rule == rule);
        self.assert_places(note.expect(&run.stderr), &run.stderr);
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
