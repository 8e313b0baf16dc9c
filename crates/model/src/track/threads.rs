//! Two threads that change one kernel at once, or between the other's change and its launch.
//!
//! A kernel remembers the thread that changed it last, so a call from the same thread costs one
//! comparison. Only when it changes hands is that thread asked which call it is in.

use crate::Check;
use crate::rules::order::kernel_thread_race::{self, needs_kernel_alone};
use crate::state::objects::{Kernel, Ref};
use clwhy_api::{CallId, Handle};
use std::sync::atomic::Ordering::Relaxed;

#[inline]
pub fn take_kernel(check: &Check) {
    if needs_kernel_alone(check.id)
        && let Some(object) = check.object(Handle(check.words[0]))
        && let Some(kernel) = object.typed::<Kernel>()
        && kernel.thread.load(Relaxed) != check.host.thread()
    {
        change_hands(check, kernel);
    }
}

#[cold]
fn change_hands(check: &Check, kernel: Ref<Kernel>) {
    let previous = kernel.thread.swap(check.host.thread(), Relaxed);
    (kernel.claims).hand_over(kernel.settings(), previous, check.site());
    if let Err(fault) = kernel_thread_race::check_takeover(check.host, kernel, check.id, previous) {
        // The driver's answer to the call has no bearing on a race.
        check.raise_answered(check.full_site(), fault.into(), None);
    }
}

/// A launch takes the arguments as they are now.
#[inline]
pub fn launching(check: &Check) {
    use CallId::*;
    if matches!(
        check.id,
        clEnqueueNDRangeKernel | clEnqueueTask | clCommandNDRangeKernelKHR
    ) && let Some(kernel) = check.first::<Kernel>()
        && !kernel.claims.note_launch(check.host.thread())
    {
        settle_claims(check, kernel);
    }
}

#[cold]
fn settle_claims(check: &Check, kernel: Ref<Kernel>) {
    let (thread, site) = (check.host.thread(), check.full_site());
    if let Err((site, fault)) = kernel_thread_race::check_launch(check.host, kernel, thread, site) {
        check.raise_answered(site, fault.into(), None);
    }
}
