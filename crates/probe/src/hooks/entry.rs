//! The table of hooks, and the exported functions and stubs that lead to it.

use super::fast_path::{objects, queries};
use super::{Attached, full_path};
use crate::arch::{self, Caller};
use crate::os;
use crate::runtime::{Thread, routes};
use clwhy_api::{CallId, Effect};
use std::sync::atomic::{AtomicPtr, Ordering};

arch::call_entry! {
    hooks: HOOKS,
    low_on_stack: LOW_ON_STACK,
    active: std::mem::offset_of!(Thread, active),
    targets: routes::TARGETS,
    routes: routes::MOST_ROUTES,
}

/// An exception that a program's callback throws passes through, as it would without clwhy.
type Hook = extern "C-unwind" fn(&Caller, CallId, Attached) -> u64;

static HOOKS: [AtomicPtr<()>; CallId::ALL.len()] = {
    const fn slot(hook: Hook) -> AtomicPtr<()> {
        AtomicPtr::new(hook as *mut ())
    }
    let mut hooks = [const { slot(full_path) }; CallId::ALL.len()];
    hooks[CallId::clSetKernelArg as usize] = slot(queries::set_argument);
    hooks[CallId::clCreateBuffer as usize] = slot(objects::new_buffer);
    hooks[CallId::clEnqueueNDRangeKernel as usize] = slot(objects::launch);
    let mut index = 0;
    while index < hooks.len() {
        if CallId::ALL[index].queried().is_some() {
            hooks[index] = slot(queries::query);
        }
        match CallId::ALL[index].spec().effect {
            Effect::Retains => hooks[index] = slot(objects::retain),
            Effect::Releases => hooks[index] = slot(objects::release),
            _ => {}
        }
        index += 1;
    }
    hooks
};

/// From now on these calls take the full path. The fast paths then have nothing to ask about them.
pub fn bar_fast_paths(calls: &[CallId]) {
    for call in calls {
        HOOKS[*call as usize].store(full_path as Hook as *mut (), Ordering::Relaxed);
    }
}

/// The hook for any call whose stack may be short of room.
static LOW_ON_STACK: Hook = with_room;

extern "C-unwind" fn with_room(caller: &Caller, call: CallId, thread: Attached) -> u64 {
    let hook = HOOKS[call as usize].load(Ordering::Relaxed);
    // SAFETY: the table holds only hooks.
    let hook = unsafe { std::mem::transmute::<*mut (), Hook>(hook) };
    os::with_room(|| hook(caller, call, thread))
}
