//! `--log`, `--trace`, and what `clwhy report` makes of a trace.

mod commands;
mod files;
mod log;
mod page;
mod processes;

use crate::harness::{Bench, CLWHY, PROGRAMS, Run, succeed};
use serde_json::Value;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Of `pipeline.c` on PoCL, in the first version of the format. It is never recorded anew.
const STORED: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../trace/tests/version-1.trace"
);

impl Bench {
    fn run_with(&self, options: &str, program: impl AsRef<OsStr>) -> Run {
        let options = options.split_whitespace();
        self.finish(self.clwhy().args(options).arg("--").arg(program))
    }

    fn pipeline(&self) -> PathBuf {
        std::fs::copy(
            Path::new(PROGRAMS).join("pipeline.c"),
            self.path("pipeline.c"),
        )
        .unwrap();
        self.compile(Path::new("pipeline.c"), "pipeline", &["-lOpenCL"])
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn report(&self, trace: &str, options: &str) -> Command {
        let mut command = self.command(CLWHY);
        command.args(["report", trace]);
        command.args(options.split_whitespace());
        command
    }

    /// What `clwhy report` writes to standard output.
    fn shown(&self, trace: &str, options: &str) -> String {
        String::from_utf8(succeed(&mut self.report(trace, options)).stdout).unwrap()
    }

    fn shown_json(&self, trace: &str, options: &str) -> Value {
        serde_json::from_str(&self.shown(trace, options)).unwrap()
    }

    /// The row of this name in one of the tables of `app.trace`.
    fn row(&self, table: &str, name: &str) -> Value {
        let report = self.shown_json("app.trace", "--json -");
        let mut rows = report["trace"][table].as_array().unwrap().iter();
        let row = rows.find(|it| it["name"] == name);
        row.unwrap_or_else(|| panic!("{report:#}")).clone()
    }
}

fn lines_with<'a>(text: &'a str, part: &str) -> Vec<&'a str> {
    text.lines().filter(|it| it.contains(part)).collect()
}
