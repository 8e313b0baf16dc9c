//! Advice on launches, which is tried on the device.

use super::Program;
use crate::harness::*;

/// It launches the KERNEL with this body, on so many varied floats.
fn launching(body: &str, options: &str, count: &str, sizes: &str) -> Program {
    Program::of(&format!(
        r#"cl_kernel kernel = between(built(from_source(KERNEL({body})), {options}), varied({count}), varied({count}), {count});
        REPEAT {{ TIMES(4) must(clEnqueueNDRangeKernel(queue, kernel, {sizes}, NO_EVENTS), "the launch"); clFinish(queue); }}"#
    ))
}

const SCALE: &str = r#""if (i < n) out[i] = in[i] * 0.5f;""#;

#[test]
fn groups_of_one_are_timed_against_better_ones_and_a_hot_kernel_against_the_bandwidth() {
    let program = launching(
        SCALE,
        "\"\"",
        "MIB",
        "1, NULL, SIZES(MIB), SIZES(WRONG ? 1 : 256)",
    );
    let run = program.slow();
    let advice = run.first("slow-group-size");
    advice.says(&[
        "`k` in work-groups of 1",
        "in groups of 256",
        "with the same results",
    ]);
    assert_eq!(advice.line(), 3);
    let hot = &run.report.profile.as_ref().unwrap().hot_kernels[0];
    assert_eq!((&*hot.name, hot.bytes), ("k", Some(8 << 20)));
    assert!(hot.device_bytes_per_second.is_some());
    program.assert_near_miss_lacks("slow-group-size");
}

#[test]
fn groups_of_one_are_left_to_a_kernel_whose_results_depend_on_them() {
    let body = r#""out[get_group_id(0)] = in[get_group_id(0)] * 0.5f;""#;
    let program = launching(body, "\"\"", "MIB", "1, NULL, SIZES(MIB), SIZES(1)");
    program
        .assert_near_miss_lacks("slow-group-size")
        .stderr
        .has("`k` takes");
}

#[test]
fn a_prime_global_size_is_to_be_rounded_up() {
    let run = launching(SCALE, "\"\"", "1000003", "1, NULL, SIZES(1000003), NULL").slow();
    run.first("slow-group-size")
        .says(&["round the global size up to 1000064", "< 1000003"]);
}

/// A device on which every launch takes 5 ms, however large it is.
const WIDE: &str = r#"#include "layer.h"
static cl_int times(cl_event event, cl_profiling_info query, size_t room, void *out, size_t *size) {
    cl_int status = below->clGetEventProfilingInfo(event, query == CL_PROFILING_COMMAND_END ? CL_PROFILING_COMMAND_START : query, room, out, size);
    if (!status && query == CL_PROFILING_COMMAND_END) *(cl_ulong *)out += 5000000;
    return status;
}
static cl_int finish(cl_command_queue queue) { cl_int status = below->clFinish(queue); usleep(20000); return status; }
static void hook(void) { table.clGetEventProfilingInfo = times, table.clFinish = finish; }
"#;

#[test]
fn a_long_launch_of_one_work_item_is_timed_beside_copies_of_itself() {
    let program = launching(SCALE, "\"\"", "64", "1, NULL, SIZES(WRONG ? 1 : 64), NULL");
    program
        .on(WIDE, false)
        .stderr
        .has("`k` takes")
        .lacks("few-work-items");
    let run = program.on(WIDE, true);
    run.first("few-work-items").says(&[
        "only 1 work-item, on a device of 8 compute units",
        "one of 8 side by side",
    ]);
}

#[test]
fn an_optimizer_that_is_off_is_told_at_the_build() {
    let body = r#""float x = 0; for (int j = 0; j < 400; j++) x = in[i] * 0.5f + j; out[i] = x;""#;
    let options = r#"WRONG ? "-w -cl-opt-disable" : "-w""#;
    let program = launching(body, options, "65536", "1, NULL, SIZES(65536), SIZES(64)");
    let run = program.slow();
    let advice = run.first("optimizer-off");
    advice.says(&[
        "clBuildProgram",
        "with -cl-opt-disable",
        "with the same results",
    ]);
    assert_eq!(
        (advice.line_in_main(), advice.related[0].stack[0].line),
        (Some(2), Some(3))
    );
}

#[test]
fn a_literal_that_makes_a_kernel_compute_in_double_is_quoted() {
    // A float overflows at once, and so ends the loop.
    let body = r#""int j = 0; for (float x = in[i] + 2; j < 200 && x * 3e38 < INFINITY; j++) x += 1e-3f; out[i] = in[i] + j * 1e-12f;""#;
    let program = launching(body, "\"\"", "65536", "1, NULL, SIZES(65536), SIZES(64)");
    let run = program.slow();
    let advice = run.first("accidental-double");
    advice.says(&["1 literal without an `f`"]);
    let excerpt = &advice.excerpts[0];
    assert_eq!(
        (
            excerpt.line,
            &excerpt.text[excerpt.mark.start..excerpt.mark.end]
        ),
        (3, "3e38")
    );
}

#[test]
fn a_launch_that_runs_down_columns_is_to_swap_its_dimensions() {
    let body = r#""int at = i * 2048 + get_global_id(1); out[at] = in[at] * 0.5f;""#;
    let run = launching(
        body,
        "\"\"",
        "4 * MIB",
        "2, NULL, SIZES(2048, 2048), SIZES(64, 1)",
    )
    .slow();
    let advice = run.first("scattered-access");
    advice.says(&[
        "8192 bytes apart",
        "swap dimensions 0 and 1",
        "with the same results",
    ]);
    assert_eq!(advice.kernel.as_ref().unwrap().line, Some(3));
}

#[test]
fn a_stride_through_a_pointer_is_tried_on_transposed_data() {
    let body = r#""global float *column = in + i / 2048; out[i] = column[i % 2048 * 2048];""#;
    let run = launching(
        body,
        "\"\"",
        "4 * MIB",
        "1, NULL, SIZES(4 * MIB), SIZES(64)",
    )
    .slow();
    run.first("scattered-access").says(&[
        "8192 bytes apart in `in`",
        "with the data transposed",
        "with the same results",
    ]);
}

#[test]
fn where_no_trial_can_be_made_the_advice_and_the_profile_say_so() {
    let program = launching(SCALE, "\"\"", "MIB", "1, NULL, SIZES(MIB), SIZES(1)");
    let run = program.command(true, "--trial-time 0").run();
    run.stderr.has("changes to `k` could not be tried: the trials were stopped, or have used up their --trial-time");
    run.first("slow-group-size")
        .says(&["this was not tried on the device"]);
}

#[test]
fn a_launch_on_zeros_does_not_show_that_a_kernel_can_do_without_its_groups() {
    let program = Program::of(
        r#"cl_kernel kernel = between(build(KERNEL("out[get_group_id(0)] = in[get_group_id(0)] * 2;")), ints(MIB), ints(MIB), 0);
        REPEAT launch(kernel, MIB, 1);"#,
    );
    program
        .assert_near_miss_lacks("slow-group-size")
        .stderr
        .has("`k` takes");
}

#[test]
fn an_optimizer_that_is_off_in_a_linked_unit_is_told_at_its_compilation() {
    let program = Program::of(
        r#"cl_program unit = from_source(KERNEL("float x = 0; for (int j = 0; j < 400; j++) x = in[i] * 0.5f + j; out[i] = x;"));
        clCompileProgram(unit, 1, &device, "-cl-opt-disable", 0, NULL, NULL, NULL, NULL);
        cl_kernel kernel = between(clLinkProgram(context, 1, &device, "", 1, &unit, NULL, NULL, NULL), varied(65536), varied(65536), 0);
        REPEAT launch(kernel, 65536, 64);"#,
    );
    let run = program.command(true, "--trial-time 0").run();
    assert_eq!(run.first("optimizer-off").line(), 3);
}

/// A GPU on which every kernel spills 1 KiB, and takes 5 ms unless its indices are masked.
const SPILLING: &str = r#"#include "layer.h"
static cl_int about(cl_device_id device, cl_device_info query, size_t room, void *out, size_t *size) {
    if (query == CL_DEVICE_TYPE) ANSWER(cl_device_type, CL_DEVICE_TYPE_GPU);
    return below->clGetDeviceInfo(device, query, room, out, size);
}
static cl_int needs(cl_kernel kernel, cl_device_id device, cl_kernel_work_group_info query, size_t room, void *out, size_t *size) {
    if (query == CL_KERNEL_PRIVATE_MEM_SIZE) ANSWER(cl_ulong, 1024);
    return below->clGetKernelWorkGroupInfo(kernel, device, query, room, out, size);
}
static int is_masked;
static cl_int enqueue(cl_command_queue q, cl_kernel k, cl_uint d, const size_t *o, const size_t *g, const size_t *l, cl_uint n, const cl_event *w, cl_event *e) {
    cl_program program; char source[4096] = "";
    below->clGetKernelInfo(k, CL_KERNEL_PROGRAM, sizeof program, &program, NULL);
    below->clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, NULL);
    is_masked = !!strstr(source, "& 1]");
    return below->clEnqueueNDRangeKernel(q, k, d, o, g, l, n, w, e);
}
static cl_int times(cl_event event, cl_profiling_info query, size_t room, void *out, size_t *size) {
    cl_int status = below->clGetEventProfilingInfo(event, query == CL_PROFILING_COMMAND_END ? CL_PROFILING_COMMAND_START : query, room, out, size);
    if (!status && query == CL_PROFILING_COMMAND_END) *(cl_ulong *)out += is_masked ? 1000000 : 5000000;
    return status;
}
static cl_int finish(cl_command_queue queue) { cl_int status = below->clFinish(queue); usleep(20000); return status; }
static void hook(void) {
    table.clGetDeviceInfo = about, table.clGetKernelWorkGroupInfo = needs, table.clEnqueueNDRangeKernel = enqueue;
    table.clGetEventProfilingInfo = times, table.clFinish = finish;
}
"#;

#[test]
fn a_private_array_is_told_where_the_driver_of_a_gpu_says_that_it_spills() {
    let body =
        r#""float kept[256]; for (int j = 0; j < n; j++) kept[j] = in[j] * i; out[i] = kept[i];""#;
    let program = launching(body, "\"\"", "256", "1, NULL, SIZES(256), SIZES(32)");
    let run = program.on(SPILLING, true);
    run.first("private-spill")
        .says(&["spills 1024 bytes", "keep less in `kept`"]);
    run.first("private-spill")
        .says(&["takes 1.00 ms in place of 5.00 ms"]);
    program.assert_near_miss_lacks("private-spill");
}
