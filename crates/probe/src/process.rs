//! The probe's state in one process.
//!
//! It is made at the first OpenCL call, so a shell or a compiler that inherits the probe pays
//! nothing. A forked child starts afresh: the parent's locks may be held by threads that the child
//! does not have.

use crate::link::Link;
use crate::stacks::Stacks;
use crate::thread::Thread;
use crate::{os, reserve};
use clwhy_channel::SharedBoard;
use clwhy_model::{Model, lock};
use std::any::Any;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};

pub struct Process {
    pub model: Model,
    pub board: SharedBoard,
    pub link: Link,
    pub stacks: Stacks,
    threads: Mutex<Vec<&'static Thread>>,
    /// Kept within reach, or a leak checker would blame the program for it.
    _before_fork: Option<&'static Process>,
}

static LATEST: AtomicPtr<Process> = AtomicPtr::new(std::ptr::null_mut());
/// No field of the process, since every call asks and a static is one load nearer.
static CHECKING: AtomicBool = AtomicBool::new(false);
static STATE: AtomicU8 = AtomicU8::new(UNSTARTED);
const UNSTARTED: u8 = 0;
const STARTING: u8 = 1;
const STARTED: u8 = 2;
const UNWANTED: u8 = 3;

fn latest() -> Option<&'static Process> {
    // SAFETY: it is NULL or was leaked in `start`.
    unsafe { LATEST.load(Acquire).as_ref() }
}

impl Process {
    /// None if there is no clwhy to report to.
    pub fn current() -> Option<&'static Self> {
        loop {
            match STATE.compare_exchange(UNSTARTED, STARTING, Acquire, Acquire) {
                Ok(_) => {
                    let started =
                        std::panic::catch_unwind(Self::start).is_ok_and(|it| it.is_some());
                    STATE.store(if started { STARTED } else { UNWANTED }, Release);
                }
                Err(STARTING) => std::thread::yield_now(),
                Err(STARTED) => return latest(),
                Err(_) => return None,
            }
        }
    }

    fn start() -> Option<()> {
        unsafe extern "C" fn forked() {
            Thread::detach();
            STATE.store(UNSTARTED, Release);
        }
        let before_fork = latest();
        if before_fork.is_none() {
            // This is the hook of the probe's own copy of the standard library, not the program's.
            std::panic::set_hook(Box::new(|_| {}));
            os::on_fork_in_child(forked);
        }
        let (link, board) = Link::open()?;
        let process = Box::leak(Box::new(Self {
            model: Model::default(),
            board,
            link,
            stacks: Stacks::default(),
            threads: Mutex::default(),
            _before_fork: before_fork,
        }));
        if before_fork.is_some() {
            process.model.admit_unseen_objects();
        }
        process.link.update_modules();
        CHECKING.store(true, Relaxed);
        LATEST.store(process, Release);
        Some(())
    }

    /// State for the calling thread.
    pub fn thread(&'static self) -> &'static Thread {
        let mut threads = lock(&self.threads);
        let free = threads
            .iter()
            .copied()
            .find(|thread| !thread.taken.swap(true, Acquire));
        free.unwrap_or_else(|| {
            let thread = Box::leak(Box::new(Thread::new(self)));
            threads.push(thread);
            thread
        })
    }

    #[inline(always)]
    pub fn is_checking(&self) -> bool {
        CHECKING.load(Relaxed)
    }

    #[cold]
    pub fn give_up_after(&self, panic: Box<dyn Any + Send>) {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        self.give_up(
            text.or(panic.downcast_ref::<&str>().copied())
                .unwrap_or("a panic"),
        );
    }

    /// Leaves the rest of the reserve to the calls that other threads have begun.
    pub fn give_up_if_memory_is_short(&self) {
        if reserve::is_half_spent() {
            self.give_up("the process ran out of memory");
        }
    }

    fn give_up(&self, reason: &str) {
        if CHECKING.swap(false, Relaxed) {
            let tell = std::panic::AssertUnwindSafe(|| self.link.panicked(reason));
            let _ = std::panic::catch_unwind(tell);
        }
    }
}

pub extern "C" fn at_exit() {
    if let Some(process) = latest().filter(|_| STATE.load(Acquire) == STARTED) {
        process.board.note_exit(Thread::is_in_call());
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            process.link.record_totals(&process.board)
        }));
    }
}
