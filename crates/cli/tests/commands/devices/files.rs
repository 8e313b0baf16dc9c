//! `clwhy devices` on files: the table, the diff and the errors, as a user sees them.

use serde_json::{Value, json};
use std::fs;
use std::process::{Command, Output};
use tempfile::TempDir;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/devices");

/// A folder with the fixtures, in which the command runs.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for entry in fs::read_dir(FIXTURES).unwrap().flatten() {
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        Self(folder)
    }

    /// Writes `to` as a copy of `from` with some texts replaced.
    fn edited(self, from: &str, to: &str, edits: &[(&str, &str)]) -> Self {
        let text = edits.iter().fold(self.read(from), |text, (old, new)| {
            assert!(text.contains(old), "{from} has no {old}");
            text.replace(old, new)
        });
        fs::write(self.0.path().join(to), text).unwrap();
        self
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn run(&self, arguments: &str) -> Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clwhy"));
        command
            .arg("devices")
            .args(arguments.split(' '))
            .current_dir(&self.0);
        command.env("NO_COLOR", "1").output().unwrap()
    }

    fn shown(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{output:?}"
        );
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.shown(&format!("{arguments} --json -"))).unwrap()
    }

    fn failure(&self, arguments: &str, status: i32) -> String {
        let output = self.run(arguments);
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        String::from_utf8(output.stderr).unwrap()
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
    fs::write(
        folder.0.path().join("all.txt"),
        folder.shown("clinfo.txt --all"),
    )
    .unwrap();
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
    assert!(
        folder
            .failure("clinfo.txt --device 3", 125)
            .contains("from 1 to 2")
    );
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
    fs::write(folder.0.path().join("swapped.json"), swapped.to_string()).unwrap();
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
        assert!(
            folder.shown(arguments).contains(r"Wren\u{1b}]0;x\u{7}"),
            "{arguments}"
        );
    }
}

#[test]
fn a_file_that_is_no_dump_is_named_and_replaces_no_profile() {
    let folder = Folder::new();
    let before = folder.read("profile-1.json");
    let error = folder.failure("broken_driver.c --json profile-1.json", 125);
    assert!(
        error.starts_with(
            "clwhy: cannot read broken_driver.c: it holds no device's properties; expected"
        ),
        "{error}"
    );
    assert_eq!(folder.read("profile-1.json"), before);
    assert!(
        folder
            .failure("diff clinfo.txt absent.txt", 125)
            .contains("absent.txt: No such file")
    );
    assert!(
        folder
            .failure("/dev/zero", 125)
            .contains("larger than 16 MiB")
    );
}

#[test]
fn a_dump_of_a_machine_without_devices_points_to_the_doctor() {
    let folder = Folder::new();
    fs::write(
        folder.0.path().join("none.txt"),
        "Number of platforms     0\n",
    )
    .unwrap();
    assert!(
        folder
            .failure("none.txt", 1)
            .contains("lists no OpenCL device; `clwhy doctor`")
    );
}
