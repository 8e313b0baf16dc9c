//! The system's own signal actions, stacks and masks.

use super::symbols::RealFunction;
use crate::os::pages::map_stack;
use clwhy_api::call_function;
use libc::{c_int, c_void};
use std::cell::Cell;
use std::ptr::null;

pub type Action = libc::sigaction;

pub static SIGACTION: RealFunction = RealFunction::new(c"sigaction");

pub fn default_action() -> Action {
    // SAFETY: zeros are the default action.
    unsafe { std::mem::zeroed() }
}

/// # Safety
/// As for `sigaction`.
pub unsafe fn real_sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int {
    let arguments = [signal as u64, new as u64, old as u64];
    // SAFETY: it is the address of `sigaction`.
    unsafe { call_function(SIGACTION.address(), &arguments) as c_int }
}

/// Where the handler runs when a thread has overflowed its stack.
#[derive(Default)]
pub struct SignalStack(Cell<Option<*mut c_void>>);

impl SignalStack {
    const SIZE: usize = 256 << 10;

    fn exchange(new: Option<libc::stack_t>) -> libc::stack_t {
        // SAFETY: zeros are a valid record, and a stack that is set here is never unmapped.
        unsafe {
            let mut old = std::mem::zeroed();
            let new = new.as_ref().map_or(null(), std::ptr::from_ref);
            libc::sigaltstack(new, &raw mut old);
            old
        }
    }

    /// To the calling thread, unless that has one.
    pub fn lend(&self) {
        if Self::exchange(None).ss_flags & libc::SS_DISABLE != 0 {
            self.0.set(self.0.get().or_else(|| map_stack(Self::SIZE)));
            Self::exchange(self.0.get().map(|ss_sp| libc::stack_t {
                ss_sp,
                ss_flags: 0,
                ss_size: Self::SIZE,
            }));
        }
    }

    pub fn take_back(&self) {
        let current = Self::exchange(None);
        if Some(current.ss_sp) == self.0.get() {
            Self::exchange(Some(libc::stack_t {
                ss_flags: libc::SS_DISABLE,
                ..current
            }));
        }
    }
}

/// Starts a thread that none of the program's signals is delivered to, and lets it run on alone.
pub fn spawn_without_signals(
    stack_bytes: usize,
    work: impl FnOnce() + Send + 'static,
) -> std::io::Result<()> {
    // SAFETY: the sets are plain data that these calls fill, and this thread gets its mask back.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let builder = std::thread::Builder::new().stack_size(stack_bytes);
        let spawned = builder.spawn(work);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned.map(drop)
    }
}
