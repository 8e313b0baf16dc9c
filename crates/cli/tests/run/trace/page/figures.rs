//! What each figure is of: the run, a stretch, or the peak of memory.

use super::STORED;
use crate::harness::*;
use serde_json::json;

#[test]
fn the_page_of_a_stretch_says_which_figures_are_of_the_whole_run() {
    let seen = Bench::new().in_browser_of(
        STORED,
        "--from 0.505 --to 0.52",
        r##"return textOf("#facts h3, #facts dl > div, section:not([hidden]) h2, #memory tr, #peak, .finding.error .body > .faint");"##,
    );
    insta::assert_snapshot!("stretch", format!("{seen:#}"));
}

#[test]
fn a_stretch_past_the_end_is_refused_and_one_without_calls_says_so() {
    let bench = Bench::new();
    let refusal = bench.report(STORED, "--from 9 --html late").refusal();
    refusal.has("the trace ends at 1.");
    assert!(!bench.path("late").exists());
    let seen = bench.in_browser_of(STORED, "--to 0", r##"return textOf("#notes p")[0];"##);
    assert_eq!(seen, "No call or command falls in this stretch.");
}

#[test]
fn a_stretch_of_a_cut_trace_claims_no_totals_of_the_run() {
    let (bench, bytes) = (Bench::new(), std::fs::read(STORED).unwrap());
    bench.write("app.trace", &bytes[..bytes.len() / 2]);
    let seen = bench.in_browser_of(
        "app.trace",
        "--from 0.001",
        r##"return [textOf("#facts dl:first-of-type dt"), textOf("#facts dd")[0], textOf("#summary"), byId("cut").hidden];"##,
    );
    assert_eq!(
        seen,
        json!([["Findings", "Time until the cut"], "unknown", [], false])
    );
}

#[test]
fn memory_is_ranked_by_what_was_held_at_the_peak_and_agrees_with_the_terminal() {
    let bench = Bench::new();
    let file = format!("{}pool.c", "a_folder_with_a_long_name/".repeat(6));
    bench.program(
        "",
        &format!(
            "#line 1 \"{file}\"
            cl_mem early = BUFFER(8 * MIB); put(early, 0, 4); clReleaseMemObject(early);
            put(BUFFER(5 * MIB), 0, 4);
            put(BUFFER(4 * MIB + MIB / 4), 0, 4);
            BUFFER(6 * MIB);"
        ),
    );
    let run = bench.main("--trace app.trace").run();
    run.stderr.has("peak memory 9.2 MiB");
    let seen = bench.in_browser(
        r##"const isWhole = (it) => it.scrollWidth <= it.clientWidth;
        return [
            textOf("#facts dl > div").find((it) => it.startsWith("Peak")),
            textOf("#memory td:nth-child(1)").map((it) => it.trim().slice(-8)),
            textOf("#memory td:nth-child(2)"),
            all("#memory .name, #memory .table").every(isWhole),
            textOf("#peak")[0].match(/[\d.]+ MiB/g),
        ];"##,
    );
    let wanted = json!([
        "Peak memory\n9.2 MiB",
        ["pool.c:4", "pool.c:2", "pool.c:3", "pool.c:1"],
        ["6.0 MiB", "5.0 MiB", "4.2 MiB", "0 bytes"],
        true,
        ["15.2 MiB", "9.2 MiB"],
    ]);
    assert_eq!(seen, wanted);
}
