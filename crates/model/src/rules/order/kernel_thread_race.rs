use crate::argument::Argument;
use crate::rules::prelude::*;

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
    pub kernel: Named,
    pub other: Site,
    /// Of a launch: what this thread had set, and the other has set anew.
    pub replaced: Option<Argument>,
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
