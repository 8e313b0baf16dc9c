//! Lists the rules, so that a new one is registered by its own file.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The clwhy executable builds the probe from these sources.
    let root = env::var("CARGO_MANIFEST_DIR")?;
    println!("cargo::metadata=root={root}");
    // By its whole path, so that a checkout that is copied with its `target` uses its own sources.
    println!("cargo::rerun-if-changed={root}/src/rules");

    let mut rules = String::new();
    let subjects = sorted_entries(&Path::new(&root).join("src/rules"))?;
    for subject in subjects.iter().filter(|it| it.is_dir()) {
        let files = sorted_entries(subject)?.into_iter();
        for file in files.filter(|it| it.extension() == Some("rs".as_ref())) {
            if let Some(rule) = rule_in(&fs::read_to_string(&file)?) {
                writeln!(rules, "{}::{}::{rule},", module(subject), module(&file))?;
            }
        }
    }
    let registry = Path::new(&env::var("OUT_DIR")?).join("registry.rs");
    fs::write(registry, format!("crate::fault::registry! {{\n{rules}}}"))?;
    Ok(())
}

/// The order numbers the faults in a message, so the probe's build must come to the same.
fn sorted_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn rule_in(source: &str) -> Option<&str> {
    let mut lines = source.lines();
    lines.find_map(|line| line.strip_prefix("impl Rule for ")?.strip_suffix(" {"))
}

fn module(path: &Path) -> impl std::fmt::Display {
    path.file_stem().unwrap_or_default().display()
}
