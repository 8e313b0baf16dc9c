//! `--log`, `--trace`, and what `clwhy report` makes of a trace.

mod commands;
mod files;
mod log;
mod page;
mod processes;

use crate::harness::*;
use serde_json::Value;

use std::process::Command;

/// Of `pipeline.c` on PoCL, in the first version of the format. It is never recorded anew.
const STORED: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../trace/tests/version-1.trace"
);

impl Bench {
    /// Its `./main` is `pipeline.c`.
    fn pipeline() -> Self {
        let (bench, source) = (Self::new(), std::fs::read(program_file("pipeline.c")));
        bench.write("pipeline.c", source.unwrap());
        bench.compile("pipeline.c", "main", "-lOpenCL");
        bench
    }

    fn report(&self, trace: &str, options: &str) -> Command {
        let mut command = self.tool("report");
        command.arg(trace).words(options);
        command
    }

    /// What `clwhy report` writes to standard output.
    fn shown(&self, trace: &str, options: &str) -> String {
        self.report(trace, options).succeed()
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
