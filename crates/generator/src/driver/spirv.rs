//! Compiles OpenCL C to SPIR-V.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The two tools must come from one release of LLVM.
const CLANG: &str = "clang-15";
const TRANSLATOR: &str = "llvm-spirv-15";

/// `options` are clang's, such as `-O2 -g`. The language is OpenCL C 1.2 unless they name another.
pub fn compile_to_spirv(source: &Path, options: &str, module: &Path) -> Result<()> {
    let bitcode = module.with_extension("bc");
    let mut clang = Command::new(CLANG);
    clang.args([
        "-c",
        "-w",
        "-target",
        "spir64",
        "-emit-llvm",
        "-cl-std=CL1.2",
    ]);
    clang
        .args(options.split_whitespace())
        .arg(source)
        .arg("-o")
        .arg(&bitcode);
    let mut translator = Command::new(TRANSLATOR);
    translator.arg(&bitcode).arg("-o").arg(module);
    for mut command in [clang, translator] {
        let missing = format!("cannot start {command:?}; `scripts/setup --tests` installs it");
        let output = command.output().context(missing)?;
        ensure!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok(())
}
