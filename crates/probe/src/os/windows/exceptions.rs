//! The probe's one handler of exceptions. It stays the first, so that the program's never see those
//! that the probe causes itself.

use crate::arch;
use crate::os::keeping_errno;
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::AcqRel, Ordering::Acquire};
use std::sync::{Once, OnceLock};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::Memory::*;

static HANDLER: AtomicPtr<c_void> = AtomicPtr::new(null_mut());
static ON_HIT: OnceLock<fn(&mut CONTEXT) -> bool> = OnceLock::new();
static ON_OTHERS: OnceLock<fn(&EXCEPTION_RECORD, &CONTEXT)> = OnceLock::new();

fn go_first() {
    // SAFETY: the probe is never unloaded, and each handle is removed once.
    unsafe {
        let old = HANDLER.swap(AddVectoredExceptionHandler(1, Some(handle)), AcqRel);
        if !old.is_null() {
            RemoveVectoredExceptionHandler(old);
        }
    }
}

/// `take` says whether the hit of a debug register was the probe's.
pub(super) fn on_hit(take: fn(&mut CONTEXT) -> bool) {
    ON_HIT.get_or_init(|| take);
    listen();
}

/// `note` sees each exception of the program's.
pub(super) fn on_others(note: fn(&EXCEPTION_RECORD, &CONTEXT)) {
    ON_OTHERS.get_or_init(|| note);
    listen();
}

fn listen() {
    static ONCE: Once = Once::new();
    ONCE.call_once(go_first);
}

unsafe extern "system" fn add_handler(
    is_first: u32,
    theirs: PVECTORED_EXCEPTION_HANDLER,
) -> *mut c_void {
    // SAFETY: these are the caller's arguments.
    let added = unsafe { AddVectoredExceptionHandler(is_first, theirs) };
    if is_first != 0 && !HANDLER.load(Acquire).is_null() {
        keeping_errno(go_first);
    }
    added
}

pub(super) fn stand_in(name: &str) -> Option<usize> {
    (name == "AddVectoredExceptionHandler").then_some(add_handler as *const () as usize)
}

unsafe extern "system" fn handle(pointers: *mut EXCEPTION_POINTERS) -> i32 {
    // SAFETY: the system passes both records.
    let (exception, context) = unsafe {
        (
            &*(*pointers).ExceptionRecord,
            &mut *(*pointers).ContextRecord,
        )
    };
    keeping_errno(|| {
        if exception.ExceptionCode == STATUS_SINGLE_STEP {
            if ON_HIT.get().is_some_and(|take| take(context)) {
                return EXCEPTION_CONTINUE_EXECUTION;
            }
        } else if context.Rip == arch::touch as *const () as u64 {
            if exception.ExceptionCode == STATUS_GUARD_PAGE_VIOLATION {
                restore_guard(exception.ExceptionInformation[1] as _);
            }
            context.Rip = arch::refuse_touch as *const () as u64;
            return EXCEPTION_CONTINUE_EXECUTION;
        } else if let Some(note) = ON_OTHERS.get() {
            note(exception, context);
        }
        EXCEPTION_CONTINUE_SEARCH
    })
}

/// The first touch takes it away.
fn restore_guard(address: *const c_void) {
    let mut page = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: the page gets what it had a moment ago.
    unsafe {
        VirtualQuery(address, &raw mut page, size_of_val(&page));
        VirtualProtect(address, 1, page.Protect | PAGE_GUARD, &mut 0);
    }
}

/// Whether the page that holds `address` can be read. It is tried, since the time that the system
/// takes to tell grows with the size of the block.
pub fn is_readable(address: u64) -> bool {
    /// Nothing is ever mapped below.
    const LOWEST: u64 = 1 << 16;
    listen();
    // SAFETY: the handler is there.
    address >= LOWEST && unsafe { arch::touch(address) }
}
