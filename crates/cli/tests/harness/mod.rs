//! Builds small programs and runs them under clwhy.

use clwhy_report::{Finding, Report, Severity};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use tempfile::TempDir;

pub const CLWHY: &str = env!("CARGO_BIN_EXE_clwhy");
pub const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/run/programs");
pub const HEADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harness");
const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";

/// A scratch folder that programs are built and run in.
pub struct Bench(TempDir);

/// What came of one `clwhy run`.
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    pub report: Report,
}

/// Runs a tool that must succeed.
pub fn succeed(command: &mut Command) -> Output {
    let tool = command.get_program().to_owned();
    let output = command.output().unwrap_or_else(|error| {
        panic!("cannot run {tool:?} ({error}): scripts/setup --tests installs it")
    });
    assert!(
        output.status.success(),
        "{command:?} failed:\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output
}

impl Bench {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name)
    }

    /// A command in this folder that uses PoCL, or the driver that `CLWHY_TEST_DRIVER` names.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let driver = std::env::var_os("CLWHY_TEST_DRIVER").unwrap_or(POCL.into());
        command
            .current_dir(self.0.path())
            .env("OCL_ICD_VENDORS", driver)
            .env("NO_COLOR", "1");
        command
    }

    /// Compiles a C or C++ file with debug information and these flags, into `output`.
    pub fn compile(&self, source: &Path, output: &str, flags: &[&str]) -> PathBuf {
        let compiler = if source.extension() == Some("c".as_ref()) {
            "cc"
        } else {
            "c++"
        };
        let mut command = self.command(compiler);
        succeed(
            command
                .args([
                    "-g", "-pthread", "-I", PROGRAMS, "-I", HEADERS, "-o", output,
                ])
                .arg(source)
                .args(flags),
        );
        self.path(output)
    }

    /// Builds `main.c` from statements that run with a device open. Their first line is line 2.
    pub fn statements(&self, statements: &str) -> PathBuf {
        self.program("", statements)
    }

    /// Like [`Self::statements`], with definitions before `main`, which go into a header.
    pub fn program(&self, definitions: &str, statements: &str) -> PathBuf {
        self.write("main.h", &format!("#include \"prelude.h\"\n{definitions}\n#define BEGIN int main(void) {{ open_device();\n"));
        let source = self.write(
            "main.c",
            &format!("BEGIN\n{statements}\nclFinish(queue); }}\n"),
        );
        self.compile(&source, "main", &["-include", "main.h", "-lOpenCL"])
    }

    /// `clwhy run`, ready for options, `--` and a program.
    pub fn clwhy(&self) -> Command {
        let mut command = self.command(CLWHY);
        command.args(["run", "--json", "report.json"]);
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>) -> Run {
        self.finish(self.clwhy().arg("--").arg(program))
    }

    pub fn finish(&self, clwhy: &mut Command) -> Run {
        self.collect(clwhy.output().unwrap())
    }

    pub fn collect(&self, output: Output) -> Run {
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let json = std::fs::read(self.path("report.json")).unwrap_or_default();
        let report = Report::from_json(&json).unwrap_or_else(|error| panic!("{error}\n{stderr}"));
        let status = output.status.code().expect("clwhy itself was killed");
        assert_ne!(status, 77, "{stderr}");
        Run {
            status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr,
            report,
        }
    }
}

/// Builds and runs statements.
pub fn run(statements: &str) -> Run {
    let bench = Bench::new();
    bench.run(bench.statements(statements))
}

impl Run {
    /// The errors and warnings.
    pub fn alarms(&self) -> Vec<&Finding> {
        self.report
            .findings
            .iter()
            .filter(|it| it.severity > Severity::Note)
            .collect()
    }

    /// The errors, and the warnings on calls that were refused without harm.
    pub fn failures(&self) -> Vec<&Finding> {
        let is_refusal = |it: &Finding| it.notes.iter().any(|it| it.contains("trying this out"));
        let mut alarms = self.alarms();
        alarms.retain(|it| it.severity == Severity::Error || is_refusal(it));
        alarms
    }

    #[track_caller]
    pub fn assert_clean(&self) {
        assert!(
            self.alarms().is_empty() && self.status == 0 && self.report.calls > 0,
            "exit {}\n{}",
            self.status,
            self.stderr
        );
    }

    /// The one error or warning, which must be of this rule.
    #[track_caller]
    pub fn only(&self, rule: &str) -> &Finding {
        match self.alarms()[..] {
            [finding] if finding.rule == rule => finding,
            _ => panic!("expected one finding, of {rule}:\n{}", self.stderr),
        }
    }
}
