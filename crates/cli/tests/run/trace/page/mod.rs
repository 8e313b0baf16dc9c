//! The page, in Chromium.

mod advice;
mod figures;
mod findings;
mod timeline;

use super::STORED;
use crate::harness::*;
use serde_json::{Value, json};

impl Bench {
    /// Runs `./main` with these options, into `app.trace`.
    fn traced(self, options: &str) -> Self {
        self.main(&format!("--trace app.trace {options}")).run();
        self
    }

    fn in_browser(&self, statements: &str) -> Value {
        self.in_browser_of("app.trace", "", statements)
    }

    /// Loads the page of a file in a small window, runs these statements in it, and gives what they
    /// return.
    fn in_browser_of(&self, file: &str, options: &str, statements: &str) -> Value {
        let visitor = concat!("<script>", include_str!("visitor.js"), "</script></head>");
        let page = self.shown(file, &format!("--html - {options}"));
        let page = page.replace("</head>", visitor);
        let visit = format!("<script>visit(() => {{ {statements} }})</script>");
        self.write("page.html", page.replace("</body>\n", &visit));
        let mut chromium = self.command("chromium");
        // Its sandbox needs rights that containers lack.
        chromium.words("--headless --no-sandbox --user-data-dir=profile");
        chromium.args(["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-gpu"]);
        chromium.words("--window-size=900,700 --dump-dom page.html");
        let dom = chromium.succeed();
        let body = dom.rsplit("<body>").next().unwrap().split("</body>").next();
        let [errors, result]: [Value; 2] = serde_json::from_str(body.unwrap()).expect(&dom);
        assert_eq!(errors, json!([]));
        result
    }
}

#[test]
fn a_visitor_finds_the_way_from_a_kernel_to_its_arguments_and_its_launch() {
    let seen = Bench::new().in_browser_of(
        STORED,
        "",
        r##"const seen = { facts: textOf("#facts dl > div"), memory: textOf("#memory tbody tr") };
        press("Device work");
        paintNow();
        const span = commands.findLast((it) => it.kind.name === "blur");
        const middle = (span.start + span.end) / 2;
        seen.isDrawn = pixelAt(byId("tracks"), xOf(middle), span.track.y + 2) === color(span.color);
        clickOn(span.track, middle);
        seen.command = textOf("#headline, #whereabouts, #selection li");
        press("Its call");
        seen.call = textOf("#selection li");

        seen.matches = countOf("BUFFER#3");
        all("#calls th button")[0].click();
        seen.sorted = textOf("#calls td .name").slice(0, 2);
        seen.requests = performance.getEntriesByType("resource").length;
        return seen;"##,
    );
    insta::assert_snapshot!("visit", format!("{seen:#}"));
}

#[test]
fn the_programs_text_stays_text() {
    let markup = "</script><img src=x onerror=alert(1)><!--`a`";
    let bench = Bench::of(&format!(
        r#"clGetExtensionFunctionAddressForPlatform(platform, "{markup}");
        clCreateBuffer(context, 0, 0, NULL, NULL); // {markup}"#
    ));
    bench.main("--trace app.trace").arg(markup).run();
    let seen = bench.in_browser(
        r##"type("onerror");
        byId("next").click();
        return [all("img").length, ...textOf("h1, .finding.warning pre, #words")];"##,
    );
    assert_eq!(seen[0], 0);
    for text in [1, 2, 3].map(|it| seen[it].as_str().unwrap()) {
        text.has(markup);
    }
}
