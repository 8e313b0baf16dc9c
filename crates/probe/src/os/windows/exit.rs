//! The end of the process.
//!
//! `ExitProcess` ends the other threads before it tells the libraries, whatever locks they hold. So
//! the probe's last work comes before that call, while the drivers still run.

use super::c_library::{RealFunctions, stand_in_for};
use super::crash;
use crate::arch::{self, ReturnSlot};
use crate::os::ProcessObserver;
use clwhy_api::call_function;
use clwhy_model::lock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use windows_sys::Win32::System::Threading::ExitProcess;

static HANDLERS: Mutex<Vec<fn(i32)>> = Mutex::new(Vec::new());
static FIRST_HANDLER: OnceLock<fn()> = OnceLock::new();

/// Where the return address lies of a call from the code that runs `main`.
static START_UP_SLOT: AtomicU64 = AtomicU64::new(0);
/// The return address of the call that began the exit, or [`RETURNED`].
static EXIT: AtomicU64 = AtomicU64::new(0);
const RETURNED: u64 = 1;

/// Calls `handler` with the status when the process exits, before the handlers that came earlier.
pub fn on_exit(handler: fn(i32)) {
    lock(&HANDLERS).push(handler);
}

/// Calls `handler` before those of [`on_exit`]. There is one handler: that of the first call.
pub fn before_exit(handler: fn()) {
    FIRST_HANDLER.get_or_init(|| handler);
}

/// A return address that all stacks have since the program began to exit. None after a return from
/// `main`, which can be told only where the C library is a DLL.
pub fn called_exit() -> Option<u64> {
    Some(EXIT.load(Relaxed)).filter(|it| *it > RETURNED)
}

fn begin_exit(caller: ReturnSlot) {
    let frame = caller.frame();
    let from = match frame.slot == START_UP_SLOT.load(Relaxed) {
        true => RETURNED,
        false => frame.return_address,
    };
    let _ = EXIT.compare_exchange(0, from, Relaxed, Relaxed);
}

extern "C" fn exit_process<O: ProcessObserver>(
    status: i32,
    _: u64,
    _: u64,
    _: u64,
    caller: ReturnSlot,
) {
    begin_exit(caller);
    let _ = std::panic::catch_unwind(|| {
        if !crash::is_ending(status) {
            FIRST_HANDLER.get().inspect(|it| it());
            let handlers = std::mem::take(&mut *lock(&HANDLERS));
            handlers.iter().rev().for_each(|it| it(status));
            O::exiting();
        }
    });
    // SAFETY: this is the caller's argument.
    unsafe { ExitProcess(status as u32) }
}

#[unsafe(naked)]
unsafe extern "C" fn exit_process_stub<O: ProcessObserver>() {
    arch::call_with_return_slot!(exit_process_stub::<O>, exit_process::<O>)
}

/// Makes the stand-ins for a C library's function of two parameters at most.
macro_rules! noting {
    ($observer:ident, $target:expr, $note:expr) => {{
        static REAL: RealFunctions = RealFunctions::new();
        #[allow(clippy::extra_unused_type_parameters)]
        extern "C-unwind" fn pass<O, const INDEX: usize>(
            a: u64,
            b: u64,
            _: u64,
            _: u64,
            caller: ReturnSlot,
        ) -> u64 {
            $note(caller);
            // SAFETY: these are the caller's arguments.
            unsafe { call_function(REAL.get(INDEX), &[a, b]) }
        }
        stand_in_for!($target, REAL, pass::<$observer: ProcessObserver>)
    }};
}

/// The start-up code of an executable runs its constructors, then `main`, then `exit`. It is the
/// first to do so once the probe is there.
fn note_start_up(caller: ReturnSlot) {
    let _ = START_UP_SLOT.compare_exchange(0, caller.frame().slot, Relaxed, Relaxed);
}

pub(super) fn stand_in<O: ProcessObserver>(name: &str, target: usize) -> Option<usize> {
    match name {
        "ExitProcess" => Some(exit_process_stub::<O> as *const () as usize),
        "exit" => noting!(O, target, begin_exit),
        "_initterm" => noting!(O, target, note_start_up),
        _ => None,
    }
}
