//! The page, in Chromium.

use super::STORED;
use crate::harness::*;
use serde_json::{Value, json};

impl Bench {
    /// Loads the page of a trace, runs these statements in it, and gives what they return.
    fn in_browser(&self, trace: &str, statements: &str) -> Value {
        let visitor = concat!("<script>", include_str!("visitor.js"), "</script></head>");
        let page = self.shown(trace, "--html -").replace("</head>", visitor);
        let visit = format!("<script>visit(() => {{ {statements} }})</script>");
        self.write("page.html", page.replace("</body>\n", &visit));
        let mut chromium = self.command("chromium");
        // Its sandbox needs rights that containers lack.
        chromium.words("--headless --no-sandbox --user-data-dir=profile");
        chromium.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-gpu"]);
        chromium.words("--window-size=1300,1000 --dump-dom page.html");
        let dom = chromium.succeed();
        let body = dom.rsplit("<body>").next().unwrap().split("</body>").next();
        let [errors, result]: [Value; 2] = serde_json::from_str(body.unwrap()).expect(&dom);
        assert_eq!(errors, json!([]));
        result
    }
}

#[test]
fn a_visitor_finds_the_way_from_a_finding_to_its_call_and_from_a_kernel_to_its_launch() {
    let seen = Bench::new().in_browser(
        STORED,
        r##"const seen = { facts: textOf("#facts > div"), memory: textOf("#memory tbody tr") };
        press("Show in the timeline");
        seen.finding = textOf("#selection code");

        type("");
        press("Device work");
        paintNow();
        const span = commands.findLast((it) => it.name === "blur");
        const [canvas, x, y] = [byId("tracks"), xOf((span.start + span.end) / 2), span.track.y + 2];
        seen.isDrawn = pixelAt(canvas, x, y) === color(span.color);
        clickAt(canvas, x, y);
        seen.command = textOf("#selection > *");
        press("Its call");
        seen.call = textOf("#selection code");

        type("BUFFER#3");
        seen.matches = textOf("#matches");
        all("#calls th button")[0].click();
        seen.sorted = textOf("#calls td .name").slice(0, 2);
        seen.requests = performance.getEntriesByType("resource").length;
        return seen;"##,
    );
    insta::assert_snapshot!(format!("{seen:#}"));
}

#[test]
fn a_finding_shows_its_source_and_the_programs_text_stays_text() {
    let markup = "</script><img src=x onerror=alert(1)><!--";
    let bench = Bench::of(&format!(
        r#"clGetExtensionFunctionAddressForPlatform(platform, "{markup}");
        clCreateBuffer(context, 0, 0, NULL, NULL); // {markup}"#
    ));
    bench.main("--trace app.trace").arg(markup).run();
    let seen = bench.in_browser(
        "app.trace",
        r##"type("onerror");
        byId("next").click();
        return [all("img").length, ...textOf("h1, .finding.warning pre, #selection code")];"##,
    );
    assert_eq!(seen[0], 0);
    for text in [1, 2, 3].map(|it| seen[it].as_str().unwrap()) {
        text.has(markup);
    }
}

#[test]
fn a_long_run_is_drawn_in_blocks_that_hold_every_call_and_keep_its_failure() {
    let bench = Bench::of(
        "for (int i = 0; i < 200000; i++) clGetDeviceInfo(device, CL_DEVICE_TYPE, i == 170000 ? 1 : 8, host, NULL);",
    );
    bench.main("--trace app.trace").run();
    let seen = bench.in_browser(
        "app.trace",
        r##"const failures = spans.filter((it) => it.failed).map((it) => it.count);
        return [sum(spans, "count"), spans.length < 150000, failures, /one block/.test(textOf("#notes"))];"##,
    );
    assert_eq!(seen, json!([200_005, true, [1], true]));
}
