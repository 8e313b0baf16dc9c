//! `--lift-limit`.

use crate::harness::*;
use std::process::Command;

/// Sizes its one buffer by the limit, and prints the percentage of the device that it has filled.
const TRUSTING: &str = r#"size_t size = limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE), count = size / 4;
cl_mem all = new_buffer(0, size, NULL);
launch(prepare(build("kernel void k(global int *a, int n) { size_t i = get_global_id(0); a[i] = i + n; }"), "k", all, 1), count, 64);
TIMES(9) must(element(all, (count - 1) / 8 * i) != (count - 1) / 8 * i + 1, "the comparison");
printf("%zu", 100 * size / limit(CL_DEVICE_GLOBAL_MEM_SIZE));"#;

const SMALL_INTEL: [(&str, &str); 1] = [("CL_CONFIG_CPU_FORCE_GLOBAL_MEM_SIZE", "1GB")];
const NVIDIA: &str = "NVIDIA CUDA";
const INTEL_GPU: &str = "Intel(R) OpenCL Graphics";

fn percentage(run: &Run) -> u32 {
    run.stdout
        .parse()
        .unwrap_or_else(|_| panic!("{}", run.stderr))
}

fn on_card(bench: &Bench, platform: &str, options: &str) -> Command {
    let mut command = bench.main(options);
    let layer = bench.library(program_file("quarter.c"), "");
    command
        .env("OPENCL_LAYERS", layer)
        .env("PLATFORM", platform);
    command
}

#[test]
fn a_program_that_trusts_the_limit_fills_intels_device() {
    let bench = Bench::of(TRUSTING).on(Driver::Intel);
    assert!(percentage(&bench.main("").envs(SMALL_INTEL).run()) <= 50);
    let run = bench.main("--lift-limit").envs(SMALL_INTEL).run();
    run.assert_clean();
    assert!(percentage(&run) > 90);
    run.stderr.has("now allows");
}

#[test]
fn the_flag_is_offered_only_where_it_would_help() {
    let asking = |tenths| {
        Bench::of(&format!(
            "BUFFER(limit(CL_DEVICE_GLOBAL_MEM_SIZE) / 10 * {tenths}); return status != 0;"
        ))
    };
    let offers = |bench: &Bench, options| {
        let run = bench.main(options).envs(SMALL_INTEL).run();
        run.only("allocation-too-large")
            .help
            .as_ref()
            .unwrap()
            .contains("--lift-limit")
    };
    let fitting = asking(8).on(Driver::Intel);
    assert!(offers(&fitting, ""));
    fitting
        .main("--lift-limit")
        .envs(SMALL_INTEL)
        .run()
        .assert_clean();
    assert!(!offers(&asking(11).on(Driver::Intel), ""));
    assert!(!offers(&asking(11).on(Driver::Intel), "--lift-limit"));
    assert!(!offers(&fitting.on(Driver::Usual), ""));
}

#[test]
fn a_driver_without_a_way_keeps_its_limit_and_the_run_says_so() {
    let bench = Bench::of("SAY(limit(CL_DEVICE_MAX_MEM_ALLOC_SIZE));");
    let run = bench.main("--lift-limit").run();
    run.only("limit-not-lifted")
        .says(&["PoCL", run.stdout.trim()]);
    assert_eq!(
        (run.status, run.stdout),
        (0, bench.command("./main").succeed())
    );
}

#[test]
fn a_limit_that_is_the_whole_device_needs_no_lifting() {
    let run = Bench::of("").on(Driver::Pocl7).main("--lift-limit").run();
    run.assert_clean();
    run.stderr.has("already allows");
}

#[test]
fn a_card_that_takes_more_as_it_is_offers_what_is_free() {
    let bench = Bench::of(TRUSTING);
    let run = on_card(&bench, NVIDIA, "--lift-limit").run();
    run.assert_clean();
    assert!(percentage(&run) > 90);
    let shared = on_card(&bench, NVIDIA, "--lift-limit")
        .env("TAKEN", "1")
        .run();
    assert!((45..50).contains(&percentage(&shared)));
}

#[test]
fn a_card_that_accepts_more_and_computes_wrongly_is_not_lifted() {
    let run = on_card(&Bench::of(TRUSTING), NVIDIA, "--lift-limit")
        .env("WRAPS", "1")
        .run();
    run.only("limit-not-lifted")
        .says(&["the data came back wrong"]);
    assert_eq!(percentage(&run), 25);
}

#[test]
fn intels_gpus_get_their_flag_and_their_option_and_no_binary_that_lacks_it() {
    let bench = Bench::of(TRUSTING);
    let run = on_card(&bench, INTEL_GPU, "--lift-limit").run();
    run.assert_clean();
    assert!(percentage(&run) > 90);
    bench.program("", "size_t size; unsigned char *saved = binary_of(build(FILL), &size); from_binary(saved, size); SAY(status);");
    let run = on_card(&bench, INTEL_GPU, "--lift-limit").run();
    run.only("limit-not-lifted").says(&["greater-than-4GB"]);
    assert_eq!(run.stdout, "-42 ");
}

#[test]
fn a_device_that_had_no_trial_is_not_taken_for_lifted() {
    let bench = Bench::of("").on(Driver::Intel);
    let mut command = bench.clwhy();
    command.envs(SMALL_INTEL).words(&format!(
        "--lift-limit -- env OCL_ICD_VENDORS={POCL} ./main"
    ));
    command
        .run()
        .only("limit-not-lifted")
        .says(&["did not find this device"]);
}

#[test]
fn a_long_fill_is_made_of_copies_that_keep_its_order_and_its_event() {
    let bench = Bench::of(
        r#"size_t far = 2100 * MIB; cl_mem all = new_buffer(0, far + 4096, NULL); cl_event first, done; cl_command_queue loose = loose_queue();
        clEnqueueFillBuffer(loose, all, &(int){0x01010101}, 4, far, 4096, 0, NULL, &first);
        must(clEnqueueFillBuffer(loose, all, "\7", 1, far + 1, 1001, 1, &first, &done), "the fill");
        clWaitForEvents(1, &done); get(all, far, 4096); TIMES(4096) must(host[i] != (i && i <= 1001 ? 7 : 1), "the comparison");
        clGetEventInfo(done, CL_EVENT_COMMAND_TYPE, 4, &status, NULL); SAY(status == CL_COMMAND_FILL_BUFFER);"#,
    );
    let bench = bench.on(Driver::Intel);
    let run = bench
        .main("--lift-limit")
        .env(SMALL_INTEL[0].0, "3GB")
        .run();
    run.assert_clean();
    assert_eq!(run.stdout, "1 ");
}

#[test]
fn without_the_flag_a_long_fill_on_nvidia_gets_a_warning() {
    let bench = Bench::of(
        r#"clEnqueueFillBuffer(queue, new_buffer(0, 2049 * MIB, NULL), "xx", WRONG ? 1 : 2, 2048 * MIB, 2, NO_EVENTS);"#,
    );
    let card = [("OPENCL_LAYERS", bench.library(program_file("card.c"), ""))];
    let warns = |command: &mut Command| !command.run().all("long-fill").is_empty();
    assert!(warns(bench.main("").envs(card.clone()).env("WRONG", "1")));
    assert!(!warns(bench.main("").envs(card)));
    assert!(!warns(bench.main("").env("WRONG", "1")));
}
