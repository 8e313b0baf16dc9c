//! The peak of memory, and the causes of calls that run out.

use crate::harness::*;
use clwhy_report::{Cause, Finding};
use std::os::unix::fs::PermissionsExt;

const MIB: u64 = 1 << 20;

const DEFINITIONS: &str = r#"
#define NAMED(name) build_kernel("kernel void " name "(global int *it) { *it = 1; }", name)
#define LAUNCH(kernel, buffer) (ARG(kernel, 0, buffer), ENQUEUE(kernel, 1))
#define CARD_FAILS(status) setenv("CARD_FAILS", #status, 1)
#define CARD_WORKS() unsetenv("CARD_FAILS")
/* As `ulimit -v` would, but whatever the driver has taken so far. */
static void leave_address_space(size_t bytes) {
    size_t pages = 0;
    FILE *statm = fopen("/proc/self/statm", "r");
    must(fscanf(statm, "%zu", &pages) != 1, "reading statm");
    fclose(statm);
    rlim_t most = pages * getpagesize() + bytes;
    setrlimit(RLIMIT_AS, &(struct rlimit){most, most});
}"#;

fn on_pocl(statements: &str) -> Run {
    let bench = Bench::with(DEFINITIONS, statements);
    bench.main("").env("POCL_MEMORY_LIMIT", "1").run()
}

/// On `card.c`, where `nvidia-smi` answers with the MiB that are used and then the processes.
fn on_card(statements: &str, smi: Option<(u64, &str)>) -> Run {
    let bench = Bench::with(DEFINITIONS, statements);
    let layer = bench.library(program_file("card.c"), "");
    let script = smi.map_or("exit 9".into(), |(used, processes)| {
        let card = format!("00000000:3B:00.0, {used}, {}, Card", 64 - used);
        format!("case $1 in --query-gpu=*) echo '{card}';; *) echo \"{processes}\";; esac")
    });
    let smi = bench.write("nvidia-smi", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(smi, PermissionsExt::from_mode(0o755)).unwrap();
    let (folder, path) = (bench.path(""), std::env::var("PATH").unwrap());
    let mut clwhy = bench.main("");
    clwhy.env("PATH", format!("{}:{path}", folder.display()));
    clwhy.env("OPENCL_LAYERS", layer).run()
}

/// The one error, which has this rule and cause.
#[track_caller]
fn error<'a>(run: &'a Run, rule: &str, cause: Cause) -> &'a Finding {
    let [finding] = run.failures()[..] else {
        panic!("{}", run.stderr)
    };
    assert_eq!(finding.rule, rule, "{}", run.stderr);
    assert_eq!(finding.cause, cause, "{}", run.stderr);

    finding
}

fn related_lines(finding: &Finding) -> Vec<u32> {
    let related = finding.related.iter();
    related.map(|it| it.stack[0].line.unwrap()).collect()
}

#[test]
fn the_peak_counts_what_was_in_use_at_once_and_each_byte_once() {
    let run = on_pocl("cl_mem whole = BUFFER(8 * MIB), unused = BUFFER(100 * MIB);
        cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 8}, NULL);
        WRITE(part); clReleaseMemObject(whole);
        TIMES(5) { cl_mem brief = BUFFER(2 * MIB); WRITE(brief); clReleaseMemObject(brief); }
        cl_mem image = clCreateImage2D(context, 0, &(cl_image_format){CL_RGBA, CL_UNORM_INT8}, 512, 512, 0, NULL, NULL);
        clEnqueueMigrateMemObjects(queue, 1, &image, 0, 0, NULL, NULL); clFinish(queue);
        clSVMFree(context, clSVMAlloc(context, CL_MEM_READ_WRITE, 3 * MIB, 0));
        clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 5 * MIB, NULL, NULL);
        _exit(0);");
    let memory = &run.report.memory;
    let device = &memory.devices[0];
    assert_eq!(
        [
            device.size,
            device.peak,
            device.peak_created,
            memory.host_peak
        ],
        [1024, 12, 112, 5].map(|it| it * MIB)
    );
    let summary = "no errors; peak memory 12.0 MiB of 1.0 GiB (112.0 MiB with unused buffers);";
    assert_eq!(run.stderr.has(summary).lines().count(), 1);
}

#[test]
fn more_than_a_cpu_device_states_is_only_a_note() {
    let run = on_pocl("TIMES(5) WRITE(BUFFER(250 * MIB));");
    run.assert_clean();
    let note = &run.report.findings[0];
    assert_eq!(note.rule, "overcommitted");
    note.message.has("1310720000");
}

#[test]
fn a_limit_on_address_space_is_named_with_what_it_leaves() {
    for creation in [
        "clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, 200 * MIB, NULL, NULL);",
        "clSVMAlloc(context, CL_MEM_READ_WRITE, 200 * MIB, 0);",
    ] {
        let run = on_pocl(&format!(
            "WRITE(BUFFER(7 * MIB));\nleave_address_space(150 * MIB);\n{creation}"
        ));
        let finding = error(&run, "host-memory-full", Cause::Environment);
        finding.says(&["ulimit -v", "209715200", "7340032"]);
        assert_eq!(related_lines(finding), [2]);
    }
}

#[test]
fn a_limit_that_strikes_at_a_first_use_is_named_even_if_the_driver_aborts() {
    let first_use = |mib| {
        on_pocl(&format!(
            "WRITE(BUFFER(4)); leave_address_space(150 * MIB);\ncl_mem late = BUFFER({mib} * MIB);\nWRITE(late);"
        ))
    };
    let run = first_use(200);
    let finding = error(&run, "host-memory-full", Cause::Environment);
    finding.says(&["ulimit -v", "209715200"]);
    assert_eq!(related_lines(finding), [3, 2]);
    first_use(20).assert_clean();
}

#[test]
fn later_uses_of_a_buffer_that_found_no_room_follow_the_first() {
    let bench = Bench::of(
        "WRITE(BUFFER(40 * MIB)); cl_mem late = BUFFER(40 * MIB);
        WRITE(late);
        clEnqueueReadBuffer(queue, late, CL_TRUE, 0, 4, host, 0, NULL, NULL);",
    );
    let run = bench.main("--memory-limit 64M").run();
    let finding = error(&run, "device-memory-full", Cause::Exhausted);
    finding.says(&["41943040", "67108864"]);
    assert_eq!(finding.line(), 3);
    assert_eq!(finding.followers.len(), 1);
}

#[test]
fn an_svm_block_above_the_largest_allocation_is_explained() {
    let run = on_pocl("clSVMAlloc(context, CL_MEM_READ_WRITE, 2048 * MIB, 0);");
    error(&run, "allocation-too-large", Cause::Exhausted).says(&["2147483648"]);
}

#[test]
fn a_full_card_is_foreseen_and_then_explained_by_its_holders() {
    let run = on_card(
        "TIMES(3) WRITE(BUFFER(16 * MIB));
        WRITE(BUFFER(10 * MIB));
        cl_mem last = BUFFER(8 * MIB); cl_mem more = BUFFER(8 * MIB);
        CARD_FAILS(-6); TIMES(100) WRITE(last); CARD_WORKS();",
        None,
    );
    let finding = error(&run, "device-memory-full", Cause::Exhausted);
    finding.says(&[
        "8388608",
        "60817408",
        "67108864",
        "3 buffers of 16777216 bytes",
        "says host memory",
    ]);
    assert_eq!(related_lines(finding), vec![4, 2, 3]);
    assert_eq!(finding.count, 100);
    let warning = run.alarms()[0];
    assert_eq!(warning.rule, "overcommitted");
    assert_eq!(warning.line(), 4);
}

#[test]
fn a_buffer_that_replaces_an_old_one_on_a_full_card_raises_no_alarm() {
    let statements = "TIMES(3) WRITE(BUFFER(16 * MIB)); cl_mem old = BUFFER(10 * MIB); WRITE(old);
        TIMES(3) { cl_mem next = BUFFER(10 * MIB); clReleaseMemObject(old); WRITE(next); old = next; }";
    on_card(statements, None).assert_clean();
}

#[test]
fn buffers_that_take_turns_on_a_card_raise_no_alarm() {
    let statements = "cl_mem all[8]; TIMES(8) all[i] = BUFFER(16 * MIB);
        TIMES(8) { WRITE(all[i]); clReleaseMemObject(all[i]); }";
    on_card(statements, None).assert_clean();
}

#[test]
fn a_leak_that_fills_the_card_is_a_bug() {
    let run = on_card(
        r#"cl_kernel kernel = NAMED("advance");
        TIMES(17) { cl_mem frame = BUFFER(4 * MIB); if (i == 16) CARD_FAILS(-4); if (LAUNCH(kernel, frame)) exit(1); clFinish(queue); }"#,
        None,
    );
    error(&run, "device-memory-full", Cause::Bug).says(&["likely a leak: 16 buffers"]);
}

#[test]
fn a_buffer_larger_than_the_card_fails_at_its_first_use_and_points_to_its_creation() {
    let run = on_card(
        "cl_mem huge = BUFFER(100 * MIB);\nCARD_FAILS(-4); WRITE(huge); CARD_WORKS();",
        None,
    );
    let finding = error(&run, "allocation-too-large", Cause::Exhausted);
    finding.says(&["104857600", "67108864"]);
    assert_eq!(related_lines(finding), [2]);
}

const ONE_FAILED_WRITE: &str =
    "cl_mem buffer = BUFFER(MIB);\nCARD_FAILS(-4); WRITE(buffer); CARD_WORKS();";

#[test]
fn a_process_that_holds_the_card_is_named() {
    let run = on_card(
        ONE_FAILED_WRITE,
        Some((64, "00000000:3B:00.0, 1, 60, trainer")),
    );
    error(&run, "device-memory-taken", Cause::Environment)
        .says(&["process 1 (trainer) holds 62914560"]);
}

#[test]
fn with_room_everywhere_the_cause_is_unknown_and_the_figures_are_given() {
    let run = on_card(
        ONE_FAILED_WRITE,
        Some((10, "00000000:3B:00.0, 1, 9, desktop")),
    );
    let finding = error(&run, "unexplained-error", Cause::Unknown);
    finding.says(&["1048576", "has 56623104 bytes"]);
    assert_eq!(related_lines(finding), [2]);
}

#[test]
fn a_fault_names_each_launch_since_the_last_good_wait_and_later_failures_follow_it() {
    let run = on_card(
        r#"cl_kernel good = NAMED("good"), early = NAMED("early"), often = NAMED("often"); cl_mem buffer = BUFFER(4);
        LAUNCH(good, buffer); clFinish(queue);
        LAUNCH(early, buffer);
        TIMES(50) LAUNCH(often, buffer);
        CARD_FAILS(-5); LAUNCH(often, buffer); CARD_FAILS(-36);"#,
        None,
    );
    let finding = error(&run, "kernel-fault", Cause::Bug);
    finding.says(&["`early` or `often`"]);
    assert_eq!(related_lines(finding), vec![4, 5]);
    assert_eq!(finding.followers.len(), 1);
}

#[test]
fn a_wait_that_fails_after_seconds_is_put_down_to_a_watchdog_only_where_there_is_one() {
    for (has_watchdog, rule, cause) in [
        (1, "watchdog", Cause::Environment),
        (0, "kernel-fault", Cause::Bug),
    ] {
        let run = on_card(
            &format!(
                r#"cl_kernel slow = NAMED("slow"); cl_mem buffer = BUFFER(4); LAUNCH(slow, buffer);
            setenv("CARD_HAS_WATCHDOG", "{has_watchdog}", 1); setenv("CARD_BUSY_MS", "2000", 1); CARD_FAILS(-36);"#
            ),
            None,
        );
        error(&run, rule, cause).says(&["`slow`", " s"]);
    }
}
