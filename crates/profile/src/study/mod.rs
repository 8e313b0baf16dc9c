//! Watches a playback, and concludes from it.

mod table;

use crate::advice::{self, Advice};
use crate::lab::Lab;
use crate::launches::Launches;
use crate::lines::{Lines, first_object, id_of};
use crate::rules::{self, Evidence, Habits, Seen};
use crate::timeline::{CallKey, Enqueued, Step, Timeline};
use crate::transfers::{Downloads, Transfer};
use clwhy_api::CallId::*;
use clwhy_model::counted;
use clwhy_report::{ActivityKind, Finding, Profile};
use clwhy_trace::{Call, Command, Execution, Observer, Processor, Thread, bytes_of};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::ops::Range;

#[derive(Default)]
pub struct Study {
    lab: Lab,
    lines: Lines,
    timeline: Timeline,
    launches: Launches,
    downloads: Downloads,
    habits: Habits,
    /// By line: the device of its first command, or else the latest that had one.
    devices: FxHashMap<crate::lines::LineId, (String, Option<Processor>)>,
    latest_queue: Option<std::rc::Rc<clwhy_trace::Object>>,
}

fn key_of(start: u64, thread: &Thread) -> CallKey {
    CallKey(
        start,
        u64::from(thread.process.number) << 32 | u64::from(thread.number),
    )
}

impl Observer for Study {
    fn call(&mut self, call: &Call) {
        let (key, line) = (key_of(call.start, &call.thread), self.lines.of(call));
        let has_succeeded = call.has_succeeded();
        let queue = first_object(call).filter(|it| it.as_queue().is_some());
        let launched = has_succeeded.then(|| self.launches.read(call)).flatten();
        let command = (has_succeeded && call.is_command()).then(|| {
            let size = launched
                .as_ref()
                .map(|it| it.range.work_items())
                .or_else(|| bytes_of(call));
            Enqueued {
                queue: FxBuildHasher.hash_one(queue.map(|it| id_of(call, it))),
                likeness: (line, size.unwrap_or(0).leading_zeros()),
                is_kernel: self.lines[line].kind == ActivityKind::Kernels,
                is_first: launched.as_ref().is_some_and(|it| it.is_first),
            }
        });
        self.timeline.add(Step {
            key,
            end: call.end,
            line: Some(line),
            waits: self.lines[line].kind == ActivityKind::Waiting
                || command.is_some() && call.blocks(),
            polls: matches!(call.id, clGetEventInfo | clSetEventCallback),
            command,
        });
        if !has_succeeded {
            return;
        }
        let made = call
            .rows
            .made
            .iter()
            .map(|it| &it.object)
            .find(|it| it.as_queue().is_some());
        if let Some(queue) = queue.or(made) {
            self.latest_queue = Some(queue.clone());
        }
        if let Some(queue) = self.latest_queue.as_ref().and_then(|it| it.as_queue()) {
            (self.devices.entry(line))
                .or_insert_with(|| (queue.device_name.clone(), queue.processor));
        }
        if let Some(launched) = &launched {
            self.launches
                .add(call, launched, (key, line), &mut self.timeline);
        }
        let mut transfer = Transfer::of(call, key, line);
        let origin = self.downloads.follow(call, transfer.as_mut());
        let seen = Seen {
            call,
            key,
            line,
            launched,
            transfer,
            origin,
        };
        self.habits.watch(&seen, &mut self.timeline);
    }

    fn command(&mut self, command: &Command) {
        if let Execution::Ran { start, end, .. } = command.execution {
            self.timeline
                .note_times(key_of(command.enqueued, &command.thread), start..end);
        }
    }

    fn own_work(&mut self, times: Range<u64>) {
        self.timeline.add_own_work(times);
    }
}

impl Study {
    pub fn with(lab: Lab) -> Self {
        Self {
            launches: Launches::new(lab.samples.iter().map(|it| it.launch.ticks)),
            lab,
            ..Self::default()
        }
    }

    /// Where the time up to `end` went, and the advice. This is where the lab works.
    pub fn conclude(mut self, end: u64) -> (Profile, Vec<Finding>) {
        let books = self.timeline.close(end);
        let mut evidence = Evidence {
            books: &books,
            lines: &self.lines,
            launches: &self.launches,
            devices: &self.devices,
            lab: &mut self.lab,
        };
        let mut pieces: Vec<Advice> = self.habits.advise(&mut evidence);
        let kernels = rules::launches::advise(&mut evidence);
        pieces.extend(kernels.advice);
        let mut notes = kernels.notes;
        if !books.knows_devices() {
            notes.push(format!(
                "no times are known of {} of {}, so their devices look idle, and there is no advice on waits",
                books.unknown,
                counted(books.commands, "command")
            ));
        } else if books.estimated * 100 > books.commands {
            notes.push(format!(
                "{} of {} have no times of their own, and count like the timed ones of their line and size",
                books.estimated,
                counted(books.commands, "command")
            ));
        }
        notes.extend((!self.lab.is_open() && books.commands > 0).then(|| {
            "`clwhy profile` would also compare the data of transfers, and try changes on the device".into()
        }));
        let findings = advice::findings(pieces, books.duration);
        notes.extend(
            findings
                .is_empty()
                .then(|| "clwhy knows of no change that would save a tenth of the run".into()),
        );
        let profile = Profile {
            duration: books.duration,
            own_time: books.own,
            activities: table::activities(&books, &self.lines),
            hot_kernels: kernels.hot,
            notes,
        };
        (profile, findings)
    }
}
