use crate::ThreadId;
use crate::host::{CallOrigin, Sources};
use crate::rules::prelude::*;
use crate::state::objects::Kernel;
use crate::state::signature;
use std::sync::atomic::Ordering::Relaxed;

page! {
    /// Two threads use one kernel with nothing to keep them apart.
    ///
    /// The calls that change a kernel are the only ones that are not thread-safe, even for different
    /// arguments, so two at once are an error. It is a warning if a thread sets an argument, another
    /// sets it anew before any launch, and both go on to launch the kernel. Either shows only in a
    /// run where the threads do meet so.
    "kernel-thread-race", [],
    ["clSetKernelArg", "clSetKernelArgSVMPointer", "clSetKernelExecInfo", "clCloneKernel", "clEnqueueNDRangeKernel", "clEnqueueTask"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelThreadRace {
    kernel: Named,
    other: Site,
    /// Of a launch: what this thread had set, and the other has set anew.
    replaced: Option<Argument>,
}

#[inline]
pub fn needs_kernel_alone(call: CallId) -> bool {
    use CallId::*;
    matches!(
        call.core(),
        clSetKernelArg | clSetKernelArgSVMPointer | clSetKernelExecInfo | clCloneKernel
    )
}

/// This thread's `call` takes the kernel over from the `previous` one.
pub fn check_takeover(
    origin: &dyn CallOrigin,
    kernel: Ref<Kernel>,
    call: CallId,
    previous: ThreadId,
) -> Result<(), KernelThreadRace> {
    // Clones only read the kernel.
    let both_clone = |other| other == call && call == CallId::clCloneKernel;
    let races = |other, subject| {
        needs_kernel_alone(other) && subject == kernel.handle() && !both_clone(other)
    };
    let other = origin.call_in_progress(previous, &races);
    fault_if_some(other, |other| KernelThreadRace {
        kernel: kernel.named(),
        other,
        replaced: None,
    })
}

/// A thread launches the kernel at `site`. The launch at fault may be an earlier one.
pub fn check_launch(
    sources: &dyn Sources,
    kernel: Ref<Kernel>,
    thread: ThreadId,
    site: Site,
) -> Result<(), (Site, KernelThreadRace)> {
    let (owner, now) = (kernel.thread.load(Relaxed), |index| kernel.setting(index));
    let Some((claim, launch)) = kernel.claims.settle(owner, thread, site, now) else {
        return Ok(());
    };
    let fault = KernelThreadRace {
        kernel: kernel.named(),
        other: claim.taken_at,
        replaced: Some(signature::argument(sources, kernel, claim.index)),
    };
    Err((launch, fault))
}

impl Rule for KernelThreadRace {
    fn describe(&self) -> Diagnosis {
        let (what, call) = (&self.kernel.what, self.other.call.name());
        let diagnosis = match &self.replaced {
            Some(argument) => Diagnosis::new(format!("likely launches with another thread's value for {argument}"))
                .label("this thread's own value was replaced before any launch took it")
                .at(self.other, "from this call on, another thread sets the kernel's arguments")
                .note("arguments belong to the kernel object, and a launch takes the latest from any thread"),
            None => Diagnosis::new(format!("is called on {what} while another thread is inside {call} on the same kernel"))
                .label("two threads at once")
                .at(self.other, "the other thread is in this call")
                .note("this call is not thread-safe: the race leaves the kernel's arguments undefined"),
        };
        diagnosis
            .created(&self.kernel)
            .help("give each thread its own kernel with clCreateKernel or clCloneKernel, or hold a lock from the first argument until the launch is enqueued")
    }

    fn class(&self) -> FaultClass {
        match self.replaced {
            Some(_) => FaultClass::Likely,
            None => FaultClass::Wrong,
        }
    }
}
