//! These tests compile programs that print their own return addresses.

mod debug_files;
mod names;
mod python;
mod windows;
mod wrappers;

use super::{CodeAddress, Located, Symbolizer};
use clwhy_report::Frame;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use std::fs;
use std::ops::Range;
use std::path::PathBuf;
use std::process::Command;
use tempfile::TempDir;

/// A call in a helper that is inlined into another, which is not.
const HELPERS: &str = "int trace(void);
static inline __attribute__((always_inline)) int inner(void) {
    int status = trace();
    return status * 3;
}
static __attribute__((noinline)) int outer(void) {
    return inner() + 1;
}
int main(void) {
    return outer() - 1;
}
";
const HELPERS_STACK: [&str; 3] = ["inner app.c:3", "outer app.c:7", "main app.c:10"];

/// Debian's versioned packages install no plain `clang`.
const FIND_CLANG: &str = "CLANG=$(command -v clang || ls /usr/bin/clang-[0-9]* | tail -n 1)";

struct Project {
    _folder: TempDir,
    root: PathBuf,
}

impl Project {
    fn new(files: &[(&str, &str)]) -> Self {
        let _folder = TempDir::new().unwrap();
        let root = _folder.path().canonicalize().unwrap();
        let project = Self { _folder, root };
        let tracer = ("tracer.c", include_str!("programs/tracer.c"));
        for (name, text) in files.iter().chain([&tracer]) {
            let path = project.root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        project.shell("gcc -shared -fPIC tracer.c -o libtracer.so");
        project
    }

    /// `$LINK` is what a compiler needs to link the tracer.
    fn shell(&self, script: &str) -> String {
        let output = Command::new("sh")
            .args(["-ec", &format!("{FIND_CLANG}\n{script}")])
            .current_dir(&self.root)
            .env("LINK", "-L. -ltracer")
            .env("LD_LIBRARY_PATH", &self.root)
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "`{script}` failed; these tests need gcc, g++, clang, binutils, dwz, lld and MinGW:\n{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    /// Builds `app` with `script` and runs it.
    fn addresses(&self, script: &str) -> Vec<CodeAddress> {
        let printed = self.shell(&format!("{script}\n\"$PWD/app\""));
        let lines = printed.lines().map(|line| line.split_once(' ').unwrap());
        let addresses = lines.map(|(offset, module)| (module.into(), offset.parse().unwrap()));
        addresses.collect()
    }

    fn locate(&self, script: &str) -> Located {
        let mut symbolizer = Symbolizer {
            debug_root: Some(self.root.join("debug-root")),
            ..Symbolizer::default()
        };
        symbolizer.merge(&self.addresses(script), Vec::new())
    }
}

fn locate(native: &[CodeAddress], script: Vec<Frame>) -> Located {
    Symbolizer::default().merge(native, script)
}

/// `function file:line` for each frame, or `function module` without a line.
fn brief(frames: &[Frame]) -> Vec<String> {
    let name =
        |path: &Option<String>| clwhy_model::paths::file_name(path.as_ref().unwrap()).to_owned();
    let describe = |frame: &Frame| {
        let function = frame.function.as_deref().unwrap_or("?");
        match frame.line {
            Some(line) => format!("{function} {}:{line}", name(&frame.file)),
            None => format!("{function} {}", name(&frame.module)),
        }
    };
    frames.iter().map(describe).collect()
}

/// Changes bytes of the first module, in its headers and in `tables`, which is given its length.
fn survives_damage(addresses: &[CodeAddress], tables: fn(usize) -> Range<usize>) {
    let whole = fs::read(&addresses[0].0).unwrap();
    let place = prop_oneof![0..1024usize, tables(whole.len())];
    let damage = prop::collection::vec((place, any::<u8>()), 1..40);
    let config = Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&damage, |damage| {
        let mut bytes = whole.clone();
        for (at, byte) in damage {
            bytes[at] = byte;
        }
        fs::write(&addresses[0].0, bytes).unwrap();
        let mut symbolizer = Symbolizer::default();
        prop_assert!(!symbolizer.merge(addresses, Vec::new()).stack.is_empty());
        symbolizer.variable(addresses[0].0.as_ref(), 0);
        Ok(())
    });
    outcome.unwrap();
}
