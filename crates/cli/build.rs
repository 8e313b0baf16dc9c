//! Builds the probe as a shared library, for the executable to carry.
//!
//! Stable Cargo cannot depend on another crate's `cdylib`. So this writes a crate of one line and
//! builds it with a nested Cargo, from the folders that the sibling crates export through `links`.
//! That works alike in a checkout, in a git install and from packaged crates.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const PARTS: [&str; 6] = ["api", "sys", "launch", "model", "channel", "probe"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shim = PathBuf::from(env::var("OUT_DIR")?).join("probe");
    fs::create_dir_all(&shim)?;
    write_if_changed(&shim.join("lib.rs"), "extern crate clwhy_probe;\n")?;
    write_if_changed(&shim.join("Cargo.toml"), &manifest()?)?;

    // The locked versions are the tested ones, but `cargo install` may have fetched others.
    let here = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let mut locks = [here.join("Cargo.lock"), here.join("../../Cargo.lock")].into_iter();
    let locked = locks.any(|lock| fs::copy(lock, shim.join("Cargo.lock")).is_ok());
    let library = match build(&shim) {
        Err(_) if locked => fs::remove_file(shim.join("Cargo.lock"))
            .map_err(Into::into)
            .and_then(|()| build(&shim)),
        result => result,
    }?;

    let mut hasher = DefaultHasher::new();
    fs::read(&library)?.hash(&mut hasher);
    // The limits on nesting allow for the 8 MiB of stack that Linux gives the main thread.
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        let option = match &*env::var("CARGO_CFG_TARGET_ENV")? {
            "msvc" => "/STACK:",
            _ => "-Wl,--stack,",
        };
        println!("cargo::rustc-link-arg-bins={option}{}", 8 << 20);
    }
    println!("cargo::rustc-env=CLWHY_PROBE={}", library.display());
    println!("cargo::rustc-env=CLWHY_PROBE_HASH={:016x}", hasher.finish());
    Ok(())
}

fn write_if_changed(path: &Path, text: &str) -> std::io::Result<()> {
    if fs::read_to_string(path).is_ok_and(|old| old == text) {
        return Ok(());
    }
    fs::write(path, text)
}

fn manifest() -> Result<String, Box<dyn std::error::Error>> {
    let mut paths = String::new();
    for part in PARTS {
        let root = env::var(format!("DEP_CLWHY_{}_ROOT", part.to_uppercase()))?;
        println!("cargo::rerun-if-changed={root}/src");
        println!("cargo::rerun-if-changed={root}/Cargo.toml");
        writeln!(paths, "clwhy-{part} = {{ path = {root:?} }}")?;
    }
    Ok(format!(
        r#"[package]
name = "clwhy-shim"
edition = "2024"

[lib]
path = "lib.rs"
crate-type = ["cdylib"]

[workspace]

[dependencies]
{paths}
[patch.crates-io]
{paths}
[profile.dev]
debug = false

# It stands in for malloc, which a driver's compiler calls by the million.
[profile.dev.package.clwhy-probe]
opt-level = 1

[profile.release]
lto = true
codegen-units = 1
strip = "debuginfo"
"#
    ))
}

fn build(shim: &Path) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let (target, folder) = (env::var("TARGET")?, shim.join("target"));
    let release = env::var("PROFILE")? == "release";
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo
        .current_dir(shim)
        .args(["rustc", "--offline", "--quiet", "--target", &target]);
    cargo.args(release.then_some("--release"));
    // A loader may close its layers, but threads and exit handlers still lead into this one.
    // On Windows the probe sees to that itself.
    let is_windows = env::var_os("CARGO_CFG_WINDOWS").is_some();
    if !is_windows {
        cargo.args(["--", "-Clink-arg=-Wl,-z,nodelete"]);
    }
    // The outer Cargo holds the lock on its own folders.
    cargo
        .env("CARGO_TARGET_DIR", &folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder);
    // The probe must unwind, and is not linted or instrumented with the executable.
    cargo
        .env("CARGO_PROFILE_RELEASE_PANIC", "unwind")
        .env("CARGO_PROFILE_DEV_PANIC", "unwind");
    cargo
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env("CARGO_ENCODED_RUSTFLAGS", "");
    let output = cargo.output()?;
    if !output.status.success() {
        eprint!("{}", String::from_utf8_lossy(&output.stderr));
        return Err("the probe did not build".into());
    }
    Ok(folder
        .join(target)
        .join(if release { "release" } else { "debug" })
        .join(if is_windows {
            "clwhy_shim.dll"
        } else {
            "libclwhy_shim.so"
        }))
}
