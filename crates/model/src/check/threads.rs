//! Two threads that change one kernel at once.
//!
//! A kernel remembers the thread that changed it last, so a call from the same thread costs one
//! comparison. Only when it changes hands is that thread asked which call it is in.

use super::Model;
use crate::objects::{Cache, Kernel};
use crate::rules::order::kernel_thread_race::KernelThreadRace;
use crate::{Host, Site, Stance};
use clwhy_api::{CallId, Handle};
use std::sync::atomic::Ordering::Relaxed;

pub fn needs_kernel_alone(call: CallId) -> bool {
    use CallId::*;
    matches!(
        call.twin(),
        clSetKernelArg | clSetKernelArgSVMPointer | clSetKernelExecInfo | clCloneKernel
    )
}

impl Model {
    #[cold]
    #[inline(never)]
    pub(super) fn take_kernel(
        &self,
        cache: &Cache,
        host: &dyn Host,
        call: CallId,
        handle: Handle,
    ) -> Option<()> {
        let object = self.objects.get(cache, handle)?;
        let (latest, this) = (&object.typed::<Kernel>()?.detail.thread, host.thread());
        let previous = Some(latest.load(Relaxed)).filter(|it| *it != this)?;
        latest.store(this, Relaxed);
        // Clones only read the kernel.
        let both_clone = |other| other == call && call == CallId::clCloneKernel;
        let clashes =
            |other, subject| needs_kernel_alone(other) && subject == handle && !both_clone(other);
        let other = host.call_in_progress(previous, &clashes)?;
        let (stack, kernel) = (host.full_stack(), object.named());
        let fault = KernelThreadRace { kernel, other };
        let finding = host.raise(Site { call, stack }, fault.into(), Stance::Wrong);
        host.answer(finding, None, false);
        Some(())
    }
}
