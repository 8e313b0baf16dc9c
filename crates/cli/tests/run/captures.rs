//! `--capture`, `clwhy replay` and `--compare-with`.

use crate::harness::*;
use std::fs;
use std::process::Command;

const STEPS: &str = r#"cl_mem values = zeros(256);
cl_kernel rise = prepare(build("kernel void rise(global float *values, int n) {\n int i = get_global_id(0);\n values[i] += sqrt(2.0f * n + i);\n}"), "rise", values, 0);
TIMES(4) { ARG(rise, 1, 1 - i); enqueue(rise, 64, 16); }"#;

fn replay(bench: &Bench, words: &str) -> Run {
    let mut command = bench.tool("replay --json");
    bench.finish(command.arg(bench.path("report.json")).words(words))
}

fn folders(bench: &Bench) -> Vec<String> {
    let entries = fs::read_dir(bench.path("saved")).unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

fn main_c(bench: &Bench, folder: &str) -> Command {
    bench.shell(&format!(
        "cd {folder} && cc -Wall -Werror -Wno-unused-function main.c -lOpenCL && ./a.out"
    ))
}

#[test]
fn a_launch_with_every_kind_of_argument_replays_to_the_same_bytes_away_from_its_files() {
    let bench = Bench::new();
    bench.compile(program_file("all_arguments.c"), "main", "-lOpenCL");
    bench
        .main("--capture saved")
        .run()
        .stderr
        .has("captured 1 launch to saved/every-1")
        .lacks("incomplete");
    bench
        .shell("rm -r cl elsewhere && mv saved/every-1 'moved here'")
        .succeed();
    let run = bench.finish(bench.tool("replay --json report.json").arg("moved here"));
    run.stderr.has("byte for byte");
    assert_eq!(run.status, 0, "{}", run.stderr);
    main_c(&bench, "'moved here'")
        .succeed()
        .has("the results are as captured");
    let description = bench.json("moved here/capture.json");
    let names = description["memory"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap());
    assert_eq!(
        Vec::from_iter(names),
        [
            "whole", "far", "picture", "copy", "inner", "list", "block-6"
        ]
    );
    assert_eq!(description["memory"][0]["element"], "float");
    description
        .to_string()
        .lacks(bench.path("").to_str().unwrap());
}

#[test]
fn padding_is_not_compared_and_members_are() {
    let bench = Bench::of(
        r#"launch(prepare(build("typedef struct { union { char tag, other; }; float3 at[2]; short count; } Body;\n"
            "kernel void k(global Body *const a, int n) { a->count = n; a->at[1].z = n; }\n"), "k", zeros(64), 7), 1, 1);
        launch(prepare(build("kernel void three(global int3 *a, int n) { a->x = n; }"), "three", zeros(16), 7), 1, 1);"#,
    );
    bench.main("--capture saved").run().assert_clean();
    bench
        .shell("cat saved/three-1/main.c")
        .succeed()
        .has(r#""xxxxxxxxxxxx....""#);
    for (byte, status) in [(44, 0), (50, 0), (49, 1)] {
        let source = format!(
            "kernel void k(global char *a, int n) {{ a[48] = n; ((global float *)a)[10] = n; a[{byte}] = 1; }}"
        );
        bench.write("saved/k-1/kernel.cl", source);
        assert_eq!(replay(&bench, "saved/k-1").status, status, "{byte}");
        assert_eq!(
            main_c(&bench, "saved/k-1").outcome().status,
            status,
            "{byte}"
        );
    }
}

#[test]
fn a_program_without_source_is_captured_as_its_binary() {
    let bench = Bench::of(r#"launch(prepare(cached(FILL, ""), "fill", zeros(64), 7), 16, 4);"#);
    bench.command("./main").succeed();
    bench
        .main("--capture out")
        .env("XDG_CACHE_HOME", bench.path("cache"))
        .run()
        .assert_clean();
    assert_eq!(
        bench.json("out/fill-1/capture.json")["program"]["form"],
        "binary"
    );
    replay(&bench, "out/fill-1").stderr.has("byte for byte");
    main_c(&bench, "out/fill-1").succeed();
}

#[test]
fn a_replay_takes_checks_and_an_edited_source_and_says_where_the_outputs_differ() {
    let bench = Bench::of(STEPS);
    bench
        .main("--capture saved --launches 2-3")
        .run()
        .assert_clean();
    assert_eq!(folders(&bench), ["rise-2", "rise-3"]);
    let run = replay(&bench, "saved/rise-3 --check-values --watch 1");
    run.only("first-nan")
        .says(&["launch 3 of `rise`", "saved/rise-3/kernel.cl"]);
    run.stderr
        .has_all(&["values[i] = NaN, in values[1]", "byte for byte"])
        .lacks("replay-host");
    assert_eq!(run.status, 1);

    bench.write(
        "saved/rise-2/kernel.cl",
        bench
            .read("saved/rise-2/kernel.cl")
            .replace("+ i)", "+ min(i, 60))"),
    );
    let run = replay(&bench, "saved/rise-2");
    run.only("results-differ")
        .says(&["values[61] is 15.747", "3 of 64 numbers differ"]);
    assert_eq!(
        (run.status, main_c(&bench, "saved/rise-2").outcome().status),
        (1, 1)
    );
    assert_eq!(replay(&bench, "saved/rise-2 --tolerance 0.1").status, 0);

    bench.write(
        "saved/rise-2/kernel.cl",
        "kernel void rise(global float *values, int n) { oops; }",
    );
    assert_eq!(
        replay(&bench, "saved/rise-2")
            .only("build-failed")
            .kernel
            .as_ref()
            .unwrap()
            .line,
        Some(1)
    );
}

#[test]
fn only_the_launch_of_a_finding_or_of_a_crash_is_kept_when_asked() {
    let bench = Bench::of(STEPS);
    bench
        .main("--capture saved --only-faulty --check-values")
        .run()
        .only("first-nan");
    assert_eq!(folders(&bench), ["rise-3"]);

    let bench = Bench::of(
        r#"cl_kernel k = prepare(build("kernel void far(global int *a, int n) { a[(long)n << 40] = 1; }"), "far", zeros(4), 0);
        launch(k, 1, 1); ARG(k, 1, 9); launch(k, 1, 1);"#,
    );
    bench
        .main("--capture saved --only-faulty")
        .run()
        .first("crash");
    assert_eq!(folders(&bench), ["far-2"]);
    replay(&bench, "saved/far-2 --check-kernels")
        .stderr
        .has_all(&["out-of-bounds", "no outputs to compare"]);
    assert_eq!(replay(&bench, "saved/far-2").status, 1);
}

#[test]
fn an_existing_folder_stays_as_it_is_and_a_run_that_captures_nothing_says_so() {
    let bench = Bench::of(STEPS);
    bench.write("saved/rise-1/notes.txt", "mine");
    bench
        .main("--capture saved --launches 1")
        .run()
        .stderr
        .has("saved/rise-1.2");
    assert_eq!(fs::read_dir(bench.path("saved/rise-1")).unwrap().count(), 1);
    bench
        .main("--capture saved --kernel other")
        .run()
        .only("incomplete-check")
        .says(&["--capture had no launch"]);
}

#[test]
fn a_cut_or_damaged_capture_is_refused_with_the_reason() {
    let bench = Bench::of(STEPS);
    bench.main("--capture saved --launches 1").run();
    for (damage, reason) in [
        (
            "truncate -s -4 values.before.npy",
            "cut off: it has 252 of its 256 bytes",
        ),
        (
            "truncate -s 5 values.after.npy",
            "does not begin as a .npy file",
        ),
        (
            "echo x | dd of=values.after.npy bs=1 seek=200 conv=notrunc",
            "damaged or has been edited",
        ),
        ("truncate -s 200 capture.json", "capture.json is cut off"),
        ("rm kernel.cl", "cannot read \"kernel.cl\""),
        ("rm capture.json", "has no capture.json"),
        (
            "sed -i 's/\"version\": 1/\"version\": 2/' capture.json",
            "update clwhy",
        ),
        (
            "sed -i 's/\"memory\": 0/\"memory\": 5/' capture.json",
            "lies outside its memory",
        ),
        (
            "sed -i 's|\"kernel.cl\"|\"../x.cl\"|' capture.json",
            "outside the capture",
        ),
    ] {
        let script = format!(
            "rm -rf copy; cp -r saved/rise-1 copy; (cd copy; {damage}) && \"$0\" replay copy"
        );
        let outcome = bench.shell(&script).outcome();
        outcome.stderr.has(reason);
        assert_eq!(outcome.status, 125);
    }
}

#[test]
fn a_capture_of_version_1_still_replays() {
    let bench = Bench::new();
    let run = bench.finish(
        bench
            .tool("replay --json report.json")
            .arg(fixture("capture-1")),
    );
    run.assert_clean();
    run.stderr.has("its outputs are the captured ones");
}

/// PoCL is the first device and Rusticl the second.
fn on_two_drivers(bench: &Bench, options: &str) -> Run {
    bench.write("vendors/pocl.icd", fs::read(POCL).unwrap());
    bench.write("vendors/rusticl.icd", fs::read(RUSTICL[0].1).unwrap());
    let mut command = bench.main(&format!("--compare-with llvmpipe {options}"));
    command
        .envs(RUSTICL)
        .env("OCL_ICD_VENDORS", bench.path("vendors"))
        .env("OCL_ICD_PLATFORM_SORT", "none")
        .run()
}

const ON_POCL: &str = r#"cl_platform_id all[2]; clGetPlatformIDs(2, all, NULL);
TIMES(2) { clGetPlatformInfo(all[i], CL_PLATFORM_NAME, 99, host, NULL); if (host[0] == 'P') clGetDeviceIDs(all[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL); }
memset(host, 0, 99); context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL); queue = clCreateCommandQueue(context, device, 0, NULL);
#define DRIVER "\n#ifdef POCL_DEVICE_ADDRESS_BITS\n#define DRIVER 1\n#else\n#define DRIVER 2\n#endif\n"
"#;

#[test]
fn a_comparison_passes_rounding_unless_it_is_told_not_to() {
    let bench = Bench::of(&format!(
        r#"{ON_POCL} cl_kernel k = prepare(build("kernel void k(global float *a, int n) {{ int i = get_global_id(0); a[i] += sin(i * 0.37f) * exp(i / 99.0f) + pow(i + 0.5f, 0.3f); }}"), "k", zeros(4096), 0);
        TIMES(3) enqueue(k, 1024, 16);"#
    ));
    let run = on_two_drivers(&bench, "");
    run.assert_clean();
    run.stderr.has("3 agreed");
    on_two_drivers(&bench, "--tolerance 0")
        .only("results-differ")
        .says(&["launch 1 of `k`", "find no fault"]);
}

#[test]
fn structs_are_compared_by_their_members_and_a_spectrum_by_its_peak() {
    let bench = Bench::of(&format!(
        r#"{ON_POCL} float wave[256]; TIMES(256) wave[i] = i % 8 < 4 ? 1 : -1;
        cl_mem in = zeros(1024); clEnqueueWriteBuffer(queue, in, CL_TRUE, 0, 1024, wave, NO_EVENTS);
        cl_kernel spectrum = clCreateKernel(build("kernel void spectrum(global float *out, global float *in) {{ int k = get_global_id(0); float sum = 0;"
            "for (int t = 0; t < 256; t++) sum += in[t] * sin(6.2831853f * (k * t % 256) / 256); out[k] = sum; }}"), "spectrum", NULL);
        cl_mem out = zeros(1024); ARG(spectrum, 0, out); ARG(spectrum, 1, in); enqueue(spectrum, 256, 16);
        launch(prepare(build(DRIVER
            "typedef struct {{ struct {{ int id; float weight; }} part[2]; float3 at; }} Body;"
            "kernel void k(global Body *a, int n) {{ int i = get_global_id(0); a[i].at = sin(i + 0.5f); a[i].part[1].weight = 1;"
            "a[i].part[1].id = i == 3 ? 5 * DRIVER : n; }}\n"), "k", zeros(512), 7), 16, 16);"#
    ));
    on_two_drivers(&bench, "")
        .only("results-differ")
        .says(&["a[3].part[1].id is 5 here and 10 there", "1 of 112 numbers"]);
}

#[test]
fn the_first_launch_that_differs_is_reported_with_its_cause() {
    let bench = Bench::of(&format!(
        r#"{ON_POCL} cl_kernel k = prepare(build(DRIVER "kernel void k(global uint *a, int n) {{\n int i = get_global_id(0);\n a[i] = n * (i - 1.0f); if (n) a[i] ^= DRIVER << 29; }}"), "k", zeros(64), 0);
        TIMES(4) {{ ARG(k, 1, i < 2 ? 0 : 2000000000); enqueue(k, 16, 16); }}"#
    ));
    let run = on_two_drivers(&bench, "--capture saved --only-faulty");
    assert_eq!(
        run.rules(),
        ["results-differ", "conversion-range"],
        "{}",
        run.stderr
    );
    run.first("results-differ").says(&[
        "launch 3 of `k`",
        "a[",
        "of 16 numbers differ",
        "conversion-range in line 9",
    ]);
    assert_eq!(
        run.first("conversion-range").stack,
        run.first("results-differ").stack
    );
    assert_eq!(folders(&bench), ["k-3"]);
}

#[test]
fn a_launch_that_the_second_device_cannot_run_is_not_passed_over_in_silence() {
    let bench = Bench::of(&format!(
        r#"{ON_POCL} launch(prepare(build(FILL), "fill", zeros(16384), 7), 4096, 4096);"#
    ));
    on_two_drivers(&bench, "").only("incomplete-check").says(&[
        "1 launch of `fill` could not be compared",
        "CL_INVALID_WORK",
    ]);
    bench
        .tool("run --compare-with radeon -- ./main")
        .outcome()
        .stderr
        .has("there is no device \"radeon\": 1 is");
}

#[test]
fn the_same_device_finds_results_that_vary_from_run_to_run() {
    let bench = Bench::of(
        r#"launch(prepare(build("kernel void k(global ulong *a, int n) { *a = (ulong)a; }"), "k", zeros(8), 0), 1, 1);"#,
    );
    bench
        .main("--compare-with 1")
        .run()
        .only("results-differ")
        .says(&["when it runs again", "a[0] is"]);
    Bench::of(STEPS)
        .main("--compare-with 1")
        .run()
        .stderr
        .has("4 agreed");
}
