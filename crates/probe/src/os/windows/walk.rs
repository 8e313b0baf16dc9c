//! Walks the stack with the tables that exceptions use.

use crate::arch::NativeFrame;
use std::ptr::null_mut;
use windows_sys::Win32::System::Diagnostics::Debug::*;

pub struct UnwindStep {
    /// Its return address is 0 beyond the thread's first frame, which not every walk gets to.
    pub frame: NativeFrame,
    /// Where the function that it returns to starts, or 0.
    pub function: u64,
    /// By an exception, so that the address is of the instruction itself.
    pub was_interrupted: bool,
}

/// The walk goes on while it returns true.
pub type Visit<'a> = &'a mut dyn FnMut(UnwindStep) -> bool;

#[repr(align(16))]
struct Aligned(CONTEXT);

/// Shows each frame to `visit`, from the innermost out.
#[inline(never)]
pub fn walk(visit: Visit) {
    let mut context = Aligned(CONTEXT::default());
    // SAFETY: the record is aligned.
    unsafe { RtlCaptureContext(&raw mut context.0) };
    step_through(&mut context, false, visit);
}

/// Like [`walk`]: each frame knows where its return address lies.
pub fn walk_slots(visit: &mut dyn FnMut(NativeFrame) -> bool) {
    walk(&mut |step| visit(step.frame));
}

/// From the instruction at which an exception came.
pub fn walk_from(context: &CONTEXT, visit: Visit) {
    step_through(&mut Aligned(*context), true, visit);
}

fn step_through(Aligned(context): &mut Aligned, mut was_interrupted: bool, visit: Visit) {
    const MOST_STEPS: usize = 1 << 12;
    for _ in 0..MOST_STEPS {
        let (address, mut module) = (context.Rip, 0);
        // SAFETY: any address may be looked up, and an entry lies in its module's table.
        let entry =
            unsafe { RtlLookupFunctionEntry(address, &raw mut module, null_mut()).as_ref() };
        let step = UnwindStep {
            frame: NativeFrame::below(context.Rsp, address),
            function: entry.map_or(0, |it| module + u64::from(it.BeginAddress)),
            was_interrupted,
        };
        if !visit(step) || !super::is_readable(context.Rsp) {
            return;
        }
        // SAFETY: the entry is that of the address, and the stack is readable there.
        unsafe {
            match entry {
                Some(entry) => {
                    let (data, frame) = (&mut null_mut(), &mut 0);
                    RtlVirtualUnwind(0, module, address, entry, context, data, frame, null_mut());
                }
                // A function that calls no other, or a call to nowhere. Of code that is made at run
                // time, nothing is known.
                None if was_interrupted
                    && (super::extent_of(address).is_some() || !super::is_readable(address)) =>
                {
                    (context.Rip, context.Rsp) = (*(context.Rsp as *const u64), context.Rsp + 8);
                }
                None => return,
            }
        }
        was_interrupted = false;
    }
}
