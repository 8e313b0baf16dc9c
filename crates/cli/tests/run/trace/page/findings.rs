//! From a finding to its call.

use super::STORED;
use crate::harness::*;
use serde_json::json;

#[test]
fn a_finding_in_a_loop_leads_to_the_very_call_even_if_its_neighbours_are_in_blocks() {
    let bench = Bench::of(
        "cl_mem buffer = zeros(64);
        TIMES(160000) clRetainMemObject(buffer);
        TIMES(100) clEnqueueCopyBuffer(queue, buffer, buffer, 0, i == 70 ? 63 : 32, 4, NO_EVENTS);
        TIMES(100) get(i == 60 ? BUFFER(77) : buffer, 0, 4);
        TIMES(160000) clReleaseMemObject(buffer);",
    );
    let seen = bench.traced("").in_browser(
        r##"return ["buffer-range", "unwritten"].map((rule) => [follow(rule), ...textOf("#remark, #words")]);"##,
    );
    for (index, argument) in ["dst_offset=63", "buffer=buffer#2"].iter().enumerate() {
        let [link, remark, words] = [0, 1, 2].map(|it| seen[index][it].as_str().unwrap());
        assert_eq!(link, "Show in the timeline");
        remark.has("was found at this call");
        words.has(argument);
    }
}

#[test]
fn a_fault_in_a_kernel_leads_to_its_launch_behind_a_helper_that_other_kernels_share() {
    let bench = Bench::of(
        r#"cl_kernel sound = build_kernel(COPY, "k");
        cl_kernel faulty = build_kernel(KERNEL("out[n == 70 ? i + 1 : i + (in[i] < 0)] = 1;"), "k");
        cl_mem in = zeros(1024), out = zeros(1024);
        TIMES(100) apply(sound, in, out, i), apply(faulty, in, out, i);"#,
    );
    let seen = bench.traced("--check-kernels").in_browser(
        r##"follow("out-of-bounds");
        const call = textOf("#arguments li").at(-1);
        press("Its command");
        return [call, ...textOf("#arguments li, #words"), textOf("#callers .faint"), textOf("#callers li").at(-1)];"##,
    );
    let wanted = json!([
        "n = 70",
        "in = buffer#1 (1024 bytes)",
        "out = buffer#2 (1024 bytes)",
        "n = 70",
        "kernel#2 \"k\", global size 256, local size 64",
        [" in enqueue", " in apply", " in main"],
        "main.c:5 in main",
    ]);
    assert_eq!(seen, wanted);
}

#[test]
fn a_trace_without_marks_offers_the_calls_from_the_line_and_selects_none() {
    let seen = Bench::new().in_browser_of(
        STORED,
        "",
        r##"return [follow("buffer-range"), view.selected, ...textOf("#remark")];"##,
    );
    let remark = "error[buffer-range] The trace does not say at which call it was found. Marked are the calls from its line that it may be about: 1 call.";
    assert_eq!(seen, json!(["Show the calls from its line", null, remark]));
}

#[test]
fn a_finding_from_outside_any_call_does_not_pretend_to_know_its_call() {
    let bench = Bench::of(
        "cl_mem buffer = ints(64);
        char *blocks[] = {malloc(256), malloc(256)};
        TIMES(2) clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 256, blocks[i], HELD);
        free(blocks[1]);
        exit(0);",
    );
    let seen = bench.traced("").in_browser(
        r##"return [follow("host-memory-freed"), view.selected, ...textOf("#remark")];"##,
    );
    let remark = "error[host-memory-freed] The trace does not say at which call it was found. Marked are the calls from its line that it may be about: 2 calls.";
    assert_eq!(seen, json!(["Show the calls from its line", null, remark]));
}

#[test]
fn the_page_of_a_report_names_its_program_and_has_the_summary_and_no_backticks() {
    let bench = Bench::of(r#"clSetKernelArg(build_kernel(FILL, "fill"), 1, 8, host);"#);
    let said = bench
        .tool("run --notes --json app.json -- ./main")
        .outcome();
    let seen = bench.in_browser_of(
        "app.json",
        "",
        r##"return [...textOf("h1, #summary"), textOf(".error .sentence code"), textOf("main")[0].includes("`"), byId("timeline").hidden];"##,
    );
    let summary = said.stderr.lines().find(|it| it.starts_with("clwhy: "));
    let code = ["int count", "fill"];
    assert_eq!(seen, json!(["./main", summary, code, false, true]));
}
