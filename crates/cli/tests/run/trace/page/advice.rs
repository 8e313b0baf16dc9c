//! Advice, and the stretch that it is about.

use super::STORED;
use crate::harness::*;
use clwhy_report::{Finding, Saving, Severity};
use clwhy_trace::file::{Chunk, Reader, Remark, write_signature};
use serde_json::json;

/// Its `app.trace` is the stored one, with these rules as advice on stretches in milliseconds.
fn advised(advice: &[(&str, [u64; 3])]) -> Bench {
    let findings = advice.iter().map(|(rule, times)| {
        let [time, from, to] = times.map(|it| it * 1_000_000);
        Finding {
            rule: (*rule).into(),
            severity: Severity::Note,
            count: 1,
            message: "the device waits for `blur`".into(),
            saving: Some(Saving { time, from, to }),
            ..Finding::default()
        }
    });
    let mut reader = Reader::open(std::fs::File::open(STORED).unwrap()).unwrap();
    let mut bytes = Vec::new();
    write_signature(&mut bytes).unwrap();
    while let Some(mut chunk) = reader.next_chunk().unwrap() {
        if let Chunk::Remark(Remark::End { report, .. }) = &mut chunk {
            report.findings.extend(findings.clone());
        }
        chunk.write_to(&mut bytes).unwrap();
    }
    let bench = Bench::new();
    bench.write("app.trace", bytes);
    bench
}

#[test]
fn advice_has_its_own_section_and_leads_to_its_stretch() {
    let bench = advised(&[("larger", [40, 400, 500]), ("smaller", [2, 510, 520])]);
    let seen = bench.in_browser(
        r##"const seen = { advice: textOf("#advice summary"), inFindings: textOf("#findings")[0].includes("larger") };
        seen.link = follow("larger");
        paintNow();
        seen.view = [view.from, view.to];
        seen.edgesAreDrawn = [400e6, 500e6].map((it) => pixelAt(byId("tracks"), Math.round(xOf(it)), 1) === color("stretch"));
        seen.panel = textOf("#selection > *");
        seen.isInWindow = isInWindow("chart");
        return seen;"##,
    );
    insta::assert_snapshot!("advice", format!("{seen:#}"));
}

#[test]
fn advice_on_what_a_page_leaves_out_says_so() {
    let bench = advised(&[("cut", [40, 400, 500]), ("beyond", [2, 510, 520])]);
    let seen = bench.in_browser_of(
        "app.trace",
        "--to 0.45",
        r##"follow("cut");
        return [byId("headline").innerText, cardOf("beyond").querySelector(".body").lastChild.innerText];"##,
    );
    let wanted = json!([
        "50.0 ms: this page's part of the stretch that cut is aboutZoom to it",
        "It is about the run from 0.510000 s to 0.520000 s, which is outside this stretch."
    ]);
    assert_eq!(seen, wanted);
}
