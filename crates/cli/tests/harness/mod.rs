//! Builds small programs, runs them under clwhy, and reads what came of it.
//!
//! Start every process from a [`Bench`] and run it through [`Execute`]. It then has a folder of its
//! own, the default handling of every signal, and a time limit.

mod driver;
mod job;
mod run;

pub use driver::Driver;
pub use job::Execute;
pub use run::{Explained, Run, Text};

use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub const CLWHY: &str = env!("CARGO_BIN_EXE_clwhy");
/// Has `prelude.h` and `layer.h`.
pub const HEADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/harness");
pub const POCL: &str = "/etc/OpenCL/vendors/pocl.icd";
pub const RUSTICL: [(&str, &str); 2] = [
    ("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/rusticl.icd"),
    ("RUSTICL_ENABLE", "llvmpipe"),
];

/// A path in the repository.
pub fn in_repository(path: impl AsRef<Path>) -> PathBuf {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.nth(2).unwrap().join(path)
}

pub fn fixture(name: &str) -> PathBuf {
    in_repository("crates/cli/tests/fixtures").join(name)
}

pub fn program_file(name: &str) -> PathBuf {
    in_repository("crates/cli/tests/run/programs").join(name)
}

/// For a property whose cases each run a program: always the same ones, and a failure is not shrunk,
/// unless proptest's own variables say otherwise.
pub fn cases(count: u32) -> Config {
    let chosen = |name| std::env::var(name).ok()?.parse::<u32>().ok();
    Config {
        cases: chosen("PROPTEST_CASES").unwrap_or(count),
        rng_seed: RngSeed::Fixed(chosen("PROPTEST_RNG_SEED").unwrap_or(1).into()),
        max_shrink_iters: chosen("PROPTEST_MAX_SHRINK_ITERS").unwrap_or(0),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Builds and runs statements.
pub fn run(statements: &str) -> Run {
    Bench::of(statements).main("").run()
}

/// A scratch folder that programs are built and run in.
pub struct Bench {
    folder: TempDir,
    driver: Driver,
}

impl Bench {
    pub fn new() -> Self {
        Self {
            folder: tempfile::tempdir().unwrap(),
            driver: Driver::Usual,
        }
    }

    /// The same bench, whose commands use this driver.
    pub fn on(self, driver: Driver) -> Self {
        Self { driver, ..self }
    }

    /// A bench whose `./main` runs these statements.
    pub fn of(statements: &str) -> Self {
        Self::with("", statements)
    }

    /// A bench whose `./main` is this [`Self::program`].
    pub fn with(definitions: &str, statements: &str) -> Self {
        let bench = Self::new();
        bench.program(definitions, statements);
        bench
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: impl AsRef<Path>) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// A command in this folder that uses its driver.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.folder.path())
            .env("OCL_ICD_VENDORS", self.driver.vendors())
            .env("NO_COLOR", "1")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    /// A script, in which `"$0"` is clwhy.
    pub fn shell(&self, script: &str) -> Command {
        let mut shell = self.command("bash");
        shell.args(["-c", script, CLWHY]);
        shell
    }

    /// clwhy, with these words after it.
    pub fn tool(&self, words: &str) -> Command {
        let mut command = self.command(CLWHY);
        command.words(words);
        command
    }

    /// `clwhy run`, ready for options, `--` and a program.
    pub fn clwhy(&self) -> Command {
        let mut command = self.tool("run --json");
        command.arg(self.path(run::REPORT));
        command
    }

    /// `clwhy run OPTIONS -- ./main`.
    pub fn main(&self, options: &str) -> Command {
        let mut command = self.clwhy();
        command.words(options).words("-- ./main");
        command
    }

    pub fn run(&self, program: impl AsRef<OsStr>) -> Run {
        self.clwhy().arg("--").arg(program).run()
    }

    pub fn run_script(&self, script: &str) -> Run {
        self.clwhy().words("-- sh -c").arg(script).run()
    }

    /// Like [`Execute::run`], for a command that starts in any folder.
    pub fn finish(&self, clwhy: &mut Command) -> Run {
        Run::of(clwhy, &self.path(run::REPORT), |_| {})
    }

    /// Compiles a C or C++ file with debug information and these flags, into `output`.
    pub fn compile(&self, source: impl AsRef<Path>, output: &str, flags: &str) -> PathBuf {
        let is_c = source.as_ref().extension() == Some("c".as_ref());
        let mut compiler = self.command(if is_c { "cc" } else { "c++" });
        compiler.args(["-g", "-pthread", "-I", HEADERS, "-o", output]);
        compiler.arg(source.as_ref());
        compiler.args(shlex::split(flags).unwrap()).succeed();
        self.path(output)
    }

    /// Writes a whole source file, and compiles it into a program that is named after it.
    pub fn build(&self, name: &str, source: &str, flags: &str) -> PathBuf {
        let (stem, _) = name.rsplit_once('.').unwrap();
        self.compile(self.write(name, source), stem, flags)
    }

    /// Compiles `NAME.c` into `libNAME.so`.
    pub fn library(&self, source: impl AsRef<Path>, flags: &str) -> PathBuf {
        let name = format!("lib{}.so", source.as_ref().file_stem().unwrap().display());
        self.compile(source, &name, &format!("-shared -fPIC {flags}"))
    }

    /// Builds `./main` from statements that run with the prelude and a device open. Their first
    /// line is line 2 of `main.c`. The definitions go before `main`, in a header.
    pub fn program(&self, definitions: &str, statements: &str) -> PathBuf {
        let begin = "#define BEGIN int main(void) { open_device();";
        let header = format!("#include \"prelude.h\"\n{definitions}\n{begin}\n");
        self.write("main.h", header);
        let source = format!("BEGIN\n{statements}\nclFinish(queue); }}\n");
        self.write("main.c", source);
        self.recompile("")
    }

    /// Builds `./main` again, with more flags.
    pub fn recompile(&self, flags: &str) -> PathBuf {
        let flags = format!("{flags} -include main.h -lOpenCL");
        self.compile(self.path("main.c"), "main", &flags)
    }
}
