//! Two threads that change one kernel at once, or between the other's change and its launch.
//!
//! A kernel remembers the thread that changed it last, so a call from the same thread costs one
//! comparison. Only when it changes hands is that thread asked which call it is in.

use crate::rules::order::kernel_thread_race::KernelThreadRace;
use crate::state::objects::{Kernel, Object, Ref};
use crate::state::signature;
use crate::{Check, FaultClass};
use clwhy_api::{CallId, Handle};
use std::sync::atomic::Ordering::Relaxed;

fn needs_kernel_alone(call: CallId) -> bool {
    use CallId::*;
    matches!(
        call.core(),
        clSetKernelArg | clSetKernelArgSVMPointer | clSetKernelExecInfo | clCloneKernel
    )
}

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
    let (call, previous) = (check.id, kernel.thread.swap(check.host.thread(), Relaxed));
    kernel
        .claims
        .hand_over(kernel.settings(), previous, check.site());
    // Clones only read the kernel.
    let both_clone = |other| other == call && call == CallId::clCloneKernel;
    let clashes = |other, subject| {
        needs_kernel_alone(other) && subject == kernel.handle() && !both_clone(other)
    };
    if let Some(other) = check.host.call_in_progress(previous, &clashes) {
        let fault = KernelThreadRace {
            kernel: kernel.named(),
            other,
            replaced: None,
        };
        let finding = check
            .host
            .raise(check.full_site(), fault.into(), FaultClass::Wrong);
        check.host.answer(finding, None, false);
    }
}

/// A launch takes the arguments as they are now.
#[inline]
pub fn launching(check: &Check) {
    use CallId::*;
    if matches!(
        check.id,
        clEnqueueNDRangeKernel | clEnqueueTask | clCommandNDRangeKernelKHR
    ) && let Some(kernel) = check
        .operands
        .objects
        .iter()
        .find_map(Object::typed::<Kernel>)
        && !kernel.claims.note_launch(check.host.thread())
    {
        settle_claims(check, kernel);
    }
}

#[cold]
fn settle_claims(check: &Check, kernel: Ref<Kernel>) {
    let (this, site) = (check.host.thread(), check.full_site());
    let now = |index| kernel.settings().nth(index as usize).map(|it| it.1);
    let owner = kernel.thread.load(Relaxed);
    let Some((claim, launch)) = kernel.claims.settle(owner, this, site, now) else {
        return;
    };
    let fault = KernelThreadRace {
        kernel: kernel.named(),
        other: claim.taken_at,
        replaced: Some(signature::argument(check.host, kernel, claim.index)),
    };
    let finding = check.host.raise(launch, fault.into(), FaultClass::Likely);
    check.host.answer(finding, None, false);
}
