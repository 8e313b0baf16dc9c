//! `clwhy kernel`, on PoCL and for a device that is only described.

use crate::harness::*;
use crate::in_kernel::assert_as_commented;
use crate::kernel_memory::{GPU, USE, about_k};

use serde_json::{Value, json};
use std::process::Command;

const DESCRIBED: [&str; 2] = ["--as-device", "gpu.json"];

const SMOOTH: &str = "kernel void k(global int *v, local int *scratch, constant int *weights) {
    int history[COUNT];
    local int tile[1024];
    USE(history) USE(tile)
}";

/// `k.cl` has the source from line 2 on.
fn bench(source: &str) -> Bench {
    let bench = Bench::new();
    bench.write("k.cl", format!("{USE}\n{source}\n"));
    bench.write("gpu.json", GPU);
    bench
}

fn command(bench: &Bench, arguments: &str) -> Command {
    bench.shell(&format!(
        "ulimit -s 8192; exec \"$0\" kernel --json report.json {arguments} \"$@\""
    ))
}

fn first_kernel(bench: &Bench) -> Value {
    bench.json("report.json")["devices"][0]["kernels"][0].clone()
}

/// On PoCL, and for the described device.
fn on_both(bench: &Bench, arguments: &str) -> [(Run, Value); 2] {
    [&[][..], &DESCRIBED].map(|device| {
        let run = command(bench, arguments).args(device).run();
        (run, first_kernel(bench))
    })
}

#[test]
fn a_kernel_that_fits_has_its_figures_and_the_groups_that_fit() {
    let [(cpu, on_cpu), (gpu, on_gpu)] = on_both(&bench(SMOOTH), "k.cl -DCOUNT=1400");
    assert_eq!((cpu.status, gpu.status), (0, 0));
    assert_eq!(on_cpu["private"]["bytes"], 5600);
    assert_eq!(on_cpu["local"]["bytes"], 4096);
    assert_eq!(on_cpu["group"]["largest"], 1486);
    assert_eq!(on_cpu["group"]["bound_by"], "stack");
    assert_eq!(on_cpu["reserved"], Value::Null);
    assert_eq!(on_gpu["reserved"]["bytes"], 5600 * 4096);
    insta::assert_snapshot!(gpu.stdout);
}

#[test]
fn an_array_that_suits_the_cpu_is_an_error_for_the_gpu() {
    let [(cpu, _), (gpu, _)] = on_both(
        &bench(SMOOTH),
        "k.cl --options '-D COUNT=100000 -cl-mad-enable'",
    );
    assert_eq!((cpu.status, gpu.status), (0, 1));
    let said = about_k(gpu.only("private-memory"), Some(3));
    said.has_all(&["history", "400000", "1638400000"]);
    insta::assert_snapshot!(gpu.stdout);
}

#[test]
fn a_described_amd_gpu_takes_a_required_group_up_to_its_own_limit() {
    let amd = GPU.replace("4318", "4098").replace(
        r#"GROUP_SIZE": 1024"#,
        r#"GROUP_SIZE": 256, "CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD": 1024"#,
    );
    for (rows, rules) in [(32, &[][..]), (33, &["work-group-size"])] {
        let bench = bench(&format!(
            "__attribute__((reqd_work_group_size(32, {rows}, 1))) kernel void k() {{}}"
        ));
        bench.write("gpu.json", &amd);
        assert_eq!(command(&bench, "k.cl").args(DESCRIBED).run().rules(), rules);
    }
}

#[test]
fn each_other_limit_has_its_rule() {
    let bench = bench(
        "constant int table[20000] = {1, 2};
        __attribute__((reqd_work_group_size(128, 128, 1))) kernel void k(global int *v) {
            local int tile[4 << 20]; int deep[4 << 20]; USE(tile) USE(deep) v[3] = table[v[4]]; }",
    );
    let rules = on_both(&bench, "k.cl").map(|(run, _)| {
        let errors = run.failures().into_iter();
        Vec::from_iter(errors.map(|it| &*it.rule)).join(" ")
    });
    assert_eq!(rules[0], "local-memory work-group-size kernel-stack");
    assert_eq!(
        rules[1],
        "private-memory local-memory constant-memory work-group-size"
    );
}

#[test]
fn includes_are_found_beside_the_file_and_in_the_named_folders() {
    let bench = bench("");

    bench.write("more headers/use.h", USE);
    bench.write(
        "my kernels/walk.h",
        "\nvoid walk(global int *v) { T path[50]; USE(path) }",
    );
    bench.write(
        "my kernels/k.cl",
        "#include <use.h>\n#include \"walk.h\"\nkernel void k(global int *v) { walk(v); }",
    );
    let arguments = "'my kernels/k.cl' -I 'more headers' -D 'T=unsigned short'";
    for (run, kernel) in on_both(&bench, arguments) {
        assert_eq!(run.status, 0, "{}", run.stdout);
        let path = json!({"name": "path", "declared": "unsigned short path[50]", "bytes": 100, "function": "walk", "header": "walk.h", "line": 2});
        assert_eq!(kernel["private"]["variables"], json!([path]));
    }
}

#[test]
fn a_failed_build_is_shown_against_the_source() {
    for (run, _) in on_both(&bench(SMOOTH), "k.cl") {
        let finding = run.only("build-failed");
        let excerpt = &finding.excerpts[0];
        assert_eq!(run.status, 1);
        assert_eq!(excerpt.origin, "k.cl");
        assert_eq!(excerpt.line, 3);
        assert_eq!(&excerpt.text[excerpt.mark.start..excerpt.mark.end], "COUNT");
        finding.help().has("-D COUNT=");
    }
}

#[test]
fn a_described_device_without_doubles_cannot_build_them() {
    let bench = bench("kernel void k(global double *v) { v[0] *= v[1]; }");
    let [(cpu, _), (gpu, _)] = on_both(&bench, "k.cl");
    assert_eq!(cpu.status, 0);
    gpu.only("build-failed").help().has("no double precision");
}

#[test]
fn without_clang_the_drivers_totals_are_shown_with_what_to_install() {
    let bench = bench(SMOOTH);
    let run = command(&bench, "k.cl -DCOUNT=9")
        .env("CLWHY_CLANG", "/absent")
        .run();
    assert_eq!(run.status, 0);
    run.stdout.has("install clang");
    let kernel = first_kernel(&bench);
    assert_eq!(kernel["local"]["bytes"], 4096);
    assert_eq!(kernel["private"]["bytes"], Value::Null);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let (bench, text) = (bench(SMOOTH), format!("{USE} // größe\n{SMOOTH}"));
    let wide = format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let latin = text.chars().map(|c| c as u8).collect();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    let read = || {
        command(&bench, "k.cl -DCOUNT=99").args(DESCRIBED).run();
        first_kernel(&bench)
    };
    let clean = read();
    assert_eq!(clean["private"]["variables"][0]["line"], 3);
    for bytes in [wide, latin, windows] {
        bench.write("k.cl", bytes);
        assert_eq!(read(), clean);
    }
}

#[test]
fn what_cannot_be_judged_is_refused_with_the_cause() {
    let bench = bench("void helper() {}");
    bench.write("k.bin", "\x7fELF\0\0\x01");
    for (file, cause) in [
        ("k.cl", "defines no kernel"),
        ("k.bin", "a binary"),
        ("none.cl", "No such file"),
        ("/dev/zero", "the limit"),
    ] {
        command(&bench, file).refusal().has(cause);
    }
}

#[test]
fn faults_in_the_source_are_found_without_running_it_and_an_editor_gets_one_line_for_each() {
    let (bench, file) = (bench(""), program_file("read_faults.cl"));
    std::fs::copy(&file, bench.path("k.cl")).unwrap();
    for (run, _) in on_both(&bench, "k.cl") {
        assert_as_commented(&run, &file, |it| it.kernel.as_ref()?.line);
        assert_eq!(run.status, 1);
    }
    let lines = command(&bench, "k.cl --short").run().stdout;
    assert_eq!(lines.lines().count(), 11);
    lines.has("k.cl:6:37: error: `row[k]` has index 4 when k is 4, and `row` has 4 elements [constant-index]\n");
}
