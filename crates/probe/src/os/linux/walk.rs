//! Walks the stack with the unwinder that C++ exceptions use.

use super::modules::library_of;
use super::symbols::next_symbol;
use crate::arch::NativeFrame;
use libc::{c_int, c_void};

unsafe extern "C" {
    fn _Unwind_Backtrace(
        step: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIPInfo(frame: *mut c_void, was_interrupted: *mut c_int) -> u64;
    fn _Unwind_GetRegionStart(frame: *mut c_void) -> u64;
    fn _Unwind_GetCFA(frame: *mut c_void) -> u64;
}

pub struct UnwindStep {
    /// Its return address is 0 beyond the thread's first frame, which not every walk gets to.
    pub frame: NativeFrame,
    /// Where the function that it returns to starts.
    pub function: u64,
    /// By a signal, so that the address is of the instruction itself.
    pub was_interrupted: bool,
    #[cfg(target_arch = "aarch64")]
    context: *mut c_void,
}

type Visit<'a> = &'a mut dyn FnMut(UnwindStep) -> bool;

/// Shows each frame to `visit`, from the innermost out, until it returns false.
pub fn walk(mut visit: Visit) {
    unsafe extern "C" fn step(frame: *mut c_void, visit: *mut c_void) -> c_int {
        const GO_ON: c_int = 0;
        const STOP: c_int = 4;
        let mut was_interrupted = 0;
        // SAFETY: the unwinder passes a valid frame, and the pointer that it was given below.
        let goes_on = unsafe {
            let address = _Unwind_GetIPInfo(frame, &raw mut was_interrupted);
            (*visit.cast::<Visit>())(UnwindStep {
                frame: NativeFrame::below(_Unwind_GetCFA(frame), address),
                function: _Unwind_GetRegionStart(frame),
                was_interrupted: was_interrupted != 0,
                #[cfg(target_arch = "aarch64")]
                context: frame,
            })
        };
        if goes_on { GO_ON } else { STOP }
    }
    // SAFETY: `visit` outlives the call, and `step` takes it as what it is.
    unsafe { _Unwind_Backtrace(step, (&raw mut visit).cast()) };
}

/// Like [`walk`], and each frame knows where its return address lies.
pub fn walk_slots(visit: &mut dyn FnMut(NativeFrame) -> bool) {
    #[cfg(target_arch = "aarch64")]
    let mut finder = super::saved_return::SlotFinder::default();
    walk(&mut |step| {
        // SAFETY: the context is this step's, and the finder sees each step.
        #[cfg(target_arch = "aarch64")]
        return visit(unsafe { finder.locate(step.frame, step.context) });
        #[cfg(target_arch = "x86_64")]
        visit(step.frame)
    });
}

/// The return address within `exit`, if this thread is in that because the program has called it.
/// None after a return from `main`, where the C library does.
pub fn called_exit() -> Option<u64> {
    let exit = next_symbol(c"exit") as u64;
    let (mut within, mut caller) = (None, None);
    walk(&mut |step| {
        let address = step.frame.return_address;
        caller = within.map(|_| address);
        within = within.or((step.function == exit).then_some(address));
        caller.is_none()
    });
    (library_of(within?) != library_of(caller?)).then_some(within?)
}
