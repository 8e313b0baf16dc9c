//! Merges the streams of a trace by time.
//!
//! A thread publishes a record before another can learn of its effect. So the records up to a
//! round's ticks hold every cause of each of them, and can be played back once that round is stored.

mod arguments;
mod clock;
mod commands;
mod effects;
mod process;
mod programs;
mod stream;

use crate::file::{Chunk, Reader, Remark, TraceError};
use crate::objects::CallLine;
use crate::observer::{Call, Observer, Process};
use crate::units;
use clock::HostClock;
use clwhy_report::Report;
use clwhy_report::terminal::Renderer;
pub use commands::bytes_of;
use process::ProcessState;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::io::Read;
use std::rc::Rc;

const BAD_RECORD: TraceError = TraceError::Senseless("a record of calls cannot be decoded");
const NO_PROCESS: TraceError = TraceError::Senseless("it speaks of a process that never started");

/// The run as a whole.
#[derive(Default)]
pub struct Overview {
    pub command: Vec<String>,
    pub folder: String,
    /// In nanoseconds.
    pub duration: u64,
    /// The program's exit status and the findings, unless the trace is cut off.
    pub ending: Option<(i32, Report)>,
    /// Of the file, in bytes.
    pub size: u64,
}

impl Overview {
    /// Why a stretch that begins at this time has nothing to show.
    pub fn ends_before(&self, time: u64) -> Option<String> {
        let (time, end) = (time > self.duration).then_some((time, self.duration))?;
        let (time, end) = (units::seconds(time), units::seconds(end));
        Some(format!("the trace ends at {end} seconds, before {time}"))
    }

    /// What the user must know of a trace that lacks its end.
    pub fn cut(&self) -> Option<String> {
        let (size, time) = (self.size, units::duration(self.duration));
        self.ending.is_none().then(|| {
            format!(
                "the trace is truncated: it is cut off after {size} bytes, {time} into the run; later calls are missing, and so are the findings, which are stored last"
            )
        })
    }
}

#[derive(Default)]
pub struct Playback {
    overview: Overview,
    clock: HostClock,
    processes: BTreeMap<u32, ProcessState>,
    /// The time of the latest record.
    reached: u64,
}

impl Playback {
    /// Tells the observer of all that a file holds.
    pub fn read(
        mut reader: Reader<impl Read>,
        observer: &mut dyn Observer,
    ) -> Result<Overview, TraceError> {
        let mut playback = Self::default();
        while let Some(chunk) = reader.next_chunk()? {
            if playback.overview.ending.is_some() {
                return Err(TraceError::Senseless("it goes on after its end"));
            }
            playback.feed(chunk, observer)?;
        }
        if playback.overview.ending.is_none() {
            // The cut may go through the last record of one stream.
            while playback.advance(u64::MAX, observer).is_err() {}
            playback.overview.duration = playback.reached;
            playback.end_processes(observer);
        }
        playback.overview.size = reader.offset;
        Ok(playback.overview)
    }

    pub fn feed(&mut self, chunk: Chunk, observer: &mut dyn Observer) -> Result<(), TraceError> {
        match chunk {
            Chunk::Round { ticks, nanoseconds } => {
                self.settle(observer)?;
                self.clock.read(ticks, nanoseconds);
            }
            Chunk::Records {
                process,
                stream,
                bytes,
            } => {
                let streams = &mut self.processes.get_mut(&process).ok_or(NO_PROCESS)?.streams;
                streams.entry(stream).or_default().append(&bytes);
            }
            Chunk::Remark(Remark::Start { command, folder }) => {
                (self.overview.command, self.overview.folder) = (command, folder);
            }
            Chunk::Remark(Remark::Process { number, pid, name }) => {
                let process = ProcessState::new(Process { number, pid, name });
                self.processes.insert(number, process);
            }
            Chunk::Remark(Remark::Stack {
                process,
                number,
                frames,
            }) => {
                let renderer = Renderer::new(usize::MAX).relative_to(&self.overview.folder);
                let mut lines = frames.iter().map(|it| renderer.place(it));
                let places = &mut self.processes.get_mut(&process).ok_or(NO_PROCESS)?.places;
                if let (Some(line), caller) = (lines.next(), lines.next()) {
                    let place = CallLine {
                        line,
                        caller,
                        frames,
                    };
                    places.insert(number, Rc::new(place));
                }
            }
            Chunk::Remark(Remark::Gone { process }) => {
                self.settle(observer)?;
                let process = self.processes.remove(&process).ok_or(NO_PROCESS)?;
                process.end(self.clock.latest().1, observer);
            }
            Chunk::Remark(Remark::End { status, report }) => {
                self.overview.ending = Some((status, *report));
                self.finish(observer)?;
            }
        }
        Ok(())
    }

    /// Plays back the latest round, all of whose chunks have been fed.
    pub fn settle(&mut self, observer: &mut dyn Observer) -> Result<(), TraceError> {
        self.advance(self.clock.latest().0, observer)
    }

    /// No more records will come. Returns the run's duration.
    pub fn finish(&mut self, observer: &mut dyn Observer) -> Result<u64, TraceError> {
        self.advance(u64::MAX, observer)?;
        self.overview.duration = self.reached.max(self.clock.latest().1);
        self.end_processes(observer);
        Ok(self.overview.duration)
    }

    /// The call that has been running for the longest time.
    pub fn oldest_open_call(&self) -> Option<&Call> {
        let streams = self.processes.values().flat_map(|it| it.streams.values());
        let calls = streams.filter_map(|it| Some(&it.open.last()?.call));
        calls.min_by_key(|it| it.start)
    }

    fn end_processes(&mut self, observer: &mut dyn Observer) {
        for process in std::mem::take(&mut self.processes).into_values() {
            process.end(self.overview.duration, observer);
        }
    }

    /// After an error, the stream at fault has no records left.
    fn advance(&mut self, limit: u64, observer: &mut dyn Observer) -> Result<(), TraceError> {
        let mut heads = BinaryHeap::new();
        for (&process, state) in &self.processes {
            for (&stream, records) in &state.streams {
                heads.extend((records.next_ticks()).map(|it| Reverse((it, process, stream))));
            }
        }
        while let Some(Reverse((ticks, number, stream))) = heads.pop().filter(|it| it.0.0 <= limit)
        {
            let process = self.processes.get_mut(&number).ok_or(NO_PROCESS)?;
            let until = heads.peek().map_or(limit, |it| it.0.0.min(limit));
            let mut next = Some(ticks);
            while let Some(ticks) = next.filter(|it| *it <= until) {
                let time = self.clock.time(ticks);
                if process.step(stream, time, observer).is_err() {
                    process.streams.entry(stream).or_default().discard();
                    return Err(BAD_RECORD);
                }
                self.reached = self.reached.max(time);
                next = process.streams[&stream].next_ticks();
            }
            heads.extend(next.map(|it| Reverse((it, number, stream))));
        }
        Ok(())
    }
}
