//! The probe's state in one process.
//!
//! It is made at the first OpenCL call, so a shell or a compiler that inherits the probe pays
//! nothing. A forked child starts afresh.

mod stacks;

use super::heap;
use super::link::Link;
use super::per_process::PerProcess;
use crate::os;
use clwhy_channel::{MappedState, Settings};
use clwhy_model::{Model, SkippedCheck};
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8};

pub struct Process {
    pub model: Model,
    pub shared: MappedState,
    pub link: Link,
    stacks: stacks::Stacks,
    before_fork: Option<&'static Process>,
    on_giving_up: fn(),
}

static LATEST: PerProcess<Process> = PerProcess::new();
/// No field of the process, since every call asks and a static is one load nearer.
static CHECKING: AtomicBool = AtomicBool::new(false);
static STATE: AtomicU8 = AtomicU8::new(UNSTARTED);
const UNSTARTED: u8 = 0;
const STARTING: u8 = 1;
const STARTED: u8 = 2;
const UNWANTED: u8 = 3;

impl Process {
    /// None if there is no clwhy to report to. `prepare` runs once in each process, before any call
    /// is checked, and `on_giving_up` if the checks end early.
    pub fn get_or_start(prepare: fn(&Settings), on_giving_up: fn()) -> Option<&'static Self> {
        loop {
            match STATE.compare_exchange(UNSTARTED, STARTING, Acquire, Acquire) {
                Ok(_) => {
                    let started =
                        catch_unwind(|| Self::start(prepare, on_giving_up)).unwrap_or(false);
                    STATE.store(if started { STARTED } else { UNWANTED }, Release);
                }
                Err(STARTING) => std::thread::yield_now(),
                Err(STARTED) => return LATEST.get(),
                Err(_) => return None,
            }
        }
    }

    /// Tests hold the fast paths against a run without them.
    pub fn avoids_fast_paths() -> bool {
        std::env::var_os("CLWHY_NO_FAST_PATHS").is_some()
    }

    /// This never starts anything.
    pub fn started() -> Option<&'static Self> {
        (STATE.load(Acquire) == STARTED).then(|| LATEST.get())?
    }

    /// The process, if it has started and has not given up.
    pub fn checking() -> Option<&'static Self> {
        Self::started().filter(|it| it.is_checking())
    }

    fn start(prepare: fn(&Settings), on_giving_up: fn()) -> bool {
        extern "C" fn forked() {
            STATE.store(UNSTARTED, Release);
        }
        let before_fork = LATEST.get();
        if before_fork.is_none() {
            // This is the hook of the probe's own copy of the standard library, not the program's.
            std::panic::set_hook(Box::new(|_| {}));
            os::on_fork_in_child(forked);
        }
        let Some((link, shared)) = Link::open() else {
            return false;
        };
        prepare(&link.settings);
        let process = Self {
            model: match before_fork {
                Some(parent) => Model::child_of(&parent.model),
                None => Model::new(
                    Self::avoids_fast_paths(),
                    link.settings.needs_whole_launches(),
                ),
            },
            shared,
            link,
            stacks: stacks::Stacks::default(),
            before_fork,
            on_giving_up,
        };
        if !heap::is_visible_after_trial() {
            process.shared.note_skipped(SkippedCheck::Heap);
        }
        if process.link.is_supervised() {
            os::on_crash(|write| {
                if let Some(process) = Process::started() {
                    write(&process.shared.crash);
                    process.link.update_modules();
                }
            });
        }
        process.link.update_modules();
        CHECKING.store(true, Relaxed);
        LATEST.set(Some(process));
        true
    }

    #[inline(always)]
    pub fn is_checking(&self) -> bool {
        CHECKING.load(Relaxed)
    }

    /// Keeps a panic from the program. The model may be wrong after one, so the probe gives up.
    #[inline(always)]
    pub fn guard<R>(&self, work: impl FnOnce() -> R) -> Option<R> {
        os::keeping_errno(|| {
            catch_unwind(AssertUnwindSafe(work))
                .map_err(|it| self.give_up_after(it))
                .ok()
        })
    }

    #[cold]
    pub(super) fn give_up_after(&self, panic: Box<dyn Any + Send>) {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        self.give_up(text.unwrap_or("a panic"));
    }

    /// Leaves the rest of the emergency pool to the calls that other threads have begun.
    pub fn give_up_if_memory_is_short(&self) {
        if os::is_short_of_memory() {
            self.give_up("the process ran out of memory");
        }
    }

    fn give_up(&self, reason: &str) {
        if CHECKING.swap(false, Relaxed) {
            (self.on_giving_up)();
            let _ = catch_unwind(AssertUnwindSafe(|| self.link.panicked(reason)));
        }
    }
}
