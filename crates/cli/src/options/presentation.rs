//! What `clwhy report` makes of a trace, in one pass over it.

use super::log::LogOptions;
use super::outputs::create_apart_from;
use anyhow::{Context, bail, ensure};
use clwhy_profile::Study;
use clwhy_report::Report;
use clwhy_supervisor::output::{self, cannot_write};
use clwhy_trace::chrome::Timeline;
use clwhy_trace::file::Reader;
use clwhy_trace::log::Log;
use clwhy_trace::page::HtmlPage;
use clwhy_trace::tables::Tables;
use clwhy_trace::{Observer, Overview, Playback, Window};
use std::io::{self, BufWriter, Read, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// About a gigabyte, more than which a browser's viewer does not load.
const MOST_EVENTS_FOR_A_VIEWER: u64 = 3_000_000;

#[derive(clap::Args)]
#[command(next_help_heading = "Of a trace")]
pub struct PresentOptions {
    /// Write a page with the findings, and a trace's timeline, memory and tables, to FILE
    #[arg(long, value_name = "FILE", help_heading = None::<&str>)]
    html: Option<PathBuf>,
    /// Write the timeline to FILE, for ui.perfetto.dev or chrome://tracing
    #[arg(long, value_name = "FILE", aliases = ["perfetto", "chrome"])]
    timeline: Option<PathBuf>,
    /// Leave out what happened before this time of the run
    #[arg(long, value_name = "SECONDS", value_parser = nanoseconds)]
    from: Option<u64>,
    /// Leave out what happened after this time of the run
    #[arg(long, value_name = "SECONDS", value_parser = nanoseconds)]
    to: Option<u64>,
    /// Write every call as a line of text to FILE, or to standard output for `-`
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    #[command(flatten)]
    lines: LogOptions,
}

fn nanoseconds(seconds: &str) -> Result<u64, &'static str> {
    let seconds = seconds.parse().ok();
    let time = seconds.and_then(|it| Duration::try_from_secs_f64(it).ok());
    (time.and_then(|it| it.as_nanos().try_into().ok())).ok_or("give seconds, such as 1.25")
}

/// What is left to present once a trace has been read.
#[derive(Default)]
pub struct Presentation {
    pub trace: Option<(Overview, Tables)>,
    pub study: Option<Study>,
    page: HtmlPage,
}

/// A reader that has seen enough is no failure.
fn written<T>(result: io::Result<T>, path: &Path) -> anyhow::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(None),
        result => result.map(Some).with_context(|| cannot_write(path)),
    }
}

impl PresentOptions {
    fn paths(&self) -> [Option<&Path>; 3] {
        [&self.html, &self.timeline, &self.log].map(Option::as_deref)
    }

    /// How many of these go to standard output.
    pub fn uses_of_stdout(&self) -> usize {
        let paths = self.paths().into_iter().flatten();
        paths.filter(|it| *it == Path::new("-")).count()
    }

    fn window(&self) -> RangeInclusive<u64> {
        self.from.unwrap_or(0)..=self.to.unwrap_or(u64::MAX)
    }

    /// `taken` are the files that must not be overwritten, besides the other outputs.
    fn create(&self, path: &Path, taken: &[&Path]) -> anyhow::Result<Box<dyn Write>> {
        if path == Path::new("-") {
            return Ok(Box::new(io::stdout()));
        }
        let others = self.paths().into_iter().flatten();
        let others = others.filter(|it| !std::ptr::eq(*it, path));
        let taken = Vec::from_iter(others.chain(taken.iter().copied()));
        Ok(Box::new(create_apart_from(path, &taken)?))
    }

    /// For a file that holds only findings.
    pub fn without_trace(&self) -> anyhow::Result<Presentation> {
        ensure!(
            self.timeline.is_none() && self.log.is_none() && self.from.or(self.to).is_none(),
            "the file holds findings but no calls; record those with `clwhy run --trace FILE`"
        );
        Ok(Presentation::default())
    }

    /// Writes the log and the timeline on the way.
    pub fn read(
        &self,
        input: impl Read,
        taken: &[&Path],
        cannot_read: impl Fn() -> String,
    ) -> anyhow::Result<Presentation> {
        ensure!(!self.window().is_empty(), "--from is later than --to");
        let filter = self.lines.filter()?;
        let reader = Reader::open(input).with_context(&cannot_read)?;
        let create =
            |path: &Option<PathBuf>| path.as_ref().map(|it| self.create(it, taken)).transpose();
        let mut log = create(&self.log)?.map(|it| Log::new(it, filter, self.lines.log_stable));
        let mut timeline = create(&self.timeline)?.map(|it| Timeline::new(BufWriter::new(it)));
        let (mut tables, mut page) = (Tables::default(), HtmlPage::default());

        let mut observers: Vec<&mut dyn Observer> = vec![&mut tables];
        observers.extend(log.as_mut().map(|it| it as _));
        observers.extend(timeline.as_mut().map(|it| it as _));
        observers.extend(self.html.is_some().then_some(&mut page as _));
        let times = self.window();
        // Advice is about the whole run, whatever stretch is shown.
        let mut all = (Window { times, observers }, Study::default());
        let overview = Playback::read(reader, &mut all);
        let study = Some(all.1);

        if let Some((mut log, path)) = log.zip(self.log.as_ref()) {
            match &overview {
                Ok(overview) => overview.cut().iter().for_each(|it| log.remark(it)),
                Err(error) => log.remark(&error.to_string()),
            }
            written(log.flush(), path)?;
        }
        let overview = overview.with_context(&cannot_read)?;
        if let Some(reason) = self.from.and_then(|it| overview.ends_before(it)) {
            bail!("--from is too late: {reason}");
        }
        if let Some((timeline, path)) = timeline.zip(self.timeline.as_ref())
            && let Some(events @ MOST_EVENTS_FOR_A_VIEWER..) =
                written(timeline.finish(&overview, &tables), path)?
        {
            output::say(&format!(
                "the timeline has {events} events, likely too many for a viewer; --from and --to choose a stretch"
            ));
        }
        let trace = Some((overview, tables));
        Ok(Presentation { trace, study, page })
    }

    pub fn write_page(
        &self,
        presentation: &Presentation,
        report: &Report,
        taken: &[&Path],
    ) -> anyhow::Result<()> {
        if let Some(path) = &self.html {
            let trace = presentation.trace.as_ref().map(|it| (&it.0, &it.1));
            let html = presentation.page.html(report, trace, self.window());
            written(self.create(path, taken)?.write_all(html.as_bytes()), path)?;
        }
        Ok(())
    }
}
