//! Makes every output that clwhy can make of an input, and checks it.

use clwhy_model::Diagnosis;
use clwhy_report::terminal::Renderer;
use clwhy_report::{Excerpt, Finding, Mark, Report, plain, sarif};
use clwhy_trace::chrome::Timeline;
use clwhy_trace::file::{Reader, TraceError};
use clwhy_trace::log::{Filter, Log};
use clwhy_trace::page::HtmlPage;
use clwhy_trace::tables::Tables;
use clwhy_trace::{Playback, Window};
use serde::de::IgnoredAny;

/// Panics if a terminal would obey anything in it but line ends and styles.
#[track_caller]
pub fn text(styled: &str) {
    let mut pieces = styled.split("\x1b[");
    let first = pieces.next();
    let after_style = |piece| {
        let rest = str::trim_start_matches(piece, |it: char| it.is_ascii_digit());
        rest.strip_prefix('m').expect("an escape that is no style")
    };
    for piece in first.into_iter().chain(pieces.map(after_style)) {
        for line in piece.split('\n') {
            assert!(plain(line) == line, "unsafe to print: {line:?}");
        }
    }
}

/// Without its places: they need symbols, which only the executable looks up.
pub fn diagnosis(words: Diagnosis) {
    let excerpts = words.excerpts.into_iter().map(|it| Excerpt {
        origin: it.origin,
        line: it.line,
        text: it.text,
        mark: Mark {
            start: it.marked.start,
            end: it.marked.end,
            message: it.remark,
        },
    });
    text(&Renderer::new(80).finding(&Finding {
        message: words.message,
        label: words.label,
        notes: words.notes,
        help: words.help,
        excerpts: excerpts.collect(),
        build_log: words.build_log,
        ..Finding::default()
    }));
}

pub fn report(report: &Report) {
    for renderer in [0, usize::MAX].map(Renderer::new) {
        text(&renderer.report(report, true));
        text(&renderer.suppressed(report));
        text(&renderer.summary(report));
    }
    sarif::log(report, "/".as_ref(), |_| None);
    HtmlPage::default().html(report, None, 0..=u64::MAX);
}

pub fn trace(bytes: &[u8]) -> Result<(), TraceError> {
    let (mut log, mut json) = (Log::new(Vec::new(), Filter::default(), false), Vec::new());
    let (mut tables, mut page) = (Tables::default(), HtmlPage::default());
    let mut timeline = Timeline::new(&mut json);
    let mut window = Window {
        times: 0..=u64::MAX,
        observers: vec![&mut log, &mut tables, &mut page, &mut timeline],
    };
    let overview = Playback::read(Reader::open(bytes)?, &mut window);
    log.flush().unwrap();
    text(str::from_utf8(&log.output).unwrap());
    text(&tables.text());

    let overview = overview?;
    timeline.finish(&overview, &tables).unwrap();
    serde_json::from_slice::<IgnoredAny>(&json).unwrap();
    let empty = Report::new(0, Vec::new());
    let report = overview.ending.as_ref().map_or(&empty, |it| &it.1);
    page.html(report, Some((&overview, &tables)), 0..=u64::MAX);
    Ok(())
}
