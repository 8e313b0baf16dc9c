use super::*;

const DUMPS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/devices");

#[test]
fn of_several_devices_the_first_gpu_is_taken_unless_another_is_named() {
    let cpu = json!({
        "CL_DEVICE_NAME": "Wren",
        "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_CPU"],
        "CL_DEVICE_GLOBAL_MEM_SIZE": 1000000,
    });
    for (options, memory, said) in [
        (
            &[][..],
            "67108864 ",
            "Finch 2, device 2 of 2 in device.json (--as-device-number",
        ),
        (
            &["--as-device-number", "1"],
            "1000000 ",
            "Wren, device 1 of 2",
        ),
        (
            &["--memory-limit", "128M"],
            "134217728 ",
            "with 134217728 bytes",
        ),
    ] {
        let run = run_with(
            &[cpu.clone(), small_gpu()],
            &[AS_DEVICE, options].concat(),
            "SAY(limit(CL_DEVICE_GLOBAL_MEM_SIZE));",
        );
        run.assert_clean();
        assert_eq!(run.stdout, memory);
        assert!(run.stderr.contains(said), "{}", run.stderr);
    }
}

#[test]
fn each_tools_dump_of_one_device_gives_the_same_limits() {
    let bench = Bench::new();
    let statements = "SAY(limit(CL_DEVICE_LOCAL_MEM_SIZE)); buffer(1610563585); SAY(status);";
    let program = bench.program("#include \"rehearsal.h\"", statements);
    for name in [
        "profile-1.json",
        "clinfo.txt",
        "clinfo-raw.txt",
        "amd-clinfo.txt",
        "capsbasic.txt",
    ] {
        let dump = format!("{DUMPS}/{name}");
        let run = bench.finish(
            bench
                .clwhy()
                .args(["--as-device", &dump, "--"])
                .arg(&program),
        );
        let errors = run.refused("49152 -61", &["allocation-too-large"]);
        assert_says(errors[0], &["1610563584", "Heron 9"]);
    }
}

#[test]
fn what_cannot_be_rehearsed_is_refused_before_the_program_starts() {
    let bench = Bench::new();
    write_profile(&bench, &[json!({ "CL_DEVICE_NAME": "Shadow" })]);
    bench.write("empty.json", r#"{"version": 1, "devices": []}"#);
    for (options, said) in [
        ("--as-device missing.txt", "cannot read missing.txt"),
        ("--as-device empty.json", "no device to rehearse"),
        ("--as-device device.json", "it has no limit"),
        (
            "--as-device device.json --as-device-number 2",
            "there is no device 2",
        ),
        ("--as-device-number 1", "--as-device <FILE>"),
        ("--memory-limit lots", "such as 512M"),
        ("--memory-limit 0", "at least one byte"),
    ] {
        let mut clwhy = bench.clwhy();
        let output = clwhy
            .args(options.split(' '))
            .args(["--", "echo", "started"])
            .output()
            .unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.contains(said), "{options}: {stderr}");
        assert_eq!(
            (output.status.code(), &output.stdout[..]),
            (Some(125), &b""[..])
        );
    }
}
