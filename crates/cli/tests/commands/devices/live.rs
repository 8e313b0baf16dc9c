//! `clwhy devices` on real drivers. Each states 1 GiB at most, which bounds what a probe takes.

use crate::harness::*;
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;
const MIB: u64 = 1 << 20;

/// A machine with only the chosen drivers.
struct Machine {
    vendors: Bench,
    layer: Option<PathBuf>,
}

impl Machine {
    fn with(drivers: &[&str]) -> Self {
        let vendors = Bench::new();
        for name in drivers.iter().map(|driver| format!("{driver}.icd")) {
            let text = std::fs::read(Path::new("/etc/OpenCL/vendors").join(&name));
            vendors.write(&name, text.expect("scripts/setup --tests installs it"));
        }
        Self {
            vendors,
            layer: None,
        }
    }

    fn build(&self, source: &str, define: &str) -> PathBuf {
        let source = fixture("devices").join(source);
        self.vendors.library(source, &format!("-D{define}"))
    }

    fn and_broken_driver(self, fault: &str) -> Self {
        let library = self.build("broken_driver.c", fault);
        self.vendors.write("broken.icd", library.to_str().unwrap());
        self
    }

    fn and_faulty_memory(mut self, fault: &str) -> Self {
        self.layer = Some(self.build("faulty_memory.c", fault));
        self
    }

    fn shell(&self, script: &str) -> Command {
        let mut shell = self.vendors.shell(script);
        shell.envs(RUSTICL).env("POCL_MEMORY_LIMIT", "1");
        shell.env("OCL_ICD_VENDORS", self.vendors.path(""));
        shell
            .env_remove("OCL_ICD_FILENAMES")
            .env_remove("OPENCL_LAYERS");
        shell.envs(self.layer.iter().map(|layer| ("OPENCL_LAYERS", layer)));
        shell
    }

    /// The JSON and the standard error of a script that ends in a `clwhy` command, as `"$0"`.
    fn json(&self, script: &str) -> (Value, String) {
        let outcome = self.shell(&format!("{script} --json -")).outcome();
        assert_eq!(outcome.status, 0, "{outcome:?}");
        (
            serde_json::from_str(&outcome.stdout).unwrap(),
            outcome.stderr,
        )
    }

    fn probe(&self) -> Value {
        self.json(r#""$0" devices --probe"#).0["devices"][0]["probe"].take()
    }
}

#[test]
fn the_live_figures_agree_with_each_form_of_clinfo() {
    let machine = Machine::with(&["pocl", "rusticl"]);
    machine.vendors.command("clinfo").arg("--version").succeed();
    for form in ["", "--raw", "--json"] {
        let (diff, notes) = machine.json(&format!(
            r#"clinfo {form} 2>/dev/null | "$0" devices diff -"#
        ));
        assert_eq!(notes, "");
        let pairs = diff["pairs"].as_array().unwrap();
        assert_eq!(pairs.len(), 2, "{diff}");
        for pair in pairs {
            assert_eq!(
                json!([pair["differences"], pair["not_in_b"]]),
                json!([[], []]),
                "clinfo {form}"
            );
            assert!(pair["same"].as_u64().unwrap() > 100, "{pair}");
        }
    }
}

#[test]
fn with_no_device_it_says_so_and_points_to_the_doctor() {
    for (drivers, script) in [
        (&[][..], r#""$0" devices"#),
        (&["rusticl"][..], r#"RUSTICL_ENABLE= "$0" devices --probe"#),
    ] {
        let outcome = Machine::with(drivers).shell(script).outcome();
        assert_eq!(outcome.status, 1);
        let said = outcome.stderr;
        assert!(
            said.ends_with("no OpenCL device was found; `clwhy doctor` says why\n"),
            "{said}"
        );
        assert_eq!(
            said.contains("the platform rusticl has no device"),
            !drivers.is_empty()
        );
    }
}

#[test]
fn a_driver_that_crashes_is_named_and_the_others_are_listed() {
    let (profile, said) = Machine::with(&["pocl"])
        .and_broken_driver("CRASH")
        .json(r#""$0" devices"#);
    assert_eq!(
        profile["devices"][0]["CL_DEVICE_GLOBAL_MEM_SIZE"],
        1024 * MIB
    );
    said.has("libbroken_driver.so crashed with SIGSEGV while loading");
}

#[test]
fn a_driver_that_hangs_is_named_and_given_up() {
    let said = Machine::with(&[])
        .and_broken_driver("HANG")
        .shell(r#""$0" devices --time-limit 1"#)
        .outcome()
        .stderr;
    said.has("libbroken_driver.so hung");
}

#[test]
fn the_probe_confirms_limits_that_hold_as_stated() {
    let shown = Machine::with(&["pocl"])
        .shell(r#""$0" devices --probe"#)
        .succeed();
    insta::assert_snapshot!(shown[shown.find("Measured").unwrap()..]);
}

#[test]
fn the_probe_finds_how_much_less_than_stated_there_is() {
    let probe = Machine::with(&["pocl"]).and_faulty_memory("SCARCE").probe();
    for goal in ["largest_buffer", "total"] {
        assert_eq!(
            json!([probe[goal]["bytes"], probe[goal]["bound"]]),
            json!([100 * MIB, "driver"]),
            "{probe}"
        );
    }
}

#[test]
fn the_probe_keeps_its_figures_when_the_driver_crashes() {
    let probe = Machine::with(&["pocl"])
        .and_faulty_memory("FRAGILE")
        .probe();
    let reason = "the driver crashed with SIGABRT while trying 269484032 bytes";
    let expected =
        json!({"bytes": 256 * MIB, "stated": 256 * MIB, "bound": "fault", "reason": reason});
    assert_eq!(probe["largest_buffer"], expected);
    assert_eq!(probe["total"]["bytes"], 1024 * MIB);
}

#[test]
fn the_probe_does_not_count_memory_that_was_handed_out_twice() {
    let total = &Machine::with(&["pocl"])
        .and_faulty_memory("ALIASING")
        .probe()["total"];
    assert_eq!(
        json!([total["bytes"], total["bound"]]),
        json!([256 * MIB, "fault"])
    );
}

#[test]
fn the_probe_leaves_half_of_the_hosts_room_and_says_so() {
    let script = r#"ulimit -d 1000000; POCL_MAX_PTHREAD_COUNT=2 POCL_CPU_MAX_CU_COUNT=2 "$0" devices --probe"#;
    let total = &Machine::with(&["pocl"]).json(script).0["devices"][0]["probe"]["total"];
    assert!(
        (64 * MIB..512_000_000).contains(&total["bytes"].as_u64().unwrap()),
        "{total}"
    );
    assert_eq!(total["bound"], "host-margin");
    assert!(
        total["reason"]
            .as_str()
            .unwrap()
            .starts_with("clwhy's margin, not the device")
    );
}
