//! Stops an attached debugger once the hook is back near the program's frames, and holds no lock.

use crate::arch;
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Spares all other runs the look at a variable of the thread's.
static WAS_EVER_REQUESTED: AtomicBool = AtomicBool::new(false);
thread_local!(static IS_REQUESTED: Cell<bool> = const { Cell::new(false) });

pub fn request_stop() {
    IS_REQUESTED.set(true);
    WAS_EVER_REQUESTED.store(true, Relaxed);
}

#[inline(always)]
pub fn stop_if_requested() {
    if WAS_EVER_REQUESTED.load(Relaxed) && IS_REQUESTED.take() {
        arch::stop_in_debugger();
    }
}
