//! The timeline in the Trace Event Format, which Perfetto and `chrome://tracing` open.

use crate::observer::{Call, Change, Command, Execution, Observer, Process};
use crate::spell::Spelling;
use crate::units::microseconds;
use crate::{Overview, tables::Tables};
use clwhy_report::plain;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Value, json};
use std::fmt::Arguments;
use std::io::{self, Write};

/// The lanes of queues are shown as threads, with numbers past any that a viewer can load.
const FIRST_LANE: u32 = 1_000_000;

pub struct Timeline<W> {
    output: W,
    error: Option<io::Error>,
    events: u64,
    processes: FxHashSet<u32>,
    threads: FxHashSet<(u32, u32)>,
    /// By process, queue and lane.
    lanes: FxHashMap<(u32, u64, usize), u32>,
    /// The process, time and total of a change of memory that the next may supersede.
    level: Option<(u32, u64, i64)>,
}

impl<W: Write> Timeline<W> {
    pub fn new(mut output: W) -> Self {
        Self {
            error: write!(output, r#"{{"displayTimeUnit":"ns","traceEvents":["#).err(),
            output,
            events: 0,
            processes: FxHashSet::default(),
            threads: FxHashSet::default(),
            lanes: FxHashMap::default(),
            level: None,
        }
    }

    /// Returns how many events it has.
    pub fn finish(mut self, overview: &Overview, tables: &Tables) -> io::Result<u64> {
        self.write_level();
        if let Some(cut) = overview.cut() {
            let (time, args) = (microseconds(overview.duration), json!({ "reason": cut }));
            let pid = self.processes.iter().min().copied().unwrap_or(1);
            self.write(format_args!(
                r#""ph":"i","s":"g","name":"the trace is cut off here","pid":{pid},"tid":1,"ts":{time},"args":{args}"#
            ));
        }
        let notes = Vec::from_iter(overview.cut().into_iter().chain(tables.notes()));
        let about = json!({ "command": overview.command, "notes": notes });
        self.error.map_or(Ok(()), Err)?;
        writeln!(self.output, "\n],\"otherData\":{about}}}")?;
        self.output.flush().map(|()| self.events)
    }

    fn write(&mut self, fields: Arguments) {
        let separator = if self.events == 0 { "" } else { "," };
        self.events += 1;
        if self.error.is_none() {
            self.error = write!(self.output, "{separator}\n{{{fields}}}").err();
        }
    }

    fn name(&mut self, what: &str, pid: u32, tid: u32, name: &str) {
        let args = json!({ "name": plain(name) });
        self.write(format_args!(
            r#""ph":"M","name":"{what}_name","pid":{pid},"tid":{tid},"args":{args}"#
        ));
    }

    fn introduce(&mut self, process: &Process) -> u32 {
        if self.processes.insert(process.number) {
            let name = format!("{} (pid {})", process.name, process.pid);
            self.name("process", process.number, 0, &name);
        }
        process.number
    }

    fn write_level(&mut self) {
        if let Some((pid, time, bytes)) = self.level.take() {
            let time = microseconds(time);
            self.write(format_args!(
                r#""ph":"C","name":"memory","pid":{pid},"tid":0,"ts":{time},"args":{{"bytes":{bytes}}}"#
            ));
        }
    }
}

impl<W: Write> Observer for Timeline<W> {
    fn call(&mut self, call: &Call) {
        let (thread, is_stable) = (&call.thread, false);
        let (pid, tid) = (self.introduce(&thread.process), thread.number);
        if self.threads.insert((pid, tid)) {
            let name = format!("{} {}", thread.label, thread.name);
            self.name("thread", pid, tid, &name);
        }
        let (name, line) = (call.id, Value::from(&*call.place.line));
        let whole = Value::from(Spelling { call, is_stable }.whole().to_string());
        let category = match call.has_succeeded() {
            true => "call",
            false => "call,failed",
        };
        let (start, duration) = (microseconds(call.start), microseconds(call.duration()));
        self.write(format_args!(
            r#""ph":"X","cat":"{category}","name":"{name}","pid":{pid},"tid":{tid},"ts":{start},"dur":{duration},"args":{{"call":{whole},"at":{line}}}"#
        ));
    }

    fn command(&mut self, command: &Command) {
        let (Execution::Ran { start, end, lane }, Some(queue)) =
            (command.execution, &command.queue)
        else {
            return;
        };
        let pid = self.introduce(&command.thread.process);
        let next = FIRST_LANE + self.lanes.len() as u32;
        let tid = *self.lanes.entry((pid, queue.number, lane)).or_insert(next);
        if tid == next {
            let name = format!("{} on {}", command.queue_name(), command.device());
            self.name("thread", pid, tid, &name);
        }
        let category = command.kernel().map_or("transfer", |_| "kernel");
        let name = Value::from(plain(command.name()));
        let mut args = json!({ "command": command.describe(), "at": command.place.line });
        if let Some(bytes) = command.bytes {
            args["bytes"] = bytes.into();
        }
        let (start, duration) = (microseconds(start), microseconds(end - start));
        self.write(format_args!(
            r#""ph":"X","cat":"{category}","name":{name},"pid":{pid},"tid":{tid},"ts":{start},"dur":{duration},"args":{args}"#
        ));
        // One nanosecond in, the arrow cannot be taken for one from the call before.
        let enqueued = microseconds(command.enqueued.saturating_add(1));
        let (id, thread) = (self.events, command.thread.number);
        let arrow = format!(r#""cat":"enqueue","name":"enqueue","id":{id},"pid":{pid}"#);
        self.write(format_args!(
            r#""ph":"s",{arrow},"tid":{thread},"ts":{enqueued}"#
        ));
        self.write(format_args!(
            r#""ph":"f","bp":"e",{arrow},"tid":{tid},"ts":{start}"#
        ));
    }

    fn memory(&mut self, change: &Change) {
        let now = (self.introduce(change.process), change.time);
        if self.level.is_some_and(|(pid, time, _)| (pid, time) != now) {
            self.write_level();
        }
        self.level = Some((now.0, now.1, change.total));
    }
}
