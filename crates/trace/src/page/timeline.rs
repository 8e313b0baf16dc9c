//! Lays calls and commands out on the tracks of their threads and queues.

use super::kinds::Kinds;
use super::marks::Marks;
use super::tracks::{Span, Tracks};
use crate::objects::{Argument, Object};
use crate::observer::{Call, Command, Execution, Thread};
use crate::spell::{Memo, Spelling, launch_arguments};
use crate::units;
use clwhy_report::plain;
use clwhy_report::terminal::Renderer;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

const MOST_SPANS: usize = 150_000;
const MOST_TRACKS: usize = 1000;
/// In nanoseconds.
const NOTICEABLE: u64 = 1_000_000;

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
    /// Of a queue: an index of the devices.
    device: Option<usize>,
}

/// As one process uses it.
#[derive(Serialize)]
struct Device {
    name: String,
    /// With any of these, its idle time is not known.
    undrawn_commands: u64,
}

#[derive(Default)]
pub struct Timeline {
    tracks: Tracks<MOST_SPANS>,
    labels: Vec<TrackLabel>,
    indices: FxHashMap<TrackKey, usize>,
    devices: Vec<Device>,
    /// By process and handle.
    device_indices: FxHashMap<(u32, u64), usize>,
    kinds: Kinds,
    pub marks: Marks,
    memo: Memo,
    undrawn: u64,
}

/// Each on a line of its own.
fn add_arguments(detail: &mut String, kernel: &Object, arguments: &[Argument]) {
    for argument in launch_arguments(kernel, arguments) {
        detail.push('\n');
        detail.push_str(&plain(&argument.to_string()));
    }
}

impl Timeline {
    pub fn add_call(&mut self, call: &Call) {
        let Some(track) = self.thread_track(&call.thread, call.depth) else {
            self.undrawn += 1;
            return;
        };
        let is_stable = false;
        let mut detail = plain(self.memo.whole(Spelling { call, is_stable })).into_owned();
        // A launch that is refused or untimed has no command to show them on.
        if call.id.name().contains("NDRangeKernel") || call.id.name() == "clEnqueueTask" {
            for kernel in call.rows.used.iter().map(|it| &it.object) {
                (kernel.arguments()).inspect(|it| add_arguments(&mut detail, kernel, &it.borrow()));
            }
        }
        if call.own > NOTICEABLE {
            detail += &format!("\n{} of it is clwhy's own work", units::duration(call.own));
        }
        let mut span = Span::new(call.start, call.end);
        (span.ticks, span.is_device_work) = (Some(call.ticks), call.plan().is_command);
        let has_failed = !call.has_succeeded();
        (self.kinds).describe(&mut span, call.id.name(), &call.place, has_failed, &detail);
        self.add(track, span);
    }

    pub fn add_command(&mut self, command: &Command) {
        let device = self.device_of(command);
        let (Execution::Ran { start, end, lane }, Some(queue)) =
            (command.execution, &command.queue)
        else {
            self.devices[device].undrawn_commands += 1;
            return;
        };
        let key = TrackKey {
            process: command.thread.process.number,
            is_queue: true,
            number: queue.number,
            lane,
        };
        let label = || (command.queue_name(), command.device().into());
        let Some(track) = self.track(key, Some(device), label) else {
            self.devices[device].undrawn_commands += 1;
            self.undrawn += 1;
            return;
        };
        let mut detail = command.describe();
        if let (Some(kernel), Some(arguments)) = (&command.subject, &command.arguments) {
            add_arguments(&mut detail, kernel, arguments);
        }
        let mut span = Span::new(start, end);
        span.is_device_work = true;
        let caller = self.thread_track(&command.thread, command.depth);
        span.cause = caller.map(|it| (it, command.enqueued));
        (self.kinds).describe(&mut span, command.name(), &command.place, false, &detail);
        self.add(track, span);
    }

    fn device_of(&mut self, command: &Command) -> usize {
        let process = &command.thread.process;
        let queue = command.queue.as_ref().and_then(|it| it.as_queue());
        let key = (process.number, queue.map_or(0, |it| it.device));
        *self.device_indices.entry(key).or_insert_with(|| {
            let name = queue.map_or("an unknown device", |it| &it.device_name);
            self.devices.push(Device {
                name: format!("{}{}", process.prefix(), plain(name)),
                undrawn_commands: 0,
            });
            self.devices.len() - 1
        })
    }

    fn track(
        &mut self,
        key: TrackKey,
        device: Option<usize>,
        label: impl FnOnce() -> (String, String),
    ) -> Option<usize> {
        if let Some(index) = self.indices.get(&key) {
            return Some(*index);
        }
        // Threads by the thousand must leave room for a queue.
        let most = MOST_TRACKS / if key.is_queue { 1 } else { 2 };
        let index = Some(self.labels.len()).filter(|it| *it < most)?;
        let (name, about) = label();
        let about = plain(&about).into_owned();
        self.labels.push(TrackLabel {
            key,
            name,
            about,
            device,
        });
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
        self.track(key, None, || (thread.label.clone(), thread.name.clone()))
    }

    fn add(&mut self, track: usize, mut span: Span) {
        self.marks.number(&mut span);
        self.tracks.add(track, span, |all| self.marks.hold(all));
    }

    /// By track.
    pub fn spans(&self) -> &[Vec<Span>] {
        &self.tracks.all
    }

    /// What the page lacks.
    pub fn notes(&self) -> Vec<String> {
        let grain = self.tracks.grain;
        let (undrawn, dropped) = (self.undrawn, self.kinds.details.dropped);
        let blocks = format!(
            "the run is long, so calls or commands within {} of each other may be drawn as one block, which lacks the numbers that differ from call to call; `clwhy report --from SECONDS --to SECONDS` makes a page of one stretch in full",
            units::duration(grain)
        );
        let tracks = format!(
            "there are too many threads and queues to draw: {undrawn} calls and commands are only in the tables"
        );
        let details = format!(
            "the page has no room for the arguments of {dropped} calls and commands, and a search finds those only by name and line; `clwhy report --log FILE` has them all"
        );
        let notes = [(grain, blocks), (undrawn, tracks), (dropped, details)].into_iter();
        notes.filter(|it| it.0 > 0).map(|it| it.1).collect()
    }

    /// All but the spans.
    pub fn to_json(&self, renderer: &Renderer) -> Value {
        let mut all = self.kinds.to_json(renderer);
        all["labels"] = json!(self.labels);
        all["devices"] = json!(self.devices);
        all["is_searchable"] = json!(self.undrawn + self.kinds.details.dropped == 0);
        all
    }
}
