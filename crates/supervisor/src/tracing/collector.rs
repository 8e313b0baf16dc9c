//! Empties the probes' rings, round after round, into the trace and the log.

use super::live_log::LiveLog;
use super::{Destinations, TraceFile};
use crate::symbols::Symbolizer;
use clwhy_channel::Listener;
use clwhy_channel::ring::Reader;
use clwhy_channel::trace::Note;
use clwhy_sys::clock::Clock;
use clwhy_sys::process::is_gone;
use clwhy_trace::file::{Chunk, Remark};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// Between rounds, unless a ring fills sooner. It bounds what is lost if clwhy itself is killed.
const PAUSE: Duration = Duration::from_millis(10);
const PAUSE_BETWEEN_ROLL_CALLS: Duration = Duration::from_millis(100);
const QUIET_ROUNDS_BEFORE_A_WAIT_SHOWS: u64 = 20;
/// Of each stack: enough to get past a program's helpers.
const STORED_FRAMES: usize = 8;

type Collected = (Option<TraceFile>, anyhow::Result<()>);

pub struct Collector {
    events: Sender<RingNews>,
    thread: JoinHandle<Collected>,
}

enum RingNews {
    Ring(Reader),
    Nudge,
    Stop,
}

struct Rings {
    number: u32,
    notes: Reader,
    threads: Vec<Reader>,
    has_name: bool,
    /// An `exec` has put another in its place.
    is_replaced: bool,
}

struct Rounds {
    clock: Clock,
    start: Instant,
    roll_call: Instant,
    processes: Vec<Rings>,
    numbered: u32,
    /// How many in a row have found nothing.
    quiet: u64,
    symbolizer: Symbolizer,
    trace: Option<TraceFile>,
    log: Option<LiveLog>,
}

impl Collector {
    pub fn start(listener: Listener, clock: Clock, first: Remark, to: Destinations) -> Self {
        let (events, inbox) = mpsc::channel();
        let news = events.clone();
        // A round can be slow, for the sake of symbols, and no new thread should wait for that.
        std::thread::spawn(move || {
            let tell =
                |it: Option<Reader>| _ = news.send(it.map_or(RingNews::Nudge, RingNews::Ring));
            loop {
                Reader::accept(&listener, tell);
            }
        });
        let start = Instant::now();
        let thread = std::thread::spawn(move || {
            let mut rounds = Rounds {
                clock,
                start,
                roll_call: start,
                processes: Vec::new(),
                numbered: 0,
                quiet: 0,
                symbolizer: Symbolizer::default(),
                trace: to.0,
                log: to.1.map(LiveLog::new),
            };
            rounds.put(Chunk::Remark(first));
            rounds.put(rounds.read_clocks());
            while rounds.next(&inbox) {}
            (rounds.trace, rounds.log.map_or(Ok(()), LiveLog::close))
        });
        Self { events, thread }
    }

    /// Makes the next round the last, from any thread.
    pub fn stopper(&self) -> impl FnOnce() + Send + use<> {
        let events = self.events.clone();
        move || _ = events.send(RingNews::Stop)
    }

    pub fn stop(self) -> Collected {
        self.stopper()();
        let lost = |_| (None, Err(anyhow::anyhow!("the recording of calls failed")));
        self.thread.join().unwrap_or_else(lost)
    }
}

impl Rounds {
    fn put(&mut self, chunk: Chunk) {
        if let Some(trace) = &mut self.trace {
            trace.store(&chunk);
        }
        if let Some(log) = &mut self.log {
            log.feed(chunk);
        }
    }

    /// The best of a few tries, since this thread may be interrupted between the two clocks.
    fn read_clocks(&self) -> Chunk {
        let read = |_| {
            let (before, time, after) =
                (self.clock.ticks(), self.start.elapsed(), self.clock.ticks());
            (after.wrapping_sub(before), after, time.as_nanos() as u64)
        };
        let (_, ticks, nanoseconds) = (0..4).map(read).min().unwrap_or_default();
        Chunk::Round { ticks, nanoseconds }
    }

    /// A process's first ring is that of its notes.
    fn admit(&mut self, ring: Reader) {
        let mut processes = self.processes.iter_mut();
        if let Some(process) = processes.rfind(|it| it.notes.process == ring.process) {
            return process.threads.push(ring);
        }
        let earlier = self.processes.iter_mut();
        earlier.for_each(|it| it.is_replaced |= it.notes.pid == ring.pid && ring.pid != 0);
        self.numbered += 1;
        self.processes.push(Rings {
            number: self.numbered,
            notes: ring,
            threads: Vec::new(),
            has_name: false,
            is_replaced: false,
        });
    }

    /// False after the last round.
    fn next(&mut self, inbox: &Receiver<RingNews>) -> bool {
        let first = inbox.recv_timeout(PAUSE).ok();
        // Who was gone before the clocks are read has no later record.
        let has_ended = |it: &&Rings| it.is_replaced || is_gone(it.notes.pid);
        let mut gone = Vec::new();
        if self.roll_call.elapsed() > PAUSE_BETWEEN_ROLL_CALLS {
            gone.extend(self.processes.iter().filter(has_ended).map(|it| it.number));
            self.roll_call = Instant::now();
        }
        let mut chunks = vec![self.read_clocks()];
        let mut is_last = false;
        for event in first.into_iter().chain(inbox.try_iter()) {
            match event {
                RingNews::Ring(ring) => self.admit(ring),
                RingNews::Nudge => {}
                RingNews::Stop => is_last = true,
            }
        }
        for process in &mut self.processes {
            process.take(&mut self.symbolizer, &mut chunks);
        }
        let is_over = |it: &mut Rings| gone.contains(&it.number);
        for rings in self.processes.extract_if(.., is_over) {
            let process = rings.number;
            if rings.has_name {
                chunks.push(Chunk::Remark(Remark::Gone { process }));
            }
        }
        self.quiet = if chunks.len() > 1 { 0 } else { self.quiet + 1 };
        // Records that came after the reading of the clocks need one more.
        if self.quiet <= 1 || is_last {
            chunks.into_iter().for_each(|chunk| self.put(chunk));
        }
        match (&mut self.log, self.quiet) {
            (Some(log), ..=1) => log.catch_up(),
            (Some(log), QUIET_ROUNDS_BEFORE_A_WAIT_SHOWS) => log.show_open_call(),
            _ => {}
        }
        !is_last
    }
}

impl Rings {
    /// Notes are taken last and stored first, so each precedes the records that need it.
    fn take(&mut self, symbolizer: &mut Symbolizer, chunks: &mut Vec<Chunk>) {
        let process = self.number;
        let records = Vec::from_iter(self.threads.iter_mut().map(Reader::take));
        for note in Note::all_in(&self.notes.take()) {
            self.has_name = true;
            chunks.push(Chunk::Remark(match note {
                Note::Process(name) => Remark::Process {
                    number: process,
                    pid: self.notes.pid,
                    name,
                },
                Note::Stack(number, stack) => {
                    let mut frames = symbolizer.locate(&stack).stack;
                    frames.truncate(STORED_FRAMES);
                    Remark::Stack {
                        process,
                        number,
                        frames,
                    }
                }
            }));
        }
        let records = (0..).zip(records).filter(|(_, bytes)| !bytes.is_empty());
        chunks.extend(records.map(|(stream, bytes)| Chunk::Records {
            process,
            stream,
            bytes,
        }));
    }
}
