//! Notices coroutines whose stacks lie on their thread's.

use super::symbols::RealFunction;
use crate::arch::{self, Caller, StackRoom, stack_pointer};
use crate::os::spare_stack::{current_room, set_room};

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
