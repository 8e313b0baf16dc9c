use super::*;

#[test]
fn of_several_devices_the_first_gpu_is_taken_unless_another_is_named() {
    let cpu = json!({
        "CL_DEVICE_NAME": "Wren",
        "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_CPU"],
        "CL_DEVICE_GLOBAL_MEM_SIZE": 1000000,
    });
    for (options, memory, said) in [
        (
            "",
            "67108864 ",
            "Finch 2, device 2 of 2 in device.json (--as-device-number",
        ),
        ("--as-device-number 1", "1000000 ", "Wren, device 1 of 2"),
        ("--memory-limit 128M", "134217728 ", "with 134217728 bytes"),
    ] {
        let run = run_with(
            &[cpu.clone(), small_gpu()],
            &format!("{AS_DEVICE} {options}"),
            "SAY(limit(CL_DEVICE_GLOBAL_MEM_SIZE));",
        );
        run.assert_clean();
        assert_eq!(run.stdout, memory);
        run.stderr.has(said);
    }
}

#[test]
fn each_tools_dump_of_one_device_gives_the_same_limits() {
    let bench = Bench::of("SAY(limit(CL_DEVICE_LOCAL_MEM_SIZE)); BUFFER(1610563585); SAY(status);");
    for name in [
        "profile-1.json",
        "clinfo.txt",
        "clinfo-raw.txt",
        "amd-clinfo.txt",
        "capsbasic.txt",
    ] {
        let dump = fixture("devices").join(name);
        let mut clwhy = bench.clwhy();
        let run = clwhy.arg("--as-device").arg(dump).arg("./main").run();
        let errors = run.refused("49152 -61", &["allocation-too-large"]);
        errors[0].says(&["1610563584", "Heron 9"]);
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
        clwhy
            .words(options)
            .words("-- echo started")
            .refusal()
            .has(said);
    }
}
