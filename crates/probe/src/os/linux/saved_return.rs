//! Where each function on the stack has saved its return address, on a processor that leaves that
//! to the compiler.

use super::system::is_readable;
use crate::arch::NativeFrame;
use libc::{c_int, c_void};

const FRAME_POINTER: c_int = 29;
const LINK_REGISTER: usize = 30;

unsafe extern "C" {
    fn _Unwind_GetGR(context: *mut c_void, register: c_int) -> u64;
}

/// The registers of the function whose frame the unwinder shows next.
#[derive(Default)]
pub(super) struct SlotFinder {
    stack_pointer: u64,
    frame_pointer: u64,
}

impl SlotFinder {
    /// A search would not do: a frame may also hold stale copies of its return address.
    ///
    /// # Safety
    /// `context` must be the unwinder's for this frame, and the previous one must have been shown.
    pub unsafe fn locate(&mut self, frame: NativeFrame, context: *mut c_void) -> NativeFrame {
        // A function without a frame pointer has no record. But libgcc's context begins with the
        // places of the saved registers, and what another unwinder has there fails the tests below.
        // SAFETY: every unwinder's context has a word for each register.
        let by_libgcc = unsafe { *context.cast::<u64>().add(LINK_REGISTER) };
        let in_frame_record = self.frame_pointer.wrapping_add(8);
        let within = self.stack_pointer..frame.end();
        *self = Self {
            stack_pointer: frame.end(),
            // SAFETY: every function keeps this register for its caller, so the unwinder has it.
            frame_pointer: unsafe { _Unwind_GetGR(context, FRAME_POINTER) },
        };
        let slots = [by_libgcc, in_frame_record].into_iter();
        let slots = slots.filter(|it| within.contains(it) && it % 8 == 0 && is_readable(*it));
        // SAFETY: the word is aligned, and can be read.
        frame.saved_at(slots.map(|it| (it, unsafe { (it as *const u64).read_volatile() })))
    }
}
