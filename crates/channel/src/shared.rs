//! The memory that a process shares with clwhy: its latest calls, its stacks and its counts.
//!
//! Writing here takes no system call, and what is written survives a crash or a kill. Every field
//! is an atomic word, so any contents are valid, those that a wild pointer left included.

use crate::Stack;
use crate::names::{Label, Names};
use crate::waiting::{UserEvents, WaitRecord};
use clwhy_api::{CallId, MAX_PARAMS, Status, Words};
use clwhy_model::{FindingId, Gauge, Peak, SkippedCheck, StackId, ThreadId};
use clwhy_sys::memory::{Atomics, Shared};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU64, fence};

/// Threads beyond these share the first one's log.
const THREADS: usize = 1024;
const RECENT_CALLS: usize = 16;
/// The distinct faults that one process can report.
pub const MOST_FINDINGS: usize = 1 << 14;
/// Devices beyond these share the last gauge.
const DEVICES: usize = 64;
const STACK_WORDS: usize = 1 << 20;

#[repr(C)]
pub struct SharedState {
    exited: AtomicU64,
    contexts: AtomicU64,
    kernels: AtomicU64,
    lost: AtomicU64,
    /// A bit for each [`SkippedCheck`].
    skipped: AtomicU64,
    threads_used: AtomicU64,
    stack_words_used: AtomicU64,
    threads: [ThreadLog; THREADS],
    pub user_events: UserEvents,
    pub sites: crate::site_counts::SiteCounters,
    pub launches: crate::kernels::LaunchCounts,
    pub instrumented: crate::underway::Underway,
    pub crash: crate::crash::CrashRecord,
    pub names: Names,
    host_gauge: Gauge,
    gauges: [Gauge; DEVICES],
    counts: [AtomicU64; MOST_FINDINGS],
    stacks: [AtomicU64; STACK_WORDS],
}

/// Only its own thread writes to it.
#[repr(C, align(64))]
pub struct ThreadLog {
    calls: AtomicU64,
    recent: [CallRecord; RECENT_CALLS],
    pub wait: WaitRecord,
}

#[repr(C)]
struct CallRecord {
    /// From the lowest bits: the call, whether it has returned, and in the upper half its status.
    state: AtomicU64,
    return_address: AtomicU64,
    /// The stack in the lower half, and the finding plus one in the upper.
    notes: AtomicU64,
    words: [AtomicU64; MAX_PARAMS],
    values: [AtomicU64; VALUES],
    made: [AtomicU64; 2],
}

const VALUES: usize = 6;
/// In place of the call, for one that the thread has jumped out of.
const ABANDONED: u64 = 0xff;
const RETURNED: u64 = 1 << 8;

/// One of a thread's latest calls.
#[derive(Clone, Debug, PartialEq)]
pub struct RecentCall {
    pub call: CallId,
    pub words: Words,
    /// None while it is in progress.
    pub status: Option<Status>,
    pub return_address: u64,
    /// Routine calls have none.
    pub stack: Option<StackId>,
    pub finding: Option<FindingId>,
    /// A launch's three global and three local sizes, or the value of an argument that was set.
    pub values: [u64; VALUES],
    /// Of a call that has made an object: its handle, and the label that this had before.
    pub made: (u64, Label),
}

impl RecentCall {
    pub fn has_succeeded(&self) -> bool {
        self.status.is_some_and(|it| it.is_success())
    }
}

/// A call's place in its thread's log.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    log: &'a ThreadLog,
    number: u64,
}

impl ThreadLog {
    #[inline(always)]
    fn record(&self, number: u64) -> &CallRecord {
        &self.recent[number as usize % RECENT_CALLS]
    }

    #[inline(always)]
    pub fn begin(&self, call: CallId, words: &[u64], return_address: u64) -> Entry<'_> {
        let number = self.calls.load(Relaxed);
        let record = self.record(number);
        // A reader that sees any of the new words must also see that the record's turn has come.
        fence(Release);
        record.state.store(call as u64, Relaxed);
        record.return_address.store(return_address, Relaxed);
        record.notes.store(0, Relaxed);
        for (slot, word) in record.words.iter().zip(words) {
            slot.store(*word, Relaxed);
        }
        self.calls.store(number.wrapping_add(1), Release);
        Entry { log: self, number }
    }

    pub fn calls(&self) -> u64 {
        self.calls.load(Relaxed)
    }

    /// The call that the thread is in, as another thread sees it.
    pub fn in_progress(&self) -> Option<RecentCall> {
        let latest = self.calls.load(Acquire).checked_sub(1)?;
        let call = self.record(latest).read()?;
        fence(Acquire);
        let is_intact = self.calls.load(Relaxed).wrapping_sub(latest) < RECENT_CALLS as u64;
        (is_intact && call.status.is_none()).then_some(call)
    }

    /// The thread is in no call, though some have never returned.
    pub fn abandon_calls(&self) {
        let states = self.recent.iter().map(|it| &it.state);
        let open = states.filter(|it| it.load(Relaxed) & RETURNED == 0);
        open.for_each(|it| it.store(ABANDONED, Relaxed));
        self.wait.end();
    }

    /// Oldest first.
    pub fn recent(&self) -> Vec<RecentCall> {
        let calls = self.calls.load(Acquire);
        let numbers = calls.saturating_sub(RECENT_CALLS as u64)..calls;
        numbers.filter_map(|it| self.record(it).read()).collect()
    }
}

impl CallRecord {
    fn read(&self) -> Option<RecentCall> {
        let (state, notes) = (self.state.load(Relaxed), self.notes.load(Relaxed));
        let [handle, label] = self.made.each_ref().map(|it| it.load(Relaxed));
        Some(RecentCall {
            call: *CallId::ALL.get(state as u8 as usize)?,
            words: self.words.each_ref().map(|word| word.load(Relaxed)),
            status: (state & RETURNED != 0).then_some(Status((state >> 32) as i32)),
            return_address: self.return_address.load(Relaxed),
            stack: Some(StackId(notes as u32)).filter(|stack| *stack != StackId::default()),
            finding: (notes >> 32).checked_sub(1).map(FindingId),
            values: self.values.each_ref().map(|it| it.load(Relaxed)),
            made: (handle, Label(label)),
        })
    }
}

impl Entry<'_> {
    /// None once the calls of a callback have pushed it out of the log.
    #[inline(always)]
    fn record(&self) -> Option<&CallRecord> {
        let age = self.log.calls.load(Relaxed).wrapping_sub(self.number);
        (age <= RECENT_CALLS as u64).then(|| self.log.record(self.number))
    }

    #[inline(always)]
    pub fn finish(self, call: CallId, status: Status) {
        if let Some(record) = self.record() {
            let state = call as u64 | RETURNED | (status.0 as u64) << 32;
            record.state.store(state, Relaxed);
        }
    }

    /// For a call that has succeeded and has run no callback.
    #[inline(always)]
    pub fn finish_at_once(self, call: CallId) {
        let record = self.log.record(self.number);
        record.state.store(call as u64 | RETURNED, Relaxed);
    }

    #[inline(always)]
    pub fn note_value(self, index: usize, value: u64) {
        self.log.record(self.number).values[index].store(value, Relaxed);
    }

    #[inline(always)]
    pub fn note_made(self, handle: u64, before: Label) {
        if let Some(record) = self.record() {
            record.made[0].store(handle, Relaxed);
            record.made[1].store(before.0, Relaxed);
        }
    }

    #[inline]
    pub fn note_stack(self, stack: StackId) {
        self.note(|notes| notes >> 32 << 32 | u64::from(stack.0));
    }

    /// The first finding of a call is the one that counts.
    pub fn note_finding(self, finding: FindingId) {
        self.note(|notes| match notes >> 32 {
            0 => notes | (finding.0 + 1) << 32,
            _ => notes,
        });
    }

    #[inline]
    fn note(self, change: impl FnOnce(u64) -> u64) {
        if let Some(record) = self.record() {
            let notes = change(record.notes.load(Relaxed));
            record.notes.store(notes, Relaxed);
        }
    }
}

pub type MappedState = Shared<SharedState>;

// SAFETY: every field is made of atomic words.
#[allow(unsafe_code)]
unsafe impl Atomics for SharedState {}

impl SharedState {
    pub fn claim_thread(&self) -> (ThreadId, &ThreadLog) {
        let index = self.threads_used.fetch_add(1, Relaxed) as usize;
        let index = if index < THREADS { index } else { 0 };
        (index as ThreadId + 1, &self.threads[index])
    }

    /// None for a log that several threads share.
    pub fn thread(&self, id: ThreadId) -> Option<&ThreadLog> {
        let is_own = id != 1 || self.threads_used.load(Relaxed) <= THREADS as u64;
        let index = (id as usize).checked_sub(1)?;
        self.threads.get(index).filter(|_| is_own)
    }

    pub fn threads(&self) -> &[ThreadLog] {
        &self.threads[..THREADS.min(self.threads_used.load(Relaxed) as usize)]
    }

    pub fn calls(&self) -> u64 {
        let counts = self.threads().iter().map(ThreadLog::calls);
        counts.fold(0, u64::saturating_add)
    }

    /// The process has begun an orderly exit.
    pub fn note_exit(&self, from_within_call: bool) {
        self.exited.store(1 + u64::from(from_within_call), Relaxed);
    }

    /// Whether a driver, or a callback that it made, called `exit`.
    pub fn has_exited_in_call(&self) -> bool {
        self.exited.load(Relaxed) == 2
    }

    pub fn has_exited(&self) -> bool {
        self.exited.load(Relaxed) != 0
    }

    pub fn note_context(&self) {
        self.contexts.store(1, Relaxed);
    }

    pub fn has_had_context(&self) -> bool {
        self.contexts.load(Relaxed) != 0
    }

    pub fn note_kernel(&self) {
        self.kernels.store(1, Relaxed);
    }

    pub fn has_had_kernel(&self) -> bool {
        self.kernels.load(Relaxed) != 0
    }

    /// That of the device with this index, or of the host.
    pub fn gauge(&self, device: Option<usize>) -> &Gauge {
        device.map_or(&self.host_gauge, |it| &self.gauges[it.min(DEVICES - 1)])
    }

    pub fn peaks(&self) -> Vec<Peak> {
        let gauges = self.gauges.iter().chain([&self.host_gauge]);
        gauges.filter_map(Gauge::peak).collect()
    }

    pub fn note_skipped(&self, check: SkippedCheck) {
        if !self.has_skipped(check) {
            self.skipped.fetch_or(1 << check as u32, Relaxed);
        }
    }

    pub fn has_skipped(&self, check: SkippedCheck) -> bool {
        self.skipped.load(Relaxed) & 1 << check as u32 != 0
    }

    /// A fault could not be reported.
    pub fn note_loss(&self) {
        self.lost.fetch_add(1, Relaxed);
    }

    pub fn losses(&self) -> u64 {
        self.lost.load(Relaxed)
    }

    pub fn note_occurrence(&self, finding: FindingId) {
        if let Some(count) = self.counts.get(finding.0 as usize) {
            count.fetch_add(1, Relaxed);
        }
    }

    pub fn occurrences(&self, finding: FindingId) -> u64 {
        let count = self.counts.get(finding.0 as usize);
        count.map_or(1, |count| count.load(Relaxed))
    }

    /// Returns the default id, that of no stack, once the shared memory is full.
    pub fn add_stack(&self, stack: &Stack) -> StackId {
        let bytes = postcard::to_stdvec(stack).unwrap_or_default();
        let length = 1 + bytes.len().div_ceil(8);
        let start = 1 + self.stack_words_used.fetch_add(length as u64, Relaxed) as usize;
        let Some([header, body @ ..]) = self.stacks.get(start..start.saturating_add(length)) else {
            return StackId::default();
        };
        for (slot, chunk) in body.iter().zip(bytes.chunks(8)) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            slot.store(u64::from_ne_bytes(word), Relaxed);
        }
        header.store(body.len() as u64, Release);
        StackId(start as u32)
    }

    pub fn stack(&self, id: StackId) -> Stack {
        let read = || {
            let (header, rest) = self.stacks.get(id.0 as usize..)?.split_first()?;
            let words = rest.get(..header.load(Acquire) as usize)?.iter();
            let bytes = Vec::from_iter(words.flat_map(|it| it.load(Relaxed).to_ne_bytes()));
            postcard::from_bytes(&bytes).ok()
        };
        read().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ScriptFrame;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn the_log_keeps_the_latest_calls_and_marks_the_one_in_progress() {
        let shared = MappedState::private().unwrap();
        let (_, log) = shared.claim_thread();
        for number in 0..40 {
            log.begin(CallId::clFlush, &[number], 0)
                .finish(CallId::clFlush, Status(-36));
        }
        let entry = log.begin(CallId::clFinish, &[40], 0);
        entry.note_finding(FindingId(0));
        entry.note_stack(StackId(9));
        let [.., before, last] = &log.recent()[..] else {
            panic!()
        };
        assert_eq!((before.words[0], before.status), (39, Some(Status(-36))));
        assert_eq!((last.call, last.status), (CallId::clFinish, None));
        assert_eq!(last.stack, Some(StackId(9)));
        assert_eq!(last.finding, Some(FindingId(0)));
        assert_eq!(shared.calls(), 41);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn a_stack_reads_back_as_it_was_written(native: Vec<u64>, file: String, stray: u32) {
            let shared = MappedState::private().unwrap();
            let script = vec![ScriptFrame { function: "f".into(), file, line: 3 }];
            let stack = Stack { native, script };
            let id = shared.add_stack(&stack);
            shared.add_stack(&Stack::default());
            prop_assert_eq!(shared.stack(id), stack);
            prop_assert_eq!(shared.stack(StackId(stray | 1 << 16)), Stack::default());
        }
    }
}
