//! Room on the stack. Coroutines and some threads have too little for the probe's work, which then
//! moves to a spare stack.

use super::pages::{map_stack, unmap};
use super::symbols::RealFunction;
use super::system::keeping_errno;
use crate::arch::{self, Caller, StackRoom, call_on, stack_pointer};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// With less than this left, the work moves.
const MARGIN: u64 = 192 << 10;
/// The driver and its compiler run there too. Only the pages that are used take memory.
const SPARE_BYTES: u64 = 16 << 20;

fn room_on(start: u64, size: u64) -> StackRoom {
    StackRoom {
        floor: start + MARGIN,
        span: size.saturating_sub(MARGIN),
    }
}

fn current_room() -> StackRoom {
    arch::with_locals(|it| it.room.get())
}

fn set_room(room: StackRoom) {
    arch::with_locals(|it| it.room.set(room));
}

fn room_of_this_thread() -> StackRoom {
    let (mut start, mut size) = (null_mut(), 0);
    // SAFETY: the attributes are filled in before they are read, and destroyed once.
    unsafe {
        let mut attributes = std::mem::zeroed();
        if libc::pthread_getattr_np(libc::pthread_self(), &raw mut attributes) == 0 {
            libc::pthread_attr_getstack(&raw const attributes, &raw mut start, &raw mut size);
            libc::pthread_attr_destroy(&raw mut attributes);
        }
    }
    room_on(start as u64, size as u64)
}

/// Each is lent to one call, since a callback may switch to a coroutine that makes another.
struct SpareStack(*mut c_void);

static IDLE: [AtomicPtr<c_void>; 64] = [const { AtomicPtr::new(null_mut()) }; 64];

impl SpareStack {
    fn take() -> Option<Self> {
        let mut idle = IDLE.iter().map(|it| it.swap(null_mut(), AcqRel));
        let start = idle.find(|it| !it.is_null());
        start.or_else(|| map_stack(SPARE_BYTES as usize)).map(Self)
    }

    #[inline(always)]
    fn run(&self, mut work: &mut dyn FnMut()) {
        struct Back(StackRoom);
        impl Drop for Back {
            fn drop(&mut self) {
                set_room(self.0);
            }
        }
        extern "C-unwind" fn begin(work: &mut &mut dyn FnMut()) {
            work();
        }
        let _back = Back(current_room());
        set_room(room_on(self.0 as u64, SPARE_BYTES));
        // SAFETY: the stack is mapped and aligned, and nothing else runs on it.
        unsafe { call_on(&mut work, begin, self.0 as u64 + SPARE_BYTES) };
    }
}

impl Drop for SpareStack {
    fn drop(&mut self) {
        let keeps = |it: &AtomicPtr<c_void>| {
            it.compare_exchange(null_mut(), self.0, AcqRel, Acquire)
                .is_ok()
        };
        if !IDLE.iter().any(keeps) {
            // SAFETY: the call that ran on it is over.
            unsafe { unmap(self.0, SPARE_BYTES as usize) };
        }
    }
}

/// Runs `work` where it has room, which is mostly right here.
pub fn with_room<R: Default>(mut work: impl FnMut() -> R) -> R {
    let mut result = R::default();
    let mut run = || result = work();
    match spare_if_needed() {
        Some(spare) => spare.run(&mut run),
        None => run(),
    }
    result
}

fn spare_if_needed() -> Option<SpareStack> {
    let mut room = current_room();
    if room.holds(stack_pointer()) {
        return None;
    }
    let spare = SpareStack::take()?;
    if room.floor == 0 {
        spare.run(&mut || room = keeping_errno(room_of_this_thread));
        set_room(room);
    }
    (!room.holds(stack_pointer())).then_some(spare)
}

/// A coroutine's stack may be an array on the thread's own. The stack pointer then no longer tells
/// how much is left.
extern "C" fn note_coroutine(caller: &mut Caller) -> usize {
    /// No thread's live frames are taken to be larger.
    const NEAR: u64 = 64 << 20;
    static REAL: RealFunction = RealFunction::new(c"makecontext");
    let &[context] = caller.first_words();
    // SAFETY: it is the first argument of `makecontext`.
    let context = unsafe { &*(context as *const libc::ucontext_t) };
    let (start, room) = (context.uc_stack.ss_sp as u64, current_room());
    if room.holds(start) || room.floor == 0 && start.wrapping_sub(stack_pointer()) < NEAR {
        set_room(StackRoom { floor: 1, span: 0 });
    }
    REAL.address()
}

arch::detour! {
    #[unsafe(no_mangle)]
    fn makecontext => note_coroutine
}
