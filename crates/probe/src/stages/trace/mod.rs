//! Records calls and device commands for a trace. Names, words and times are made elsewhere.

mod commands;
mod contents;
mod facts;
mod items;
mod marks;
mod profiling;
mod queues;
mod sampler;
mod stream;

pub use commands::perform;
pub use profiling::may_reveal_timing;

use crate::runtime::marks::{MARKER, TracedCall};
use crate::runtime::python::Python;
use crate::runtime::{CallInProgress, PerProcess, Process, Thread, own_time};
use crate::{arch, os};
use clwhy_api::{CallId, MAX_PARAMS};
use clwhy_channel::ring;
use clwhy_channel::trace::record::{self, Fact};
use clwhy_channel::trace::{Note, TraceSettings};
use clwhy_channel::{Module, ProcessId};
use clwhy_model::host::CallOrigin;
use clwhy_model::{Outcome, StackId, lock};
use items::RecordPlan;
use queues::{EventsToCollect, TimedQueues};
use rustc_hash::{FxHashMap, FxHashSet};
use sampler::CommandSampler;
use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, RandomState};
use std::sync::Mutex;
use std::time::Duration;
use stream::RecordStream;

static RECORDER: PerProcess<Recorder> = PerProcess::new();
arch::thread_variable!(fn with_own_writer("clwhy_writer": Cell<Option<&'static ThreadRecorder>>));

pub fn start(settings: Option<&TraceSettings>, follows_stages: bool) {
    RECORDER.set(settings.and_then(|it| Recorder::new(it, follows_stages)));
    MARKER.get_or_init(|| marks::put);
    own_time::RECORDER.get_or_init(|| put_own_time);
}

fn put_own_time(time: Duration) {
    if let Some(writer) = Thread::attached().and_then(writer_of) {
        writer.put(record::OWN, &[time.as_nanos() as u64]);
    }
}

#[inline(always)]
pub fn is_on() -> bool {
    RECORDER.get().is_some()
}

/// The calling thread's, once a call of that has been recorded.
#[inline(always)]
fn writer_of(thread: &Thread) -> Option<&'static ThreadRecorder> {
    with_own_writer(Cell::get).filter(|it| std::ptr::eq(it.thread, thread))
}

/// Records a call, right before it goes on.
#[inline(always)]
pub fn begin(call: &CallInProgress, words: &[u64]) -> Option<RecordedCall<'static>> {
    let first = || Some(RECORDER.get()?.attach(call.thread));
    writer_of(call.thread).or_else(first)?.begin(call, words)
}

/// One for each process.
struct Recorder {
    settings: TraceSettings,
    key: ProcessId,
    /// By call.
    plans: Vec<RecordPlan>,
    has_python: bool,
    /// Other stages may spend long on a command before it gets here.
    follows_stages: bool,
    /// For the records of threads that have no stream.
    threadless: Mutex<Option<RecordStream>>,
    notes: Mutex<NoteWriter>,
    queues: TimedQueues,
    parameters: facts::KnownParameters,
    /// The state of a thread that has ended serves the next new one, and so does its writer.
    writers: Mutex<Vec<&'static ThreadRecorder>>,
}

struct NoteWriter {
    ring: ring::Writer,
    stacks: FxHashSet<StackId>,
    modules: Vec<Module>,
    modules_generation: u64,
}

/// One for each thread, which writes to it at every call. So it shares no cache line.
#[repr(align(128))]
pub struct ThreadRecorder {
    recorder: &'static Recorder,
    thread: &'static Thread,
    /// Never borrowed while code of the program's can run, unless a signal brings that about.
    stream: RefCell<Option<RecordStream>>,
    /// The commands to look after once the call's own time is taken.
    due: Cell<Option<EventsToCollect>>,
    sampler: RefCell<CommandSampler>,
    downloads: RefCell<contents::Downloads>,
    /// By native stack: whether the call may wait for the interpreter's lock.
    may_wait: RefCell<FxHashMap<StackId, bool>>,
}

// SAFETY: only the thread that has taken `thread` touches the other fields.
unsafe impl Sync for ThreadRecorder {}

/// A call that has been recorded, and has not returned.
pub struct RecordedCall<'a> {
    writer: &'a ThreadRecorder,
    site: usize,
}

impl RecordedCall<'_> {
    /// Right after the call has returned. The words are those that went on.
    #[inline(always)]
    pub fn finish(self, call: &CallInProgress, words: &[u64], outcome: Outcome) {
        let Self { writer, site } = *std::mem::ManuallyDrop::new(self);
        writer.finish(call, site, words, outcome);
    }
}

impl Drop for RecordedCall<'_> {
    #[cold]
    fn drop(&mut self) {
        self.writer.put(record::UNWIND, &[]);
    }
}

impl NoteWriter {
    fn send(&mut self, note: &Note) {
        let bytes = note.to_bytes();
        if bytes.len() <= ring::LARGEST_PIECE && (self.ring.has_room() || self.ring.make_room()) {
            (self.ring).write(|piece| bytes.iter().for_each(|byte| piece.put(*byte)));
        }
    }
}

impl Recorder {
    fn new(settings: &TraceSettings, follows_stages: bool) -> Option<Self> {
        // Process ids repeat, in containers and over time.
        let key = ProcessId(RandomState::new().hash_one(std::process::id()) | 1);
        let mut notes = NoteWriter {
            ring: ring::Writer::open(&settings.socket, key)?,
            stacks: FxHashSet::default(),
            modules: Vec::new(),
            modules_generation: 0,
        };
        let program = std::env::current_exe().unwrap_or_default();
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        notes.send(&Note::Process(name.into()));
        Some(Self {
            settings: settings.clone(),
            key,
            plans: CallId::ALL.iter().copied().map(RecordPlan::of).collect(),
            has_python: os::global_symbol(c"Py_IsInitialized") != 0,
            follows_stages,
            threadless: Mutex::default(),
            notes: Mutex::new(notes),
            queues: TimedQueues::default(),
            parameters: Mutex::default(),
            writers: Mutex::default(),
        })
    }

    /// At the first call of a thread.
    #[cold]
    fn attach(&'static self, thread: &'static Thread) -> &'static ThreadRecorder {
        os::keeping_errno(|| {
            let mut writers = lock(&self.writers);
            let known = writers
                .iter()
                .find(|it| std::ptr::eq(it.thread, thread))
                .copied();
            let writer = known.unwrap_or_else(|| {
                let writer = Box::leak(Box::new(ThreadRecorder {
                    recorder: self,
                    thread,
                    stream: RefCell::new(None),
                    due: Cell::new(None),
                    sampler: RefCell::default(),
                    downloads: RefCell::default(),
                    may_wait: RefCell::default(),
                }));
                writers.push(writer);
                writer
            });
            drop(writers);
            with_own_writer(|it| it.set(Some(writer)));
            writer.announce_thread();
            writer
        })
    }

    fn note_stack(&self, process: &Process, id: StackId) {
        if lock(&self.notes).stacks.contains(&id) {
            return;
        }
        // The dynamic linker's lock comes first: a constructor that makes a call holds it.
        let generation = os::modules_generation();
        let is_stale = lock(&self.notes).modules_generation != generation;
        let modules = is_stale.then(os::modules);
        let mut notes = lock(&self.notes);
        if let Some(modules) = modules {
            (notes.modules, notes.modules_generation) = (modules, generation);
        }
        if notes.stacks.insert(id) {
            let stack = process.shared.stack(id).place(&notes.modules);
            notes.send(&Note::Stack(id.0, stack));
        }
    }
}

impl ThreadRecorder {
    fn announce_thread(&self) {
        let mut stream = self.stream.borrow_mut();
        if stream.is_none() {
            *stream = RecordStream::open(&self.recorder.settings, self.recorder.key);
        }
        if let Some(stream) = &mut *stream {
            let name = os::thread_name();
            stream.put_fact(stream.now(), &Fact::Thread { name });
        }
    }

    #[inline(always)]
    fn with_stream<R>(&self, write: impl FnOnce(&mut RecordStream) -> R) -> Option<R> {
        self.stream.try_borrow_mut().ok()?.as_mut().map(write)
    }

    #[inline(always)]
    fn begin(&self, call: &CallInProgress, words: &[u64]) -> Option<RecordedCall<'_>> {
        let recorder = self.recorder;
        let stack = match recorder.has_python {
            true => self.stack_with_script(call),
            false => call.stack(),
        };
        // On the full path, the words may hold a pointer that the probe has lent.
        let given = (words.len() == MAX_PARAMS).then(|| call.words());
        let plan = &recorder.plans[call.id as usize];
        let words = given.as_ref().map_or(words, |it| &it[..plan.arguments]);
        let site = self.with_stream(
            #[inline(always)]
            |stream| {
                let introduce = || recorder.note_stack(call.thread.process, stack);
                let site = stream.site(call.id, stack, introduce)?;
                let row = stream.new_row();
                plan.note_arguments(call, words, row);
                stream.put_call(site).then(|| {
                    call.traced.set(TracedCall(stream.latest_ticks()));
                    site
                })
            },
        )??;
        Some(RecordedCall { writer: self, site })
    }

    #[inline(always)]
    fn finish(&self, call: &CallInProgress, site: usize, words: &[u64], outcome: Outcome) {
        let now = self.recorder.settings.clock.ticks();
        let plan = &self.recorder.plans[call.id as usize];
        let has_succeeded = !outcome.is_refusal(call.id);
        let is_described = plan.has_facts || plan.moves_data && self.recorder.settings.profiles;
        // Its record must come after the return, whose time lies before it.
        let own = (is_described && has_succeeded).then(own_time::OwnWork::begin);
        if own.is_some() {
            self.describe(call, words, outcome.returned, now);
        }
        let returned = if plan.has_result { outcome.returned } else { 0 };
        self.with_stream(
            #[inline(always)]
            |stream| {
                let row = stream.new_row();
                row.extend([record::outcome(outcome.status.map(|it| it.0)), returned]);
                if has_succeeded {
                    plan.note_results(call, words, row);
                }
                stream.put_return(site, now)
            },
        );
        drop(own);
        if let Some(scope) = self.due.take() {
            self.recorder.queues.collect(self, scope);
        }
    }

    /// Records what the arguments of a call that has succeeded do not show.
    #[cold]
    fn describe(&self, call: &CallInProgress, words: &[u64], returned: u64, now: u64) {
        let plan = &self.recorder.plans[call.id as usize];
        os::keeping_errno(|| {
            if plan.has_facts {
                for fact in facts::of(call, &self.recorder.parameters, words, returned) {
                    self.with_stream(|stream| stream.put_fact(now, &fact));
                }
            }
            if self.recorder.settings.profiles
                && let Ok(mut downloads) = self.downloads.try_borrow_mut()
            {
                for row in contents::of(call, words, &mut downloads) {
                    self.with_stream(|stream| stream.put(record::CONTENTS, now, &row));
                }
            }
        });
    }

    fn put(&self, tag: u64, row: &[u64]) {
        self.with_stream(|stream| stream.put(tag, stream.now(), row));
    }

    /// Like [`CallOrigin::full_stack`], but it decides only once for each native stack whether to wait.
    #[inline(never)]
    fn stack_with_script(&self, call: &CallInProgress) -> StackId {
        let process = call.thread.process;
        os::keeping_errno(|| {
            let native = call.native_stack();
            let may_wait = || {
                let mut known = self.may_wait.borrow_mut();
                *(known.entry(native)).or_insert_with(|| call.comes_straight_from_python())
            };
            let with_script = |it: Python| process.stack_with_script(native, &it);
            Python::enter(may_wait).map_or(native, with_script)
        })
    }
}
