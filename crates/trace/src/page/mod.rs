//! One HTML file that needs nothing else: findings, advice, the timeline, memory and the tables.
//!
//! All that comes from the program is JSON, which the scripts put into the page as text.

mod details;
mod findings;
mod kinds;
mod marks;
mod memory;
mod table;
mod timeline;
mod tracks;

use crate::Overview;
use crate::observer::{Call, Change, Command, Observer};
use crate::tables::Tables;
use clwhy_report::terminal::Renderer;
use clwhy_report::{Finding, Report, Severity, plain};
use memory::Curve;
use serde_json::json;
use std::ops::RangeInclusive;
use timeline::Timeline;

const SCRIPTS: [&str; 15] = [
    include_str!("scripts/data.js"),
    include_str!("scripts/spans.js"),
    include_str!("scripts/view.js"),
    include_str!("scripts/gestures.js"),
    include_str!("scripts/idle.js"),
    include_str!("scripts/bars.js"),
    include_str!("scripts/timeline.js"),
    include_str!("scripts/selection.js"),
    include_str!("scripts/search.js"),
    include_str!("scripts/controls.js"),
    include_str!("scripts/memory.js"),
    include_str!("scripts/tables.js"),
    include_str!("scripts/findings.js"),
    include_str!("scripts/head.js"),
    include_str!("scripts/main.js"),
];

#[derive(Default)]
pub struct HtmlPage {
    timeline: Timeline,
    memory: Curve,
}

impl Observer for HtmlPage {
    fn call(&mut self, call: &Call) {
        self.timeline.add_call(call);
    }

    fn command(&mut self, command: &Command) {
        self.timeline.add_command(command);
    }

    fn memory(&mut self, change: &Change) {
        self.memory.add(change);
    }

    fn found(&mut self, mark: u64, ticks: u64) {
        self.timeline.marks.note(mark, ticks);
    }
}

impl HtmlPage {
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
        let mut rows = tables.rows();
        for row in rows.kernels.iter_mut().chain(&mut rows.transfers) {
            row.name = plain(&row.name).into_owned();
        }
        let spans = self.timeline.spans();
        let marked = self.timeline.marks.locate(spans);
        let describe = |it: &Finding| {
            let mark = it.mark.filter(|it| self.timeline.marks.knows(*it));
            let found = mark.and_then(|mark| marked.get(&mark).copied());
            findings::describe(it, mark.is_some(), found, &renderer)
        };
        let mut notes = [tables.notes(), self.timeline.notes()].concat();
        notes.extend((report.findings.len() > findings::MOST).then(|| {
            format!(
                "only {} findings are shown; `--json FILE` has them all",
                findings::MOST
            )
        }));
        notes.extend((trace.is_some() && report.kernel_checks.is_some()).then(|| {
            "with `--check-kernels`, times include the checks, and the commands that clwhy adds for them are not drawn, so they count as idle time".into()
        }));
        // Less would not show in three digits.
        let own_time = report
            .profile
            .as_ref()
            .filter(|it| it.own_time > it.duration / 100)
            .map(|it| it.own_time);
        notes.extend(own_time.map(|it| {
            format!(
                "the timeline includes {} of clwhy's own work, such as hashing data and saving launches, and counts it as idle time; the profile and the advice leave it out",
                crate::units::duration(it)
            )
        }));
        let command = (report.command_line()).or_else(|| Some(overview?.command.join(" ")));
        let about = json!({
            "command": command.as_deref().map(plain),
            "version": report.clwhy_version.as_deref().map(plain),
            "status": overview.and_then(|it| Some(it.ending.as_ref()?.0)),
            "duration": overview.map(|it| it.duration),
            "from": window.start(),
            "to": overview.map(|it| it.duration.min(*window.end())),
            "cut": overview.and_then(Overview::cut),
            "calls": report.calls,
            "errors": report.count(Severity::Error),
            "warnings": report.count(Severity::Warning),
            "peak": report.memory.fullest_device().map(|it| it.peak),
            "summary": findings::summary(report, &renderer),
            "own_time": own_time,
            "profile": report.profile.as_ref().map(|it| findings::profile(it, &renderer)),
            "notes": notes,
            "findings": Vec::from_iter(findings::in_order(report).map(describe)),
            "tables": rows,
            "timeline": self.timeline.to_json(&renderer),
        });
        let data = serde_json::to_string(&(about, spans, &self.memory));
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
