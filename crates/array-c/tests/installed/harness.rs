//! Builds and installs the library, and builds and runs programs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use tempfile::TempDir;

pub const SHARED: &str = "clwhy-array";
pub const STATIC: &str = "clwhy-array-static";

/// Cargo builds no C library, and no other package's executables, for a test. Under
/// `cargo test --workspace` this adds only the C library.
pub static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([
        "build",
        "--offline",
        "--workspace",
        "--lib",
        "--bins",
        "--examples",
    ]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    cargo
        .arg("--target-dir")
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join(".."));
    succeed(&mut cargo);
    let this = std::env::current_exe().unwrap();
    this.ancestors().nth(2).unwrap().into()
});

pub fn here(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn install() -> Command {
    let mut install = Command::new(here("install"));
    install.arg("--from").arg(&*BUILT);
    install
}

/// The library in a folder that only one test uses, since tests may run in several processes.
pub struct Installed(TempDir);

impl Installed {
    /// Installs it in one place and moves it to another, as a package is.
    pub fn new() -> Self {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let stage = folder.path().join("stage");
        succeed(install().env("DESTDIR", &stage).arg("/usr"));
        std::fs::rename(stage.join("usr"), folder.path().join("moved")).unwrap();
        Self(folder)
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join("moved").join(path)
    }

    /// Compiles a source of this crate with the flags that `pkg-config` gives for a package.
    pub fn compile(&self, source: &str, package: &str, flags: &[&str]) -> PathBuf {
        let mut pkg_config = Command::new("pkg-config");
        pkg_config.env("PKG_CONFIG_PATH", self.path("lib/pkgconfig"));
        let package_flags = succeed(pkg_config.args(["--cflags", "--libs", package]));
        let program = self.0.path().join(Path::new(source).file_stem().unwrap());

        let mut cc = Command::new("cc");
        cc.args("-g -O1 -std=c99 -Wall -Wextra -Wpedantic -Werror -o".split(' '));
        cc.arg(&program).arg(here(source));
        cc.arg("-I").arg(here("examples")).args(flags);
        cc.args(shlex::split(&package_flags).unwrap());
        if package == SHARED {
            cc.arg(format!("-Wl,-rpath,{}", self.path("lib").display()));
        }
        succeed(&mut cc);
        program
    }
}
pub fn on_pocl(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command
        .env("OCL_ICD_VENDORS", "/etc/OpenCL/vendors/pocl.icd")
        .env_remove("OCL_ICD_FILENAMES");
    // Or else it compiles again for each local size.
    command.env("POCL_WORK_GROUP_SPECIALIZATION", "0");
    command
}

pub fn clwhy(args: &[&str]) -> Command {
    let mut command = on_pocl(BUILT.join("clwhy"));
    command.args(args);
    command
}

/// Its standard output and then its standard error.
#[track_caller]
pub fn finish(command: &mut Command, status: i32) -> String {
    let output = command.output();
    let output =
        output.unwrap_or_else(|error| panic!("{command:?}: {error}; see scripts/setup --tests"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{text}");
    text
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    finish(command, 0)
}

#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in:\n{text}");
}
