//! Walks the stack with the unwinder that C++ exceptions use.

use libc::{c_int, c_void};

const MOST_FRAMES: usize = 32;

unsafe extern "C" {
    fn _Unwind_Backtrace(
        step: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> u64;
    fn _Unwind_GetCFA(frame: *mut c_void) -> u64;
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
    if address != 0 && (walk.count > 0 || slot == walk.first_slot) {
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
