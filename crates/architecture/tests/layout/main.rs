//! The source is laid out as `docs/architecture.md` says.

mod modules;

use modules::Crate;
use std::fs;
use std::path::{Path, PathBuf};

const CRATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The top-level modules of each layer, the lowest first.
const MODEL: &[&str] = &[
    "argument geometry ids paths span_index spirv sync text",
    "build host rule",
    "state",
    "binding deferred fault rules stall",
    "check model operands",
    "inspect kernel_memory record track",
    "controls exit fast_path in_kernel injection lifting passage rehearsal tracing",
];
const PROBE: &[&str] = &["arch", "os", "runtime", "stages", "hooks"];

fn entries(folder: &Path) -> Vec<PathBuf> {
    Vec::from_iter(folder.read_dir().unwrap().map(|it| it.unwrap().path()))
}

fn read(name: &str) -> Crate {
    let roots = ["lib.rs", "main.rs"].map(|it| Path::new(CRATES).join(name).join("src").join(it));
    Crate::read(roots.iter().find(|it| it.exists()).unwrap())
}

#[track_caller]
fn assert_none_in_any_crate(departures: impl Fn(&str, &Crate) -> Vec<String>) {
    let mut all = Vec::new();
    let folders = entries(CRATES.as_ref());
    for folder in folders.iter().filter(|it| it.join("src").exists()) {
        let name = folder.file_name().unwrap().to_str().unwrap();
        all.extend(
            departures(name, &read(name))
                .iter()
                .map(|it| format!("{name}: {it}")),
        );
    }
    assert!(all.is_empty(), "\n{}", all.join("\n"));
}

#[test]
fn no_modules_form_a_cycle() {
    assert_none_in_any_crate(|_, it| [it.cycles(), it.stray_impls()].concat());
}

#[test]
fn the_model_and_the_probe_use_only_their_lower_layers() {
    assert_eq!(read("model").upward_uses(MODEL), [""; 0]);
    assert_eq!(read("probe").upward_uses(PROBE), [""; 0]);
}

#[test]
fn system_code_lies_in_sys_and_the_probes_lowest_layers() {
    assert_none_in_any_crate(|name, it| match name {
        // The array library stands alone, and the generator is a test.
        "sys" | "array" | "array-c" | "generator" => Vec::new(),
        "probe" => it.system_code_outside(&["arch", "os"]),
        _ => it.system_code_outside(&[]),
    });
}

#[test]
fn a_crate_depends_only_on_those_above_it_on_the_architecture_page() {
    let page = fs::read_to_string(Path::new(CRATES).join("../docs/architecture.md")).unwrap();
    let table = page
        .split("\n## ")
        .find(|it| it.starts_with("Crates"))
        .unwrap();
    let rows = table
        .lines()
        .filter_map(|it| it.strip_prefix("| `")?.split('`').next());
    let mut above = Vec::new();
    for name in rows {
        let manifest = fs::read_to_string(Path::new(CRATES).join(name).join("Cargo.toml")).unwrap();
        let shipped = manifest
            .lines()
            .take_while(|it| *it != "[dev-dependencies]");
        for used in shipped.filter_map(|it| it.strip_prefix("clwhy-")?.split(['.', ' ']).next()) {
            assert!(above.contains(&used), "{name} depends on {used}");
        }
        above.push(name);
    }
    assert_eq!(above.last(), Some(&"cli"));
}

fn sources_in(folder: &Path) -> Vec<PathBuf> {
    let within = |it: PathBuf| {
        if it.is_dir() {
            sources_in(&it)
        } else {
            vec![it]
        }
    };
    entries(folder).into_iter().flat_map(within).collect()
}

#[test]
fn a_rules_file_holds_its_page_its_check_and_its_words() {
    /// These tell of an event, and have no condition.
    const EVENTS: &[&str] = &[
        "command_failed",
        "crash",
        "incomplete_check",
        "injected_failure",
        "instrumented_kernel_differs",
        "oom_crashed",
        "results_differ",
        "oom_hung",
        "stopped",
        "unchecked_kernel",
    ];
    let folders = ["model", "doctor"].map(|it| Path::new(CRATES).join(it).join("src/rules"));
    let (mut rules, mut incomplete) = (0, Vec::new());
    for file in folders.iter().flat_map(|it| sources_in(it)) {
        let text = fs::read_to_string(&file).unwrap();
        let has = |start: &&str| text.lines().any(|line| line.starts_with(start));
        let is_event = EVENTS
            .iter()
            .any(|it| file.file_stem() == Some(it.as_ref()));
        let (pages, words) = (text.matches("\npage! {").count(), has(&"impl Rule for "));
        let has_check = ["pub fn check", "pub(crate) fn check"].iter().any(has);
        rules += pages;
        if (pages > 0 || words) && (pages, words, has_check) != (1, true, !is_event) {
            incomplete.push(file);
        }
    }
    assert!(rules > 100 && incomplete.is_empty(), "{incomplete:#?}");
}

fn parse(text: &str) -> Crate {
    let root = tempfile::NamedTempFile::new().unwrap();
    fs::write(&root, text).unwrap();
    Crate::read(root.path())
}

#[test]
fn a_cycle_is_found_through_re_exports_macros_and_depth() {
    let with = |b: &str| {
        parse(&format!(
            "mod top {{ pub use a::inner::A; pub struct Parent;
                mod a {{ pub mod inner {{ pub struct A(crate::top::b::B); }} }}
                mod b {{ pub struct B; {b} }}
            }}"
        ))
    };
    for tie in [
        "use super::A;",
        "fn f() { dbg!(crate::top::A); }",
        "use super::*; type C = A;",
    ] {
        assert_eq!(with(tie).cycles().len(), 1, "{tie}");
    }
    for harmless in [
        "use super::Parent;",
        "fn f(a: u8) {}",
        "#[cfg(test)] mod tests { use crate::top::A; }",
    ] {
        assert_eq!(with(harmless).cycles(), [""; 0], "{harmless}");
    }
}

#[test]
fn a_stray_impl_an_upward_use_and_system_code_are_found() {
    let it = parse(
        "mod low { use crate::high::H; impl H {} fn f() { libc::abort() } } mod high { pub struct H; }",
    );
    assert_eq!(it.stray_impls(), ["low adds methods to high::H"]);
    assert_eq!(it.upward_uses(&["low", "high"]), ["low uses high::H"]);
    assert_eq!(it.upward_uses(&["low"]), ["high is in no layer"]);
    assert_eq!(it.system_code_outside(&["high"]), ["low uses libc::abort"]);
    assert_eq!(it.system_code_outside(&["low"]), [""; 0]);
}
