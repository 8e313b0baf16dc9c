//! The variables that each thread has for the entry routine.

use std::cell::Cell;

/// What the entry routine reads at each call.
#[repr(C)]
pub struct Locals {
    /// The state that a hook is given, or NULL.
    pub thread: Cell<*const ()>,
    pub room: Cell<StackRoom>,
}

super::thread_variable!(pub fn with_locals("clwhy_thread": Locals));

/// Of a stack that the work moves to. The driver and its compiler run there too.
/// Only the pages that are used take memory.
pub const SPARE_STACK_BYTES: u64 = 16 << 20;

/// The stack pointers that leave enough room. Zeros stand for a thread that is yet to be measured.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct StackRoom {
    pub floor: u64,
    pub span: u64,
}

impl StackRoom {
    pub fn holds(self, address: u64) -> bool {
        address.wrapping_sub(self.floor) < self.span
    }
}
