//! One HTML file that needs nothing else: findings, the timeline, memory and the tables.
//!
//! All that comes from the program is JSON, which the scripts put into the page as text.

mod findings;
mod memory;
mod tracks;

use crate::observer::{Call, Change, Command, Execution, Observer, Thread};
use crate::spell::Spelling;
use crate::tables::Tables;
use crate::{Overview, units};
use clwhy_report::terminal::Renderer;
use clwhy_report::{Report, plain};
use memory::Curve;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::json;
use std::cmp::Reverse;
use std::ops::RangeInclusive;
use tracks::{Span, Tracks};

const MOST_SPANS: usize = 150_000;
const MOST_TRACKS: usize = 1000;
const MOST_FINDINGS: usize = 1000;
/// In bytes. Spans that come later have a name, a time and a line, but no arguments.
const MOST_DETAIL: usize = 8 << 20;
/// So many of each call or command from each line are never merged with their neighbours.
const PINNED: u32 = 8;
const PINNED_FAILURES: u32 = 200;
const SCRIPTS: [&str; 6] = [
    include_str!("data.js"),
    include_str!("view.js"),
    include_str!("timeline.js"),
    include_str!("memory.js"),
    include_str!("tables.js"),
    include_str!("main.js"),
];

/// In the order of the page.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
struct TrackKey {
    process: u32,
    is_queue: bool,
    number: u64,
    lane: usize,
}

#[derive(Serialize)]
struct TrackLabel {
    #[serde(flatten)]
    key: TrackKey,
    name: String,
    about: String,
}

/// Each once. The first is empty.
#[derive(Default)]
struct Texts {
    indices: FxHashMap<String, u32>,
    bytes: usize,
}

impl Texts {
    fn index(&mut self, text: &str) -> u32 {
        self.indices.get(text).copied().unwrap_or_else(|| {
            let index = self.indices.len() as u32 + 1;
            self.bytes += text.len();
            self.indices.insert(text.into(), index);
            index
        })
    }

    fn detail(&mut self, is_pinned: bool, text: impl FnOnce() -> String) -> u32 {
        match self.bytes < MOST_DETAIL * if is_pinned { 2 } else { 1 } {
            true => self.index(&text()),
            false => 0,
        }
    }

    fn in_order(&self) -> Vec<String> {
        let mut texts = vec![String::new(); self.indices.len() + 1];
        for (text, index) in &self.indices {
            texts[*index as usize] = plain(text).into_owned();
        }
        texts
    }
}

#[derive(Default)]
pub struct HtmlPage {
    tracks: Tracks<MOST_SPANS>,
    labels: Vec<TrackLabel>,
    indices: FxHashMap<TrackKey, usize>,
    texts: Texts,
    /// By name, line and failure.
    seen: FxHashMap<(u32, u32, bool), u32>,
    undrawn: u64,
    memory: Curve,
}

impl Observer for HtmlPage {
    fn call(&mut self, call: &Call) {
        let track = self.thread_track(&call.thread, call.depth);
        let span = Span {
            has_failed: !call.has_succeeded(),
            ..Span::new(call.start, call.end)
        };
        let is_stable = false;
        let detail = || Spelling { call, is_stable }.whole().to_string();
        self.add(track, span, [call.id.name(), &call.place.line], detail);
    }

    fn command(&mut self, command: &Command) {
        let (Execution::Ran { start, end, lane }, Some(queue)) =
            (command.execution, &command.queue)
        else {
            return;
        };
        let key = TrackKey {
            process: command.thread.process.number,
            is_queue: true,
            number: queue.number,
            lane,
        };
        let track = self.track(key, || (command.queue_name(), command.device().into()));
        let caller = self.thread_track(&command.thread, command.depth);
        let span = Span {
            cause: caller.map(|it| (it, command.enqueued)),
            ..Span::new(start, end)
        };
        let detail = || command.describe();
        self.add(track, span, [command.name(), &command.place.line], detail);
    }

    fn memory(&mut self, change: &Change) {
        self.memory.add(change);
    }
}

impl HtmlPage {
    fn track(&mut self, key: TrackKey, label: impl FnOnce() -> (String, String)) -> Option<usize> {
        if let Some(index) = self.indices.get(&key) {
            return Some(*index);
        }
        // Threads by the thousand must leave room for a queue.
        let most = MOST_TRACKS / if key.is_queue { 1 } else { 2 };
        let index = Some(self.labels.len()).filter(|it| *it < most)?;
        let (name, about) = label();
        let about = plain(&about).into_owned();
        self.labels.push(TrackLabel { key, name, about });
        self.tracks.all.push(Vec::new());
        self.indices.insert(key, index);
        Some(index)
    }

    fn thread_track(&mut self, thread: &Thread, depth: usize) -> Option<usize> {
        let key = TrackKey {
            process: thread.process.number,
            is_queue: false,
            number: thread.number.into(),
            lane: depth,
        };
        self.track(key, || (thread.label.clone(), thread.name.clone()))
    }

    fn add(
        &mut self,
        track: Option<usize>,
        mut span: Span,
        [name, place]: [&str; 2],
        detail: impl FnOnce() -> String,
    ) {
        let Some(track) = track else {
            self.undrawn += 1;
            return;
        };
        (span.name, span.place) = (self.texts.index(name), self.texts.index(place));
        let seen = self.seen.entry((span.name, span.place, span.has_failed));
        let seen = seen.or_default();
        *seen = seen.saturating_add(1);
        let most = match span.has_failed {
            true => PINNED_FAILURES,
            false => PINNED,
        };
        span.is_pinned = *seen <= most;
        (self.tracks).add(track, span, || self.texts.detail(span.is_pinned, detail));
    }

    fn notes(&self, tables: &Tables, report: &Report) -> Vec<String> {
        let mut notes = tables.notes();
        if self.tracks.grain > 0 {
            let grain = units::duration(self.tracks.grain);
            notes.push(format!(
                "the run is long, so calls or commands within {grain} of each other are drawn as one block; `clwhy report --from SECONDS --to SECONDS` makes a page of one stretch in full"
            ));
        }
        if self.undrawn > 0 {
            let count = self.undrawn;
            notes.push(format!(
                "there are too many threads and queues to draw: {count} calls and commands are only in the tables"
            ));
        }
        if report.findings.len() > MOST_FINDINGS {
            notes.push(format!(
                "only {MOST_FINDINGS} findings are shown; --json FILE has them all"
            ));
        }
        notes
    }

    /// Without a trace, the page has only the findings.
    pub fn html(
        &self,
        report: &Report,
        trace: Option<(&Overview, &Tables)>,
        window: RangeInclusive<u64>,
    ) -> String {
        let (no_tables, mut renderer) = (Tables::default(), Renderer::new(200));
        let (overview, tables) = (trace.map(|it| it.0), trace.map_or(&no_tables, |it| it.1));
        if let Some(overview) = overview {
            renderer = renderer.relative_to(&overview.folder);
        }
        let mut findings = Vec::from_iter(&report.findings);
        findings.sort_by_key(|it| Reverse(it.severity));
        let findings = findings.into_iter().take(MOST_FINDINGS);
        let mut rows = tables.rows();
        for row in rows.kernels.iter_mut().chain(&mut rows.transfers) {
            row.name = plain(&row.name).into_owned();
        }
        let about = json!({
            "command": overview.map(|it| plain(&it.command.join(" ")).into_owned()),
            "status": overview.and_then(|it| Some(it.ending.as_ref()?.0)),
            "duration": overview.map(|it| it.duration),
            "from": window.start(),
            "to": overview.map(|it| it.duration.min(*window.end())),
            "cut": overview.and_then(Overview::cut),
            "calls": report.calls,
            "suppressed": report.suppressed.len(),
            "notes": self.notes(tables, report),
            "findings": Vec::from_iter(findings.map(|it| findings::describe(it, &renderer))),
            "tables": rows,
            "texts": self.texts.in_order(),
            "labels": self.labels,
        });
        let data = serde_json::to_string(&(about, &self.tracks.all, &self.memory));
        // Without a `<`, no text can close the element or begin a comment.
        let data = data.unwrap_or_default().replace('<', "\\u003c");
        format!(
            include_str!("page.html"),
            style = include_str!("page.css"),
            data = data,
            script = SCRIPTS.concat(),
        )
    }
}
