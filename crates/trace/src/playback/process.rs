//! One process of a trace: its records become calls, commands and changes of memory.

use super::commands::{Commands, command_of};
use super::effects::{self, CallEffects};
use super::stream::{OpenCall, Stream};
use crate::objects::{CallLine, Objects};
use crate::observer::{Call, CallEnd, CallWords, Change, Execution, Observer, Process, Thread};
use clwhy_api::CallId;
use clwhy_channel::trace::record::{self, Fact, Malformed};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::rc::Rc;

/// Only callbacks nest calls, each with a driver's frames on the stack.
const DEEPEST_NESTING: usize = 4096;

#[derive(Default)]
pub struct ProcessState {
    identity: Rc<Process>,
    pub streams: BTreeMap<u32, Stream>,
    pub places: FxHashMap<u32, Rc<CallLine>>,
    objects: Objects,
    commands: Commands,
    threads: u32,
    memory: i64,
    /// Those of the last call, so that the next allocates nothing.
    spare: CallWords,
}

impl ProcessState {
    pub fn new(identity: Process) -> Self {
        Self {
            identity: Rc::new(identity),
            ..Self::default()
        }
    }

    /// Takes the next record of a stream.
    pub fn step(
        &mut self,
        stream: u32,
        time: u64,
        observer: &mut dyn Observer,
    ) -> Result<(), Malformed> {
        let stream = self.streams.get_mut(&stream).ok_or(Malformed)?;
        match stream.next_record()? {
            (tag @ record::CALL.., row) => {
                let mut rows = std::mem::take(&mut self.spare);
                rows.given.extend(row);
                let site = (tag - record::CALL) as usize;
                let (id, place) = (stream.sites[site].id, stream.sites[site].place.clone());
                if rows.given.len() < id.spec().params.len() || stream.open.len() >= DEEPEST_NESTING
                {
                    return Err(Malformed);
                }
                let mut call = Call {
                    id,
                    place,
                    thread: stream.thread.clone().ok_or(Malformed)?,
                    depth: stream.open.len(),
                    start: time,
                    ticks: stream.ticks,
                    end: time,
                    exit: CallEnd::Never,
                    rows,
                    own: 0,
                    contents: Vec::new(),
                };
                effects::name_arguments(&self.objects, &mut call);
                (stream.marks.drain(..)).for_each(|mark| observer.found(mark, call.ticks));
                stream.open.push(OpenCall {
                    call,
                    site,
                    facts: Vec::new(),
                    has_timed_command: false,
                    passed_on: time,
                });
            }
            (record::RETURN, row) => {
                let mut returned = std::mem::take(&mut self.spare.returned);
                returned.extend(row);
                let mut open = stream.open.pop().ok_or(Malformed)?;
                (open.call.end, open.call.exit) = (time, CallEnd::Returned);
                open.call.rows.returned = returned;
                self.conclude(open, observer);
            }
            (record::UNWIND, []) => {
                let mut call = stream.open.pop().ok_or(Malformed)?.call;
                (call.end, call.exit) = (time, CallEnd::Exception);
                observer.call(&call);
            }
            (record::FACT, row) => match Fact::from_row(row).ok_or(Malformed)? {
                Fact::Thread { name } => {
                    close_calls(stream, time, observer);
                    self.threads += 1;
                    stream.thread =
                        Some(Thread::new(self.identity.clone(), self.threads, name).into());
                }
                Fact::Site {
                    number,
                    call,
                    arguments,
                    stack,
                } => {
                    let fits = |it: &CallId| it.spec().params.len() == usize::from(arguments);
                    let id = CallId::from_name(&call).filter(fits).ok_or(Malformed)?;
                    let unknown = || CallLine {
                        line: "an unknown place".into(),
                        ..CallLine::default()
                    };
                    let place = self.places.entry(stack).or_insert_with(|| unknown().into());
                    stream.set_site(number as usize, id, place.clone())?;
                }
                fact => stream.open.last_mut().ok_or(Malformed)?.facts.push(fact),
            },
            (record::FOUND, &[mark, 0]) => stream.marks.push(mark),
            (record::FOUND, &[mark, ticks]) => observer.found(mark, ticks),
            (record::OWN, &[length]) => {
                for open in &mut stream.open {
                    open.call.own = open.call.own.saturating_add(length);
                }
                observer.own_work(time.saturating_sub(length)..time);
            }
            (record::CONTENTS, &[address, hash]) => {
                let open = stream.open.last_mut().ok_or(Malformed)?;
                open.call.contents.push([address, hash]);
            }
            (record::COMMAND, []) => stream.open.last_mut().ok_or(Malformed)?.passed_on = time,
            (record::COMMAND, &[event, queue]) => {
                let open = stream.open.last_mut().ok_or(Malformed)?;
                open.has_timed_command = true;
                let queue = self.objects.find(queue).map(|it| it.object);
                let command = command_of(&open.call, queue, Execution::Unknown);
                let earlier = self.commands.expect(event, command, [open.passed_on, time]);
                earlier.inspect(|it| observer.command(it));
            }
            (record::TIMES, &[event, status, ref times @ ..]) => {
                let times = times.try_into().ok();
                let ended = self.commands.end(event, status as i32, times);
                ended.inspect(|it| observer.command(it));
            }
            _ => return Err(Malformed),
        }
        Ok(())
    }

    fn conclude(&mut self, open: OpenCall, observer: &mut dyn Observer) {
        let mut call = open.call;
        let time = call.end;
        let mut account = |place: &Rc<CallLine>, bytes: i64| {
            if bytes != 0 {
                self.memory = self.memory.saturating_add(bytes);
                observer.memory(&Change {
                    time,
                    process: &self.identity,
                    place,
                    bytes,
                    total: self.memory,
                    is_leftover: false,
                    is_earlier: false,
                });
            }
        };
        let mut effects = CallEffects {
            objects: &mut self.objects,
            facts: open.facts,
            account: &mut account,
        };
        effects.of_returned(&mut call);
        observer.call(&call);
        if call.plan().is_command && call.has_succeeded() && !open.has_timed_command {
            observer.command(&command_of(&call, None, Execution::Skipped));
        }
        self.spare = call.rows;
        self.spare.clear();
    }

    /// Nothing more will come of it.
    pub fn end(mut self, time: u64, observer: &mut dyn Observer) {
        for stream in self.streams.values_mut() {
            close_calls(stream, time, observer);
        }
        for command in self.commands.abandon() {
            observer.command(&command);
        }
        for memory in self.objects.memory_in_use().filter(|it| it.bytes > 0) {
            self.memory = self.memory.saturating_sub(memory.bytes as i64);
            observer.memory(&Change {
                time,
                process: &self.identity,
                place: &memory.place,
                bytes: -(memory.bytes as i64),
                total: self.memory,
                is_leftover: true,
                is_earlier: false,
            });
        }
    }
}

fn close_calls(stream: &mut Stream, time: u64, observer: &mut dyn Observer) {
    while let Some(OpenCall { mut call, .. }) = stream.open.pop() {
        call.end = time.max(call.start);
        observer.call(&call);
    }
}
