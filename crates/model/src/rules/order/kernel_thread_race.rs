use crate::rules::prelude::*;

page! {
    /// Two threads are changing one kernel at the same time.
    ///
    /// These calls are the only ones that are not thread-safe, even for different arguments. The
    /// fault shows only when the two calls do overlap, so a run can miss it.
    "kernel-thread-race", [],
    ["clSetKernelArg", "clSetKernelArgSVMPointer", "clSetKernelExecInfo", "clCloneKernel"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelThreadRace {
    pub kernel: Named,
    pub other: Site,
}

impl Rule for KernelThreadRace {
    fn describe(&self) -> Diagnosis {
        let (what, call) = (&self.kernel.what, self.other.call.name());
        Diagnosis::new(format!("is called on {what} while another thread is inside {call} on the same kernel"))
            .label("two threads at once")
            .at(self.other, "the other thread is in this call")
            .created(&self.kernel)
            .note("this call is not thread-safe: the race leaves the kernel's arguments undefined")
            .help("give each thread its own kernel with clCreateKernel or clCloneKernel, or hold a lock from the first argument until the launch is enqueued")
    }

    fn stance(&self) -> Stance {
        Stance::Wrong
    }
}
