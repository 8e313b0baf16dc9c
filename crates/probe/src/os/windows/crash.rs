//! Notes where a process crashes.
//!
//! An exception is noted before the program's handlers see it, since the last resort belongs to
//! whoever asks last, and code that a driver has compiled may never lead there. The clwhy process
//! believes the note only if the exit status agrees.

use super::c_library;
use super::walk::{walk, walk_from};
use crate::os::{CrashObserver, with_room};
use clwhy_channel::crash::CrashRecord;
use clwhy_sys::win32::status::{self, ABORT, STATUS_OF_ABORT};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Acquire, Ordering::Release};
use windows_sys::Win32::Foundation::{STATUS_ACCESS_VIOLATION, STATUS_CONTROL_C_EXIT};
use windows_sys::Win32::System::Diagnostics::Debug::{CONTEXT, EXCEPTION_RECORD};
use windows_sys::Win32::System::Threading::SetThreadStackGuarantee;

static OBSERVER: OnceLock<CrashObserver> = OnceLock::new();
/// A kernel's threads crash all at once, and the noting may crash too.
static IS_NOTING: AtomicBool = AtomicBool::new(false);

/// There is one observer: that of the first call.
pub fn on_crash(observer: CrashObserver) {
    OBSERVER.get_or_init(|| observer);
    super::exceptions::on_others(note_exception);
}

/// Lets a thread that is noting a crash finish, if that takes no more than a moment.
pub fn yield_to_crash() {
    for _ in (0..2000).take_while(|_| IS_NOTING.load(Acquire)) {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
}

fn notify(write: &dyn Fn(&CrashRecord)) {
    let Some(observer) = OBSERVER.get() else {
        return;
    };
    if IS_NOTING.swap(true, Acquire) {
        return yield_to_crash();
    }
    with_room(|| _ = catch_unwind(AssertUnwindSafe(|| observer(write))));
    IS_NOTING.store(false, Release);
}

fn note_stack(record: &CrashRecord, walk: impl FnOnce(super::walk::Visit)) {
    let mut depth = 0;
    walk(&mut |step| {
        // A return address lies just past its instruction.
        let address = step.frame.return_address + u64::from(step.was_interrupted);
        depth += 1;
        record.note_frame(depth - 1, address)
    });
    record.note_frame(depth, 0);
}

fn note_exception(exception: &EXCEPTION_RECORD, context: &CONTEXT) {
    let code = exception.ExceptionCode;
    // An address of all ones stands for one that the processor does not tell.
    let address = Some(exception.ExceptionInformation[1] as u64)
        .filter(|it| code == STATUS_ACCESS_VIOLATION && *it != u64::MAX);
    if status::is_grave(code) {
        notify(&|record| {
            record.note(code, address);
            note_stack(record, |visit| walk_from(context, visit));
        });
    }
}

/// Whether the process, which exits with this status, does so for a crash or for Ctrl-C.
pub(super) fn is_ending(status: i32) -> bool {
    if status != STATUS_OF_ABORT {
        return status::crash_name(status).is_some() || status == STATUS_CONTROL_C_EXIT;
    }
    let names = [c"abort", c"raise"].into_iter();
    let (aborts, mut is_aborting) = (Vec::from_iter(names.flat_map(c_library::functions)), false);
    walk(&mut |step| {
        is_aborting = aborts.contains(&(step.function as usize));
        !is_aborting
    });
    if is_aborting {
        notify(&|record| {
            record.note(ABORT, None);
            let mut is_past = false;
            note_stack(record, |visit| {
                walk(&mut |step| {
                    is_past |= aborts.contains(&(step.function as usize));
                    !is_past || visit(step)
                })
            });
        });
    }
    is_aborting
}

/// The room that the system keeps for the handlers of a thread that has overflowed its stack.
#[derive(Default)]
pub struct SignalStack(());

impl SignalStack {
    /// It is taken from the calling thread's stack, unless that is small.
    pub fn lend(&self) {
        const ROOM: u32 = 16 << 10;
        if crate::os::pages::own_stack().1 >= 32 * u64::from(ROOM) {
            // SAFETY: it only moves the stack's guard, and never lowers what the program has asked for.
            unsafe { SetThreadStackGuarantee(&mut { ROOM }) };
        }
    }

    pub fn take_back(&self) {}
}
