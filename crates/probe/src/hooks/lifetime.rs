//! The probe's start at a process's first call, its end at the exit, and the system's other news.

use super::heap_events::HeapEvents;
use super::{entry, unfollowed};
use crate::os::{self, ProcessObserver};
use crate::runtime::routes::{self, RouteOrigin};
use crate::runtime::{Process, Thread, report_accepted};
use crate::stages::{self, injection::INJECTOR};
use clwhy_api::CallId;
use clwhy_channel::{Message, Settings};
use clwhy_model::ProcessEnd;
use clwhy_model::{LiveObjects, exit};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// At a thread's first call. None if the process is not being checked.
#[cold]
pub fn attach_thread() -> Option<&'static Thread> {
    fn prepare(settings: &Settings) {
        Thread::prepare();
        entry::bar_fast_paths(&stages::start(settings));
        if Process::avoids_fast_paths() {
            entry::bar_fast_paths(CallId::ALL);
        }
    }
    Thread::attach(|| Process::get_or_start(prepare, || entry::bar_fast_paths(CallId::ALL)))
}

struct Probe;

os::interpose!(Probe);

impl ProcessObserver for Probe {
    type Heap = HeapEvents;

    fn looked_up(
        library: usize,
        name: &str,
        address: usize,
        functions: &dyn Fn(CallId) -> usize,
    ) -> Option<usize> {
        let Some(call) = CallId::from_name(name) else {
            return Some(unfollowed::stand_in(name, address));
        };
        let route = routes::find_or_add(RouteOrigin::Library(library), call, address, functions)?;
        Some(entry::stub(route, call))
    }

    #[cfg(windows)]
    fn missed_calls(were_early: bool) {
        match were_early {
            true => routes::note_early_calls(),
            false => routes::note_unhooked_function(),
        }
    }

    #[cfg(windows)]
    fn could_not_enter(run: &std::path::Path, child: &std::path::Path) {
        let (path, process) = (run.into(), Default::default());
        let name = child.file_name().unwrap_or_default().to_string_lossy();
        let _ = clwhy_channel::Client { path, process }.send(&Message::Unentered(name.into()));
    }

    fn exiting() {
        let Some(process) = Process::started() else {
            return;
        };
        os::with_room(|| {
            Thread::attached().inspect(|it| it.notice_jump(0));
            os::yield_to_crash();
            process.shared.crash.withdraw();
            process.shared.note_exit(Thread::is_in_call());
            let _ = catch_unwind(AssertUnwindSafe(|| report_at_exit(process)));
        });
    }
}

fn report_at_exit(process: &Process) {
    let report = |faults| match os::EXITS_LAST {
        true => report_accepted(process, faults),
        false => {
            let calls = process.shared.calls();
            process
                .link
                .send(|| Message::UnlessMoreCalls { calls, faults });
        }
    };
    if process.is_checking() {
        report(exit::unfinished(&process.model));
    }
    // Within a call this thread may hold one of the model's locks.
    if process.is_checking() && !Thread::is_in_call() {
        report(exit::open_mappings(&process.model));
        if let Some(injector) = INJECTOR.get() {
            injector.count_what_is_left(process);
        }
        let (tallies, at_exit) = (last_census(process), true);
        match process.link.is_supervised() {
            true => _ = process.link.send(|| Message::Census { tallies, at_exit }),
            // A recording knows neither the exit status nor the language.
            false => report_accepted(process, exit::leaks(tallies, ProcessEnd::Untidy)),
        }
    }
    process.link.record_totals(&process.shared)
}

fn last_census(process: &Process) -> Vec<LiveObjects> {
    let Some(exit) = os::called_exit() else {
        return process.model.census();
    };
    let is_in_exit = |stack| process.shared.stack(stack).native.contains(&exit);
    process.model.census_in_exit(is_in_exit)
}
