//! Searches, idle time, and the timeline's controls.

use super::STORED;
use crate::harness::*;
use serde_json::json;

#[test]
fn each_of_many_launches_keeps_its_arguments() {
    let bench = Bench::of(
        r#"cl_kernel kernel = prepare(build(FILL), "fill", ints(64), 0);
        cl_event event;
        TIMES(20000) {
            ARG(kernel, 1, i);
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(64), NULL, 0, NULL, &event);
            clReleaseEvent(event);
        }"#,
    );
    let seen = bench.traced("").in_browser(
        r##"const hasItsOwn = (it, index) => wordsOf(it).endsWith(`count = ${index}`);
        return [commands.every(hasItsOwn), ...["global size 64", "count = 1999", "event#20000"].map(countOf), textOf("#notes p")];"##,
    );
    let wanted = json!([true, "20,000 commands", "1 call, 1 command", "2 calls", []]);
    assert_eq!(seen, wanted);
}

#[test]
fn a_long_run_is_drawn_in_blocks_that_a_search_counts_and_that_keep_its_failure() {
    let bench = Bench::of(
        "TIMES(100000) {
            clGetDeviceInfo(device, CL_DEVICE_TYPE, i == 70000 ? 1 : 8, host, NULL);
            clGetPlatformInfo(platform, CL_PLATFORM_NAME, 1000 + i, host, NULL);
        }",
    );
    let seen = bench.traced("").in_browser(
        r##"const failures = spans.filter((it) => it.failed).map((it) => it.count);
        select(spans.find((it) => it.count > 1));
        return [
            [sum(spans, "count"), spans.length < 150000, failures, /one block/.test(textOf("#notes"))],
            ["CL_DEVICE_TYPE,", "main.c:4", "param_value_size=1003", "param_value_size=999999"].map(countOf),
            /^\d+ × clGet\w+ at main.c:\d/.test(textOf("#members li")[0]),
        ];"##,
    );
    assert_eq!(seen[0], json!([200_005, true, [1], true]));
    let counts = [0, 1, 2, 3].map(|it| seen[1][it].as_str().unwrap());
    assert_eq!(counts[..2], ["100,000 calls"; 2]);
    assert!(counts[2].starts_with("1 call"), "{seen}");
    counts[3].has("none found; ");
    counts[3].has("more in blocks may match");
    assert_eq!(seen[2], true);
}

#[test]
fn a_first_kernel_under_kernel_checks_is_not_drawn_before_its_instrumentation() {
    let bench = Bench::of(
        r#"cl_kernel kernel = prepare(build(SCATTER), "fill", ints(64), 1);
        cl_event events[2];
        queue = queue_with(CL_QUEUE_PROFILING_ENABLE);
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(64), NULL, 0, NULL, events);
        events[1] = fill(queue, ints(1), 0, 4);
        clFinish(queue);
        cl_ulong starts[2];
        TIMES(2) clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, 8, starts + i, NULL);
        SAY(starts[1] - starts[0]);"#,
    );
    let run = bench.main("--trace app.trace --check-kernels").run();
    let by_device: f64 = run.stdout.trim().parse().unwrap();
    let seen = bench.in_browser(
        "const [kernel, fill] = commands;
        return [fill.start - kernel.start, kernel.start - kernel.cause.start];",
    );
    // Drawn from the start of its call, it would be off by all the time that it waited.
    let [drawn, waited] = [0, 1].map(|it| seen[it].as_f64().unwrap());
    assert!(
        (drawn - by_device).abs() < waited / 2.0,
        "{by_device} {seen}"
    );
}

const MOSTLY_IDLE: &str = "cl_mem buffer = ints(1); TIMES(1500) get(buffer, 0, 4), usleep(500);";

#[test]
fn a_queue_is_drawn_as_full_as_it_is_busy() {
    let seen = Bench::of(MOSTLY_IDLE).traced("").in_browser(
        r##"press("Device work");
        const [drawn, busy] = [solidShare(commands[0].track), sum(commands, "busy") / (view.to - view.from)];
        return [drawn > 0, drawn < busy + 0.2, textOf("#usage .strong")[0] === `Device busy ${percent(busy)}`];"##,
    );
    assert_eq!(seen, json!([true, true, true]));
}

#[test]
fn idle_time_is_not_claimed_where_commands_went_untimed() {
    let bench = Bench::of("cl_mem buffer = ints(1); TIMES(20000) WRITE(buffer);");
    let seen = bench.traced("--time-commands sampled").in_browser(
        r##"const usage = byId("usage").innerText;
        measure(gapAt(commands[0].track, 0));
        return [usage, byId("headline").innerText, countOf("WriteBuffer")];"##,
    );
    let [usage, gap, count] = [0, 1, 2].map(|it| seen[it].as_str().unwrap());
    usage.has("Device busy at least");
    usage.has("idle time is not known");
    gap.has("queue#1 runs no timed command");
    count.has("20,000 calls, ");
    count.has(" timed commands");
}

#[test]
fn a_click_measures_a_gap_and_a_drag_any_stretch() {
    let seen = Bench::new().in_browser_of(
        STORED,
        "",
        r##"const { track } = commands[0];
        const [before, after] = track.spans.slice(1, 3);
        showAround(before.end, after.start, 1);
        clickOn(track, (before.end + after.start) / 2);
        const gap = textOf("#selection > *");
        const isExact = view.stretch.from === before.end && view.stretch.to === after.start;
        show(500e6, 500e6 + view.width * 1e4);
        drag(byId("axis"), [100, 300, 600], 5);
        return { gap, isExact, stretch: textOf("#selection > *") };"##,
    );
    insta::assert_snapshot!("measures", format!("{seen:#}"));
}

#[test]
fn the_keys_are_shown_and_work_after_a_button_and_zooming_in_stays_in_the_view() {
    let seen = Bench::new().in_browser_of(
        STORED,
        "",
        r##"const staysWithin = (zoomIn) => {
            const { from, to } = view;
            zoomIn();
            return view.from >= from && view.to <= to && view.to - view.from < to - from;
        };
        press("blur");
        press("Its call");
        const call = view.selected;
        byId("zoom-in").focus();
        hit("ArrowRight");
        const hasStepped = view.selected.track.spans.indexOf(view.selected) === call.track.spans.indexOf(call) + 1;
        show(1e6, 2e6);
        const stays = [staysWithin(() => press("+")), staysWithin(() => hit("+"))];
        hit("/");
        const length = view.to - view.from;
        hit("0");
        return [textOf("#keys kbd").join(" "), hasStepped, stays, document.activeElement.id, view.to - view.from === length];"##,
    );
    let keys = "+ − A D ← → F 0 / Esc Ctrl Shift";
    assert_eq!(seen, json!([keys, true, [true, true], "search", true]));
}

#[test]
fn with_many_threads_the_selection_and_its_details_are_both_in_the_window() {
    let bench = Bench::with(
        "static void *work(void *buffer) { get(buffer, 0, 4); return NULL; }",
        "pthread_t thread;
        TIMES(40) pthread_create(&thread, NULL, work, ints(1)), pthread_join(thread, NULL);",
    );
    let seen = bench.traced("").in_browser(
        r##"const isShown = ({ y }) => y >= byId("scroller").scrollTop && y < byId("scroller").scrollTop + byId("scroller").clientHeight;
        const showsQueue = isShown(commands[0].track);
        goToTimeline();
        reveal(commands.at(-1).cause);
        const seen = [view.selected.track.name, showsQueue, isShown(view.selected.track), isInWindow("scroller"), isInWindow("panel")];
        scrollBy(0, -150);
        return [...seen, isInWindow("panel")];"##,
    );
    assert_eq!(seen, json!(["thread#41", true, true, true, true, true]));
}
