//! Room on the stack. Coroutines and some threads have too little for the probe's work, which then
//! moves to a spare stack.

use super::keeping_errno;
use super::pages::{map_stack, own_stack, unmap};
use crate::arch::{self, SPARE_STACK_BYTES, StackRoom, call_on, stack_pointer};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

/// With less than this left, the work moves.
const MARGIN: u64 = 192 << 10;

fn room_on(start: u64, size: u64) -> StackRoom {
    StackRoom {
        floor: start + MARGIN,
        span: size.saturating_sub(MARGIN),
    }
}

pub(super) fn current_room() -> StackRoom {
    arch::with_locals(|it| it.room.get())
}

pub(super) fn set_room(room: StackRoom) {
    arch::with_locals(|it| it.room.set(room));
}

fn room_of_this_thread() -> StackRoom {
    let (start, size) = own_stack();
    room_on(start, size)
}

/// Each is lent to one call, since a callback may switch to a coroutine that makes another.
struct SpareStack(*mut c_void);

static IDLE: [AtomicPtr<c_void>; 64] = [const { AtomicPtr::new(null_mut()) }; 64];

impl SpareStack {
    fn take() -> Option<Self> {
        let mut idle = IDLE.iter().map(|it| it.swap(null_mut(), AcqRel));
        let start = idle.find(|it| !it.is_null());
        start
            .or_else(|| map_stack(SPARE_STACK_BYTES as usize))
            .map(Self)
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
        set_room(room_on(self.0 as u64, SPARE_STACK_BYTES));
        // SAFETY: the stack is mapped and aligned, and nothing else runs on it.
        unsafe { call_on(&mut work, begin, self.0 as u64 + SPARE_STACK_BYTES) };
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
            unsafe { unmap(self.0, SPARE_STACK_BYTES as usize) };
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
    // Windows tells at no cost, and of the very stack in use, which may be a fiber's.
    if cfg!(windows) {
        room = room_of_this_thread();
        set_room(room);
        return (!room.holds(stack_pointer())).then(SpareStack::take)?;
    }
    let spare = SpareStack::take()?;
    if room.floor == 0 {
        spare.run(&mut || room = keeping_errno(room_of_this_thread));
        set_room(room);
    }
    (!room.holds(stack_pointer())).then_some(spare)
}
