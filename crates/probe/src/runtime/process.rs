//! The probe's state in one process.
//!
//! It is made at the first OpenCL call, so a shell or a compiler that inherits the probe pays
//! nothing. A forked child starts afresh: the parent's locks may be held by threads that the child
//! does not have.

use crate::os;
use crate::os::global_allocator;
use crate::runtime::Thread;
use crate::runtime::link::Link;
use crate::runtime::stacks::Stacks;
use crate::stages;
use crate::stages::controls::Controlled;
use crate::stages::injection::Injector;
use crate::stages::sanitizer::Sanitizer;
use crate::stages::trace::Recorder;
use clwhy_api::CallId;
use clwhy_channel::{Answer, MappedState};
use clwhy_model::exit;
use clwhy_model::rules::resources::leak::ProcessEnd;
use clwhy_model::{Fault, Lapse, Model, Site, StackId, lock};
use rustc_hash::FxHashMap;
use std::any::Any;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};

pub struct Process {
    pub model: Model,
    pub shared: MappedState,
    pub link: Link,
    pub stacks: Stacks,
    pub controlled: Controlled,
    pub injector: Option<Injector>,
    pub sanitizer: Option<Sanitizer>,
    pub recorder: Option<Recorder>,
    pub has_stages: bool,
    pub takes_fast_paths: bool,
    threads: Mutex<Vec<&'static Thread>>,
    before_fork: Option<&'static Process>,
    inherited_stacks: Mutex<FxHashMap<(usize, StackId), StackId>>,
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

    /// Unlike [`Self::current`], this never starts anything.
    pub fn started() -> Option<&'static Self> {
        (STATE.load(Acquire) == STARTED).then(latest)?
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
        let (link, shared) = Link::open()?;
        crate::stages::rehearsal::prepare(&link.settings.rehearsal);
        crate::stages::controls::prepare(&link.settings.controls);
        let process = Box::leak(Box::new(Self {
            model: match before_fork {
                Some(parent) => Model::child_of(&parent.model),
                None => Model::new(std::env::var_os("CLWHY_NO_FAST_PATHS").is_some()),
            },
            injector: link.settings.injection.as_ref().map(Injector::new),
            sanitizer: link.settings.kernels.as_ref().map(Sanitizer::new),
            recorder: link.settings.trace.as_ref().and_then(Recorder::new),
            has_stages: stages::has_stages(&link.settings),
            takes_fast_paths: stages::allows_fast_paths(&link.settings),
            shared,
            link,
            stacks: Stacks::default(),
            controlled: Controlled::default(),
            threads: Mutex::default(),
            before_fork,
            inherited_stacks: Mutex::default(),
        }));
        os::try_the_allocator();
        if !os::sees_the_heap() {
            process.shared.note_lapse(Lapse::Heap);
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
        LATEST.store(process, Release);
        Some(())
    }

    /// An ancestor's shared memory is still mapped here.
    pub fn inherit_stack(&self, forks: usize, stack: StackId) -> StackId {
        let ancestor = std::iter::successors(Some(self), |it| it.before_fork).nth(forks);
        let copy = || {
            ancestor.map_or(StackId::default(), |it| {
                self.shared.add_stack(&it.shared.stack(stack))
            })
        };
        *lock(&self.inherited_stacks)
            .entry((forks, stack))
            .or_insert_with(copy)
    }

    /// Reports faults of calls that the driver has accepted, from outside any OpenCL call.
    pub fn report_accepted(&self, faults: Vec<(Site, Fault)>) {
        for (site, fault) in faults {
            let class = fault.class();
            let (fault, class) = Thread::folded(fault, class);
            if let (id, true) = self.link.count(&self.shared, site, &fault, class) {
                self.link.report(&self.shared, id, site, fault, class, None);
                self.link.answer(Answer::accepted(id));
            }
        }
    }

    fn last_census(&self) -> Vec<clwhy_model::LiveObjects> {
        let Some(exit) = os::called_exit() else {
            return self.model.census();
        };
        let is_in_exit = |stack| self.shared.stack(stack).native.contains(&exit);
        self.model.census_in_exit(is_in_exit)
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
        if global_allocator::is_half_spent() {
            self.give_up("the process ran out of memory");
        }
    }

    fn give_up(&self, reason: &str) {
        if CHECKING.swap(false, Relaxed) {
            CallId::ALL.iter().copied().for_each(os::bar_the_short_way);
            let tell = std::panic::AssertUnwindSafe(|| self.link.panicked(reason));
            let _ = std::panic::catch_unwind(tell);
        }
    }
}

pub extern "C" fn at_exit() {
    let Some(process) = Process::started() else {
        return;
    };
    os::with_room(|| {
        Thread::attached().inspect(|it| it.notice_jump(0));
        os::yield_to_crash();
        process.shared.crash.withdraw();
        process.shared.note_exit(Thread::is_in_call());
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            if process.is_checking() {
                process.report_accepted(exit::unfinished(&process.model));
            }
            // Within a call this thread may hold one of the model's locks.
            if process.is_checking() && !Thread::is_in_call() {
                process.report_accepted(exit::open_mappings(&process.model));
                if let Some(injector) = &process.injector {
                    injector.count_what_is_left(process);
                }
                if let Some(tallies) = process.link.send_census(process.last_census(), true) {
                    // A recording knows neither the exit status nor the language.
                    process.report_accepted(exit::leaks(tallies, ProcessEnd::Untidy));
                }
            }
            process.link.record_totals(&process.shared)
        }));
    });
}
