//! Walks the stack with the unwinder that C++ exceptions use.

use libc::{c_int, c_void};

const MOST_FRAMES: usize = 32;
const ANY_SLOT: u64 = 0;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        step: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> u64;
    fn _Unwind_GetCFA(frame: *mut c_void) -> u64;
    fn _Unwind_FindEnclosingFunction(return_address: u64) -> usize;
}

struct Walk {
    first_slot: u64,
    frames: [(u64, u64); MOST_FRAMES],
    count: usize,
}

unsafe extern "C" fn step(frame: *mut c_void, walk: *mut c_void) -> c_int {
    const GO_ON: c_int = 0;
    const STOP: c_int = 4;
    // SAFETY: the unwinder passes a valid frame, and the pointer that `unwind` gave it.
    let (walk, address, slot) = unsafe {
        (
            &mut *walk.cast::<Walk>(),
            _Unwind_GetIP(frame),
            _Unwind_GetCFA(frame).wrapping_sub(8),
        )
    };
    if address != 0 && (walk.count > 0 || [slot, ANY_SLOT].contains(&walk.first_slot)) {
        walk.frames[walk.count] = (slot, address);
        walk.count += 1;
    }
    if walk.count < MOST_FRAMES {
        GO_ON
    } else {
        STOP
    }
}

/// Each return address with the place on the stack that holds it, from the one at `first_slot` out.
pub fn unwind(first_slot: u64) -> Vec<(u64, u64)> {
    let mut walk = Walk {
        first_slot,
        frames: [(0, 0); MOST_FRAMES],
        count: 0,
    };
    // SAFETY: `walk` outlives the call, and `step` takes it as what it is.
    unsafe { _Unwind_Backtrace(step, (&raw mut walk).cast()) };
    walk.frames[..walk.count].to_vec()
}

/// The return address within `exit`, if this thread is in that because the program has called it.
/// None after a return from `main`, where the C library does.
pub fn called_exit() -> Option<u64> {
    let (exit, frames) = (super::libraries::next_symbol(c"exit"), unwind(ANY_SLOT));
    // SAFETY: this only looks the address up in the unwinding tables.
    let is_in_exit = |address| unsafe { _Unwind_FindEnclosingFunction(address) } == exit;
    let pair = frames.windows(2).find(|pair| is_in_exit(pair[0].1))?;
    (super::library_of(pair[0].1) != super::library_of(pair[1].1)).then_some(pair[0].1)
}
