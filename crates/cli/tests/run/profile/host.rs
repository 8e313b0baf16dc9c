//! Advice on what the host does.

use super::Program;
use crate::harness::*;

#[test]
fn a_source_that_is_built_again_is_told_with_its_count_unless_its_options_differ() {
    let program = Program::of(
        r#"char options[32];
        TIMES(WRONG ? 40 : 3) { sprintf(options, "-DROUND=%d", WRONG ? 0 : i);
            clReleaseProgram(built(from_source(FILL), options)); }"#,
    );
    let run = program.slow();
    let advice = run.first("repeated-build");
    advice.says(&["the same program again 39 times", "clBuildProgram"]);
    assert_eq!((advice.count, advice.line_in_main()), (39, Some(4)));
    program.assert_near_miss_lacks("repeated-build");
}

#[test]
fn a_source_whose_included_file_changes_is_another_program() {
    let program = Program::of(
        r##"TIMES(WRONG ? 30 : 4) { FILE *file = fopen("tune.h", "w"); fprintf(file, "#define TILE %d\n", WRONG ? 0 : i); fclose(file);
            clReleaseProgram(built(from_source("#include \"tune.h\"\n" FILL), "-I .")); }"##,
    );
    assert_eq!(program.slow().first("repeated-build").count, 29);
    program.assert_near_miss_lacks("repeated-build");
}

#[test]
fn so_is_one_whose_file_only_the_drivers_own_options_lead_to() {
    let program = Program::of(
        r##"if (system("mkdir -p aside")) return 1;
        TIMES(WRONG ? 30 : 4) { FILE *file = fopen("aside/tune.h", "w"); fprintf(file, "#define TILE %d\n", WRONG ? 0 : i); fclose(file);
            setenv("POCL_EXTRA_BUILD_FLAGS", "-I aside", 1);
            clReleaseProgram(built(from_source("#include \"tune.h\"\n" FILL), "")); }"##,
    );
    program.assert_near_miss_lacks("repeated-build");
}

#[test]
fn the_same_data_in_a_new_buffer_each_round_is_to_be_kept() {
    let program = Program::of(
        "size_t size = 32 * MIB; char *table = calloc(1, size); cl_mem old = NULL, out = ints(64); cl_program copy = build(COPY);
        TIMES(getenv(\"ONCE\") ? 1 : 30) { cl_mem in = new_buffer(CL_MEM_COPY_HOST_PTR, size, table); if (old) clReleaseMemObject(old);
            cl_kernel kernel = between(copy, old = in, out, 64); launch(kernel, 64, 64); clReleaseKernel(kernel); }",
    );
    program
        .slow()
        .first("unchanged-upload")
        .says(&["again 29 times", "keep it for all later launches"]);
}

#[test]
fn small_transfers_count_if_the_host_waits_for_each_by_either_means() {
    let program = Program::of(
        "cl_mem values = ints(1024);
        REPEAT { TIMES(64) { clEnqueueReadBuffer(queue, values, CL_FALSE, 16 * i, 16, host + 16 * i, NO_EVENTS); if (WRONG) clFinish(queue); }
            if (WRONG) TIMES(64) ++*(long *)host, put(values, 8 * i, 8); else usleep(20000), clFinish(queue); }",
    );
    let run = program.slow();
    run.stderr.has_all(&[
        "transfers of 16 bytes,",
        "transfers of 8 bytes,",
        "move them in one transfer",
    ]);
    assert_eq!(run.first("small-transfers").cause, clwhy_report::Cause::Bug);
    program.assert_near_miss_lacks("small-transfers");
}

#[test]
fn an_upload_is_unchanged_only_if_every_byte_is() {
    let program = Program::of(
        "size_t size = 32 * MIB; char *table = malloc(size); memset(table, 1, size);
        cl_mem in = BUFFER(size); cl_kernel kernel = between(build(COPY), in, ints(64), 64);
        TIMES(getenv(\"ONCE\") ? 1 : 60) { if (MENDED) table[size / 3 + 4097 * i]++;
            SEND(in, size, table); enqueue(kernel, 64, 64); }",
    );
    let run = program.slow();
    let advice = run.first("unchanged-upload");
    advice.says(&[
        "the same 33554432 bytes (32.0 MiB) again 59 times",
        "nothing on the device has changed them",
    ]);
    assert_eq!(advice.line(), 5);
    program.assert_near_miss_lacks("unchanged-upload");
}

#[test]
fn an_upload_that_restores_what_a_kernel_or_a_fill_has_changed_is_not_called_needless() {
    let program = Program::of(
        "size_t size = 32 * MIB; char *table = malloc(size); memset(table, 1, size);
        cl_mem out = BUFFER(size); cl_kernel kernel = between(build(COPY), ints(64), out, 64);
        TIMES(getenv(\"ONCE\") ? 1 : 40) { SEND(out, size, table); if (WRONG) enqueue(kernel, 64, 64); else fill(queue, out, 0, 4); }",
    );
    for is_launch in [true, false] {
        let run = program.command(is_launch, "").run();
        run.stderr
            .has("clEnqueueWriteBuffer at main.c:4")
            .lacks("nothing on the device has changed");
    }
}

#[test]
fn data_that_comes_back_only_to_be_sent_again_is_told_with_both_lines() {
    let program = Program::of(
        "size_t size = 32 * MIB; char *data = malloc(size); cl_mem a = zeros(size), b = zeros(size);
        TIMES(getenv(\"ONCE\") ? 1 : 40) { fill(queue, a, i, 1);
            clEnqueueReadBuffer(queue, a, i % 2, 0, size, data, NO_EVENTS); clFinish(queue);
            if (MENDED) data[size - 1] = 7;
            SEND(b, size, data); }",
    );
    let run = program.slow();
    let advice = run.first("round-trip");
    advice.says(&["unchanged, 40 times", "clEnqueueCopyBuffer"]);
    assert_eq!(
        (advice.line(), advice.related[0].stack[0].line),
        (6, Some(4))
    );
    program.assert_near_miss_lacks("round-trip");
}

const SLOW_TO_WAKE: &str = r#"#include "layer.h"
static cl_int finish(cl_command_queue queue) { cl_int status = below->clFinish(queue); usleep(2000); return status; }
static void hook(void) { table.clFinish = finish; }
"#;

#[test]
fn a_wait_after_each_launch_is_needless_unless_the_host_shares_the_memory() {
    let program = Program::of(
        "cl_kernel kernel = between(build(COPY), ints(64), WRONG ? ints(64) : on_host(0, 256, host), 64);
        REPEAT { enqueue(kernel, 64, 64);
            clFinish(queue); }",
    );
    let run = program.on(SLOW_TO_WAKE, true);
    let advice = run.first("needless-wait");
    advice.says(&["waits after each command"]);
    assert_eq!(advice.line(), 4);
    let run = program.on(SLOW_TO_WAKE, false);
    run.stderr
        .has("clFinish at main.c:4")
        .lacks("needless-wait");
}

#[test]
fn a_buffer_is_made_anew_only_once_an_earlier_one_has_been_released() {
    let program = Program::of(
        "cl_mem all[8]; cl_kernel kernel = build_kernel(\"kernel void k(global char *it, int n) { it[get_global_id(0) * 4096] = n; }\", \"k\");
        TIMES(WRONG && !getenv(\"ONCE\") ? 150 : 8) { all[i % 8] = BUFFER(48 * MIB);
            ARG(kernel, 0, all[i % 8]), ARG(kernel, 1, i); launch(kernel, 48 * 256, 64);
            if (WRONG) clReleaseMemObject(all[i % 8]); }",
    );
    let run = program.slow();
    let advice = run.first("made-anew");
    advice.says(&["a buffer of 50331648 bytes (48.0 MiB) anew 149 times"]);
    assert_eq!(advice.line(), 3);
    program.assert_near_miss_lacks("made-anew");
}

#[test]
fn host_and_device_that_take_turns_could_overlap_unless_results_flow_back() {
    let program = Program::of(
        r#"cl_mem in = varied(16384), out = varied(16384);
        cl_kernel kernel = between(build(KERNEL("float x = in[i]; for (int j = 0; j < n; j++) x = x * x * 0.5f + 0.1f; out[i] = x;")), in, out, 300);
        REPEAT { double start = seconds(); enqueue(kernel, 16384, 64); FETCH(out, 65536, host);
            usleep((seconds() - start) * 1e6 + 1000);
            if (MENDED) host[0]++, SEND(in, 65536, host); }"#,
    );
    let mut command = program.command(true, "");
    let run = command.env("POCL_MAX_PTHREAD_COUNT", "4").run();
    let advice = run.first("idle-device");
    assert_eq!(
        advice.related[0].call.as_deref(),
        Some("clEnqueueReadBuffer")
    );
    advice.says(&["with the device idle", "likely overlap"]);
    program.assert_near_miss_lacks("idle-device");
}

/// A GPU whose writes take 40 ms more from any memory but the latest mapping.
const SLOW_BUS: &str = r#"#include "layer.h"
static void *pinned;
static cl_int about(cl_device_id device, cl_device_info query, size_t room, void *out, size_t *size) {
    if (query == CL_DEVICE_TYPE) ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    return below->clGetDeviceInfo(device, query, room, out, size);
}
static void *map(cl_command_queue q, cl_mem m, cl_bool b, cl_map_flags f, size_t o, size_t s, cl_uint n, const cl_event *w, cl_event *e, cl_int *r) {
    return pinned = below->clEnqueueMapBuffer(q, m, b, f, o, s, n, w, e, r);
}
static cl_int send(cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t s, const void *p, cl_uint n, const cl_event *w, cl_event *e) {
    if (p != pinned) usleep(40000);
    return below->clEnqueueWriteBuffer(q, m, b, o, s, p, n, w, e);
}
static void hook(void) { table.clGetDeviceInfo = about, table.clEnqueueMapBuffer = map, table.clEnqueueWriteBuffer = send; }
"#;

#[test]
fn pageable_memory_is_told_only_on_a_device_that_is_faster_with_pinned() {
    let program = Program::of(
        "cl_mem in = BUFFER(MIB); long *data = WRONG ? calloc(1, MIB) : (void *)map(queue, new_buffer(CL_MEM_ALLOC_HOST_PTR, MIB, NULL), CL_MAP_WRITE, 0, MIB);
        REPEAT { *data = rounds; SEND(in, MIB, data); }",
    );
    let run = program.on(SLOW_BUS, true);
    run.first("pageable-transfer").says(&[
        "1048576 bytes (1.0 MiB) from pageable",
        "CL_MEM_ALLOC_HOST_PTR",
    ]);
    for run in [program.on(SLOW_BUS, false), program.slow()] {
        run.stderr.has("clEnqueueWriteBuffer at").lacks("pageable");
    }
}
