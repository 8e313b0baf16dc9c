//! What each thread keeps for itself, so that a call needs no lock.

use super::heap;
use super::per_process::PerProcess;
use super::process::Process;
use super::stack_cache::StackCache;
use crate::arch;
use crate::os::{self, SMALLEST_PAGE};
use clwhy_api::{Address, CallId};
use clwhy_channel::shared::ThreadLog;
use clwhy_model::fast_path::BriefHost;
use clwhy_model::{Lookups, ThreadId, lock};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

const REMEMBERED_PAGES: usize = 256;

static THREADS: PerProcess<Mutex<Vec<&'static Thread>>> = PerProcess::new();

#[repr(align(128))]
pub struct Thread {
    pub process: &'static Process,
    pub id: ThreadId,
    pub log: &'static ThreadLog,
    pub cache: Lookups,
    pub stacks: StackCache,
    pub active: Cell<Active>,
    signal_stack: os::SignalStack,
    /// Pages that were readable when they were last asked about.
    pages: [Cell<u64>; REMEMBERED_PAGES],
    /// The state of a thread that has ended serves the next new one.
    taken: AtomicBool,
}

// SAFETY: only the thread that has set `taken` touches the other fields.
unsafe impl Sync for Thread {}

/// The call that a thread is in, and the routes that it has passed on its way down.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Active(u64);

impl Active {
    pub const NONE: Self = Self(0);
    /// The probe is asking the driver something.
    pub const PROBE: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn call(id: CallId, route: usize) -> Self {
        Self((id as u64 + 1) << 32 | 1 << route)
    }

    /// Of a call that runs no callback, so that the routes that it has passed need not be noted.
    /// The entry routine knows this form.
    #[inline(always)]
    pub fn without_callbacks(id: CallId) -> Self {
        Self(!(id as u64))
    }

    /// The state once it has passed one more hook, if this is no new call. The same function by a
    /// new route is the same call; by a route that it has passed, it comes from a callback.
    #[inline(always)]
    pub fn passing(self, id: CallId, route: usize) -> Option<Self> {
        let same_call = self.0 >> 32 == id as u64 + 1 && self.0 & 1 << route == 0;
        if self == Self::PROBE || self == Self::without_callbacks(id) {
            return Some(self);
        }
        same_call.then_some(Self(self.0 | 1 << route))
    }
}

pub struct Restore<'a>(&'a Cell<Active>, Active);

impl Drop for Restore<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}

impl Thread {
    /// Once in each process, before a thread is attached.
    pub fn prepare() {
        extern "C" fn forked() {
            Thread::set_attached(None);
        }
        if THREADS.get().is_none() {
            os::on_fork_in_child(forked);
        }
        THREADS.set(Some(Mutex::default()));
    }

    fn new(process: &'static Process) -> Self {
        let (id, log) = process.shared.claim_thread();
        Self {
            process,
            id,
            log,
            cache: Lookups::default(),
            stacks: StackCache::default(),
            active: Cell::new(Active::NONE),
            signal_stack: os::SignalStack::default(),
            pages: [const { Cell::new(u64::MAX) }; REMEMBERED_PAGES],
            taken: AtomicBool::new(true),
        }
    }

    /// The calling thread's state, unless it has made no call yet.
    pub fn attached() -> Option<&'static Self> {
        let thread = arch::with_locals(|it| it.thread.get()).cast::<Self>();
        // SAFETY: it is NULL, or what `set_attached` has put there.
        unsafe { thread.as_ref() }
    }

    fn set_attached(thread: Option<&'static Self>) {
        let thread = thread.map_or(std::ptr::null(), std::ptr::from_ref);
        arch::with_locals(|it| it.thread.set(thread.cast()));
    }

    /// Gives the calling thread its state. None if the process is not being checked.
    #[cold]
    pub fn attach(process: fn() -> Option<&'static Process>) -> Option<&'static Self> {
        let take = || {
            let process = process().filter(|it| it.is_checking())?;
            let mut threads = lock(THREADS.get()?);
            let is_free = |it: &&Self| !it.taken.swap(true, Ordering::Acquire);
            let thread = threads.iter().copied().find(is_free).unwrap_or_else(|| {
                let thread = Box::leak(Box::new(Self::new(process)));
                threads.push(thread);
                thread
            });
            drop(threads);
            if process.link.is_supervised() {
                thread.signal_stack.lend();
            }
            Some(thread)
        };
        let thread = os::keeping_errno(|| std::panic::catch_unwind(take)).ok()??;
        os::on_thread_end(Self::detach);
        Self::set_attached(Some(thread));
        Some(thread)
    }

    fn detach() {
        if let Some(thread) = Self::attached() {
            Self::set_attached(None);
            thread.active.set(Active::NONE);
            thread.log.wait.end();
            thread.stacks.clear();
            thread.signal_stack.take_back();
            thread.taken.store(false, Ordering::Release);
        }
    }

    /// A `longjmp` out of a callback ends its call unseen. `own` hooks on the stack have come since.
    #[inline(always)]
    pub fn notice_jump(&self, own: usize) {
        if self.active.get() != Active::NONE && os::has_left_every_hook(own) {
            self.active.set(Active::NONE);
            self.log.abandon_calls();
        }
    }

    pub fn is_in_call() -> bool {
        Self::attached().is_some_and(|it| it.active.get() != Active::NONE)
    }

    #[inline(always)]
    pub fn activate(&self, active: Active) -> Restore<'_> {
        Restore(&self.active, self.active.replace(active))
    }

    /// For a thread that is in no call.
    #[inline(always)]
    pub fn activate_idle(&self, active: Active) -> Restore<'_> {
        self.active.set(active);
        Restore(&self.active, Active::NONE)
    }

    /// Copies bytes if they can be read.
    #[inline(always)]
    pub fn read(&self, from: Address, into: &mut [u8]) -> bool {
        self.copy(from, into, true)
    }

    #[inline(always)]
    pub fn word(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 8];
        (self.read(Address(address), &mut bytes)).then(|| u64::from_ne_bytes(bytes))
    }

    #[inline(always)]
    pub fn uint(&self, address: u64) -> Option<u64> {
        let mut bytes = [0; 4];
        (self.read(Address(address), &mut bytes)).then(|| u32::from_ne_bytes(bytes).into())
    }

    /// It asks the system once for each page, if it may.
    #[inline(always)]
    fn copy(&self, from: Address, into: &mut [u8], may_ask: bool) -> bool {
        let is_readable = |address: u64| {
            let page = address / SMALLEST_PAGE;
            let known = &self.pages[page as usize % REMEMBERED_PAGES];
            known.get() == page || (may_ask && page != 0 && Self::ask(known, page))
        };
        let last = from.0.wrapping_add(into.len().saturating_sub(1) as u64);
        debug_assert!(into.len() as u64 <= SMALLEST_PAGE);
        let readable = is_readable(from.0) && (last ^ from.0 < SMALLEST_PAGE || is_readable(last));
        if readable {
            // SAFETY: the bytes are mapped, and `into` is the probe's own memory.
            unsafe {
                (into.as_mut_ptr()).copy_from_nonoverlapping(from.0 as *const u8, into.len())
            };
        }
        readable
    }

    #[cold]
    fn ask(known: &Cell<u64>, page: u64) -> bool {
        let is_readable = os::is_readable(page * SMALLEST_PAGE);
        if is_readable {
            known.set(page);
        }
        is_readable
    }

    pub fn forget_pages(&self) {
        self.pages.iter().for_each(|page| page.set(u64::MAX));
    }
}

/// A thread as the host of a fast path. Unless it may search, it uses only what it remembers.
pub struct FastHost<'a, const MAY_SEARCH: bool>(pub &'a Thread);

impl<const MAY_SEARCH: bool> BriefHost for FastHost<'_, MAY_SEARCH> {
    const MAY_SEARCH: bool = MAY_SEARCH;

    #[inline(always)]
    fn thread(&self) -> ThreadId {
        self.0.id
    }

    fn heap_block(&self, address: Address) -> Option<clwhy_model::HeapBlock> {
        heap::block(address)
    }

    #[inline(always)]
    fn read(&self, from: Address, into: &mut [u8]) -> bool {
        self.0.copy(from, into, MAY_SEARCH)
    }
}
