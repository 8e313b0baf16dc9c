//! `clwhy devices` on files: the table, the diff and the errors, as a user sees them.

use crate::harness::*;
use serde_json::{Value, json};

/// A folder with the fixtures, in which the command runs.
struct Folder(Bench);

impl Folder {
    fn new() -> Self {
        let bench = Bench::new();
        for entry in fixture("devices").read_dir().unwrap().flatten() {
            std::fs::copy(entry.path(), bench.path(entry.file_name())).unwrap();
        }
        Self(bench)
    }

    /// Writes `to` as a copy of `from` with some texts replaced.
    fn edited(self, from: &str, to: &str, edits: &[(&str, &str)]) -> Self {
        let text = edits.iter().fold(self.0.read(from), |text, (old, new)| {
            text.has(old);
            text.replace(old, new)
        });
        self.0.write(to, text);
        self
    }

    fn shown(&self, arguments: &str) -> String {
        self.0.tool("devices").words(arguments).answer()
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.shown(&format!("{arguments} --json -"))).unwrap()
    }

    fn failure(&self, arguments: &str, status: i32) -> String {
        let outcome = self.0.tool("devices").words(arguments).outcome();
        assert_eq!(outcome.status, status, "{outcome:?}");
        outcome.stderr
    }
}

fn after_an_update() -> Folder {
    let edits = [
        ("31.4.1", "32.0.2"),
        ("1024x512x64", "256x256x256"),
        ("1610563584 (1.5GiB)", "1073741824 (1024MiB)"),
        ("65536 (64KiB)", "131072 (128KiB)"),
        ("2048 bits (256 bytes)", "4096 bits (512 bytes)"),
        ("1350MHz", "1200MHz"),
        (" cl_khr_fp64", " cl_khr_fp16"),
        ("relaxed, work-group scope", "relaxed"),
        ("Local memory type", "Unknown row"),
    ];
    Folder::new().edited("clinfo.txt", "new.txt", &edits)
}

#[test]
fn the_table_gives_the_facts_that_bound_a_program() {
    insta::assert_snapshot!(Folder::new().shown("clinfo.txt"));
}

#[test]
fn all_gives_every_property_under_its_query() {
    insta::assert_snapshot!(Folder::new().shown("clinfo.txt --all --device 1"));
}

#[test]
fn the_text_of_all_is_itself_a_dump() {
    let folder = Folder::new();
    folder.0.write("all.txt", folder.shown("clinfo.txt --all"));
    assert_eq!(folder.json("all.txt"), folder.json("clinfo.txt"));
}

#[test]
fn one_device_can_be_saved_alone() {
    let folder = Folder::new();
    assert!(
        folder
            .shown("clinfo.txt --device 2 --json cpu.json")
            .starts_with("Device 2: Wren")
    );
    assert_eq!(
        folder.json("cpu.json")["devices"],
        json!([folder.json("clinfo.txt")["devices"][1]])
    );
    folder
        .failure("clinfo.txt --device 3", 125)
        .has("from 1 to 2");
}

#[test]
fn the_diff_puts_first_what_can_break_a_program() {
    insta::assert_snapshot!(after_an_update().shown("diff clinfo-raw.txt new.txt"));
}

#[test]
fn the_diffs_json_has_the_values_and_the_direction_of_each_risk() {
    let json = after_an_update().shown("diff capsbasic.txt new.txt --json -");
    let mut diff: Value = serde_json::from_str(&json).unwrap();
    diff["pairs"][0]["not_in_a"]
        .as_array_mut()
        .unwrap()
        .truncate(1);
    insta::assert_snapshot!(format!("{diff:#}"));
}

#[test]
fn an_older_device_is_told_apart_from_a_shorter_dump() {
    let folder = Folder::new();
    folder.shown("clinfo.txt --device 2 --json cpu.json");
    insta::assert_snapshot!(folder.shown("diff clinfo-raw.txt cpu.json"));
}

#[test]
fn a_flag_that_one_tool_never_shows_is_no_difference() {
    let diff = Folder::new().json("diff clinfo-raw.txt amd-clinfo.txt");
    assert_eq!(diff["pairs"][0]["differences"], json!([]));
}

#[test]
fn devices_pair_by_likeness_and_not_by_place() {
    let folder = Folder::new();
    let mut swapped = folder.json("clinfo.txt");
    swapped["devices"].as_array_mut().unwrap().reverse();
    swapped["devices"][1]["CL_DEVICE_NAME"] = json!("Heron 10");
    folder.0.write("swapped.json", swapped.to_string());
    let diff = folder.json("diff clinfo.txt swapped.json");
    let pairs = diff["pairs"].as_array().unwrap().iter();
    let numbers: Vec<_> = pairs
        .map(|pair| [&pair["a"]["device"], &pair["b"]["device"]])
        .collect();
    assert_eq!(json!(numbers), json!([[1, 2], [2, 1]]));
}

#[test]
fn a_devices_name_cannot_command_the_terminal() {
    let folder = Folder::new().edited(
        "profile-1.json",
        "odd.json",
        &[("Wren Processor", r"Wren\u001b]0;x\u0007")],
    );
    for arguments in ["odd.json", "odd.json --all", "diff clinfo.txt odd.json"] {
        folder.shown(arguments).has(r"Wren\u{1b}]0;x\u{7}");
    }
}

#[test]
fn a_file_that_is_no_dump_is_named_and_replaces_no_profile() {
    let folder = Folder::new();
    let before = folder.0.read("profile-1.json");
    let error = folder.failure("broken_driver.c --json profile-1.json", 125);
    assert!(
        error.starts_with(
            "clwhy: cannot read broken_driver.c: it holds no device's properties; expected"
        ),
        "{error}"
    );
    assert_eq!(folder.0.read("profile-1.json"), before);
    folder
        .failure("diff clinfo.txt absent.txt", 125)
        .has("absent.txt: No such file");
    folder.failure("/dev/zero", 125).has("larger than 16 MiB");
}

#[test]
fn a_dump_of_a_machine_without_devices_points_to_the_doctor() {
    let folder = Folder::new();
    folder.0.write("none.txt", "Number of platforms     0\n");
    folder
        .failure("none.txt", 1)
        .has("lists no OpenCL device; `clwhy doctor`");
}
