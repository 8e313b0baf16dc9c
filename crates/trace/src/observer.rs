//! What a playback tells its observers. Times are nanoseconds since the start of the run.

use crate::objects::{Arguments, CallLine, Named, Object};
use crate::plan::CallPlan;
use clwhy_api::param::Meaning;
use clwhy_api::{CallId, Effect, Query, Status, queries};
use clwhy_channel::trace::record::{self, Item};
use clwhy_report::plain;
use rustc_hash::FxHashMap;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;
use std::sync::LazyLock;

pub trait Observer {
    /// It has returned, or never will.
    fn call(&mut self, call: &Call);
    /// It has ended, or nothing more will be known of it.
    fn command(&mut self, _command: &Command) {}
    fn memory(&mut self, _change: &Change) {}
    /// The finding with this mark, if it comes to one, is first found at the call with these ticks.
    /// That call may have been told of already.
    fn found(&mut self, _mark: u64, _ticks: u64) {}
    /// clwhy itself has kept a thread of the program's busy.
    fn own_work(&mut self, _times: Range<u64>) {}
}

/// Passes on to several observers what happens within a stretch of time.
pub struct Window<'a> {
    pub times: RangeInclusive<u64>,
    pub observers: Vec<&'a mut dyn Observer>,
}

impl Window<'_> {
    fn touches(&self, start: u64, end: u64) -> bool {
        start <= *self.times.end() && end >= *self.times.start()
    }
}

impl Observer for Window<'_> {
    fn call(&mut self, call: &Call) {
        if self.touches(call.start, call.end) {
            self.observers.iter_mut().for_each(|it| it.call(call));
        }
    }

    fn command(&mut self, command: &Command) {
        let (start, end) = match command.execution {
            Execution::Ran { start, end, .. } => (start, end),
            _ => (command.enqueued, command.enqueued),
        };
        if self.touches(start, end) {
            self.observers.iter_mut().for_each(|it| it.command(command));
        }
    }

    fn memory(&mut self, change: &Change) {
        if change.time <= *self.times.end() {
            let time = change.time.max(*self.times.start());
            let change = Change {
                time,
                is_earlier: time > change.time,
                ..*change
            };
            self.observers.iter_mut().for_each(|it| it.memory(&change));
        }
    }

    fn found(&mut self, mark: u64, ticks: u64) {
        self.observers
            .iter_mut()
            .for_each(|it| it.found(mark, ticks));
    }
}

/// Tells both of everything.
impl<A: Observer, B: Observer> Observer for (A, B) {
    fn call(&mut self, call: &Call) {
        self.0.call(call);
        self.1.call(call);
    }

    fn command(&mut self, command: &Command) {
        self.0.command(command);
        self.1.command(command);
    }

    fn memory(&mut self, change: &Change) {
        self.0.memory(change);
        self.1.memory(change);
    }

    fn found(&mut self, mark: u64, ticks: u64) {
        self.0.found(mark, ticks);
        self.1.found(mark, ticks);
    }

    fn own_work(&mut self, times: Range<u64>) {
        self.0.own_work(times.clone());
        self.1.own_work(times);
    }
}

#[derive(Default)]
pub struct Process {
    pub number: u32,
    pub pid: i32,
    pub name: String,
}

impl Process {
    /// What tells its threads and queues from those of the first process.
    pub fn prefix(&self) -> impl fmt::Display {
        fmt::from_fn(|f| match self.number {
            1 => Ok(()),
            number => write!(f, "process#{number}/"),
        })
    }
}

pub struct Thread {
    pub process: Rc<Process>,
    pub number: u32,
    /// `thread#1`.
    pub label: String,
    /// The system's name for it.
    pub name: String,
}

impl Thread {
    pub fn new(process: Rc<Process>, number: u32, name: String) -> Self {
        let label = format!("{}thread#{number}", process.prefix());
        Self {
            process,
            number,
            label,
            name,
        }
    }
}

pub struct Call {
    pub id: CallId,
    pub thread: Rc<Thread>,
    pub place: Rc<CallLine>,
    /// How many calls of its thread it lies within, as one from a callback may.
    pub depth: usize,
    pub start: u64,
    /// Its start by the probe's own clock, which tells it from all other calls.
    pub ticks: u64,
    /// Of one that never returned, the last time that it was known to run.
    pub end: u64,
    /// How much of that time went to clwhy's own work.
    pub own: u64,
    pub exit: CallEnd,
    pub rows: CallWords,
    /// In a profile: the address and the hash of host memory that it has sent, or has seen arrive.
    pub contents: Vec<[u64; 2]>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CallEnd {
    Returned,
    Exception,
    Never,
}

#[derive(Default, PartialEq)]
pub struct CallWords {
    /// The arguments, then the items of those that the driver reads.
    pub given: Vec<u64>,
    /// The outcome, the result, and then the items of the arguments that the driver writes.
    pub returned: Vec<u64>,
    /// What the handles in each row stood for at its time.
    pub used: Vec<Named>,
    pub made: Vec<Named>,
}

impl CallWords {
    pub fn clear(&mut self) {
        self.given.clear();
        self.returned.clear();
        self.used.clear();
        self.made.clear();
    }

    /// It keeps its allocations.
    pub fn copy(&mut self, other: &Self) {
        self.given.clone_from(&other.given);
        self.returned.clone_from(&other.returned);
        self.used.clone_from(&other.used);
        self.made.clone_from(&other.made);
    }
}

impl Call {
    pub(crate) fn plan(&self) -> &'static CallPlan {
        CallPlan::of(self.id)
    }

    pub fn words(&self) -> &[u64] {
        &self.rows.given[..self.id.spec().params.len()]
    }

    /// The argument of this name, if the call has one.
    pub fn word(&self, name: &str) -> Option<u64> {
        Some(self.rows.given[self.position(name)?])
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.id.spec().params.iter().position(|it| it.0 == name)
    }

    pub fn given_item(&self, position: usize) -> Option<Item<'_>> {
        Item::find(&self.rows.given[self.words().len()..], position)
    }

    pub fn returned_item(&self, position: usize) -> Option<Item<'_>> {
        Item::find(self.rows.returned.get(2..)?, position)
    }

    pub fn status(&self) -> Option<Status> {
        record::status_of(*self.rows.returned.first()?).map(Status)
    }

    pub fn result(&self) -> u64 {
        self.rows.returned.get(1).copied().unwrap_or(0)
    }

    pub fn has_succeeded(&self) -> bool {
        self.exit == CallEnd::Returned
            && match self.status() {
                Some(status) => status.is_success(),
                None => self.id.spec().effect != Effect::Pointer || self.result() != 0,
            }
    }

    pub fn used(&self, word: u64) -> Option<&Named> {
        self.rows.used.iter().find(|it| it.word == word)
    }

    pub fn made(&self, word: u64) -> Option<&Named> {
        self.rows.made.iter().find(|it| it.word == word)
    }

    pub fn query(&self) -> Option<&'static Query> {
        static QUERIES: LazyLock<FxHashMap<u32, &Query>> =
            LazyLock::new(|| queries::ALL.iter().map(|it| (it.code, it)).collect());
        let code = self.words()[self.id.spec().position(Meaning::QueryName)?];
        QUERIES.get(&(code as u32)).copied()
    }

    pub fn is_command(&self) -> bool {
        self.plan().is_command
    }

    /// Whether it is a command that returns only once it has ended.
    pub fn blocks(&self) -> bool {
        let flag = self.id.spec().position(Meaning::Blocking);
        flag.is_some_and(|it| self.words()[it] as u32 != 0)
    }

    /// Without clwhy's own work.
    pub fn duration(&self) -> u64 {
        self.end.saturating_sub(self.start).saturating_sub(self.own)
    }
}

/// Work on a device.
pub struct Command {
    pub call: CallId,
    pub thread: Rc<Thread>,
    pub depth: usize,
    pub place: Rc<CallLine>,
    /// When its call began.
    pub enqueued: u64,
    pub queue: Option<Rc<Object>>,
    /// Its kernel, or the first memory object that it names.
    pub subject: Option<Rc<Object>>,
    pub bytes: Option<u64>,
    /// Global and local; 0 for a dimension that is not given.
    pub work_sizes: [[u64; 3]; 2],
    /// Of a launch: its kernel's, as they were when its call was made.
    pub arguments: Option<Arguments>,
    pub execution: Execution,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Execution {
    /// No two commands in one lane of a queue overlap.
    Ran {
        start: u64,
        end: u64,
        lane: usize,
    },
    Failed(Status),
    /// It was left without an event, to spare the program the cost.
    Skipped,
    /// The program did not wait for it, or the driver gave no times.
    Unknown,
}

impl Command {
    pub fn kernel(&self) -> Option<&str> {
        self.subject.as_ref()?.readable_kernel_name()
    }

    /// Its kernel's name, or else `WriteBuffer` and the like.
    pub fn name(&self) -> &str {
        let call = self.call.name().trim_start_matches("clEnqueue");
        self.kernel().unwrap_or(call)
    }

    pub fn device(&self) -> &str {
        let queue = self.queue.as_ref().and_then(|it| it.as_queue());
        queue.map_or("", |it| &it.device_name)
    }

    pub fn queue_name(&self) -> String {
        let number = self.queue.as_ref().map_or(0, |it| it.number);
        format!("{}queue#{number}", self.thread.process.prefix())
    }

    /// `kernel#1 "scale", global size 64 x 64` or `buffer#2, 4096 bytes`.
    pub fn describe(&self) -> String {
        let mut parts = Vec::from_iter(self.subject.as_ref().map(ToString::to_string));
        for (name, sizes) in ["global", "local"].iter().zip(self.work_sizes) {
            let sizes = sizes.iter().take_while(|it| **it != 0);
            let sizes = Vec::from_iter(sizes.map(u64::to_string)).join(" x ");
            parts.extend((!sizes.is_empty()).then(|| format!("{name} size {sizes}")));
        }
        parts.extend(self.bytes.map(|bytes| format!("{bytes} bytes")));
        plain(&parts.join(", ")).into_owned()
    }
}

/// Memory has been created or freed.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub time: u64,
    pub process: &'a Process,
    /// Where it was created.
    pub place: &'a Rc<CallLine>,
    pub bytes: i64,
    /// What its process now holds.
    pub total: i64,
    /// Only the end of its process has freed it.
    pub is_leftover: bool,
    /// It happened before a [`Window`], and has the time of that one's start.
    pub is_earlier: bool,
}
