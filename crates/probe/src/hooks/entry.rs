//! The table of hooks, and the exported functions and stubs that lead to it.

use super::{hook, hook_brief, hook_launch, hook_new_buffer, hook_release};
use crate::arch::{self, Caller};
use crate::os;
use crate::runtime::{Thread, routes};
use clwhy_api::CallId;
use std::sync::atomic::{AtomicPtr, Ordering};

arch::call_entry! {
    hooks: HOOKS,
    cramped: CRAMPED,
    active: std::mem::offset_of!(Thread, active),
    targets: routes::TARGETS,
    routes: routes::MOST_ROUTES,
}

/// An exception that a program's callback throws passes through, as it would without clwhy.
type Hook = extern "C-unwind" fn(&Caller, CallId, Attached) -> u64;
type Attached = Option<&'static Thread>;

extern "C-unwind" fn other(caller: &Caller, call: CallId, thread: Attached) -> u64 {
    hook(caller, call, thread)
}

static HOOKS: [AtomicPtr<()>; CallId::ALL.len()] = {
    extern "C-unwind" fn set_argument(caller: &Caller, _: CallId, thread: Attached) -> u64 {
        hook_brief::<4>(caller, CallId::clSetKernelArg, thread)
    }
    extern "C-unwind" fn query(caller: &Caller, call: CallId, thread: Attached) -> u64 {
        hook_brief::<5>(caller, call, thread)
    }
    extern "C-unwind" fn new_buffer(caller: &Caller, _: CallId, thread: Attached) -> u64 {
        hook_new_buffer(caller, thread)
    }
    extern "C-unwind" fn release(caller: &Caller, call: CallId, thread: Attached) -> u64 {
        hook_release(caller, call, thread)
    }
    extern "C-unwind" fn launch(caller: &Caller, _: CallId, thread: Attached) -> u64 {
        hook_launch(caller, thread)
    }
    const fn slot(hook: Hook) -> AtomicPtr<()> {
        AtomicPtr::new(hook as *mut ())
    }
    let mut hooks = [const { slot(other) }; CallId::ALL.len()];
    hooks[CallId::clSetKernelArg as usize] = slot(set_argument);
    hooks[CallId::clCreateBuffer as usize] = slot(new_buffer);
    hooks[CallId::clEnqueueNDRangeKernel as usize] = slot(launch);
    hooks[CallId::clReleaseMemObject as usize] = slot(release);
    hooks[CallId::clReleaseEvent as usize] = slot(release);
    hooks[CallId::clReleaseKernel as usize] = slot(release);
    let mut index = 0;
    while index < hooks.len() {
        if CallId::ALL[index].queried().is_some() {
            hooks[index] = slot(query);
        }
        index += 1;
    }
    hooks
};

/// From now on these calls take the full path. The fast paths then have nothing to ask about them.
pub fn bar_fast_paths(calls: &[CallId]) {
    for call in calls {
        HOOKS[*call as usize].store(other as Hook as *mut (), Ordering::Relaxed);
    }
}

/// The hook for any call whose stack may be short of room.
static CRAMPED: Hook = {
    extern "C-unwind" fn cramped(caller: &Caller, call: CallId, thread: Attached) -> u64 {
        // SAFETY: the table holds only hooks.
        let hook = unsafe {
            std::mem::transmute::<*mut (), Hook>(HOOKS[call as usize].load(Ordering::Relaxed))
        };
        os::with_room(|| hook(caller, call, thread))
    }
    cramped
};
