use crate::rules::prelude::*;

page! {
    /// A call fails with no fault of its own, while earlier launches were still running: likely one of them faulted.
    ///
    /// A launch returns before its kernel runs. When the kernel then reads or writes outside its
    /// memory, or runs until a watchdog ends it, the error reaches whichever call next hears from the
    /// device. GPU drivers refuse everything in the context after that.
    "kernel-fault", [CL_OUT_OF_RESOURCES, CL_INVALID_COMMAND_QUEUE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, NVIDIA_KERNEL_FAULT],
    ["clFinish", "clFlush", "clWaitForEvents", "clEnqueue*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelFault {
    launches: Vec<(String, Site)>,
}

impl KernelFault {
    pub fn new(running: impl Iterator<Item = (String, Site)>) -> Self {
        let mut launches = Vec::new();
        for launch in running {
            if !launches.contains(&launch) {
                launches.push(launch);
            }
        }
        Self { launches }
    }
}

impl Rule for KernelFault {
    fn describe(&self) -> Diagnosis {
        let mut names: Vec<_> = self
            .launches
            .iter()
            .map(|(name, _)| format!("`{name}`"))
            .collect();
        names.dedup();
        let diagnosis = Diagnosis::new(format!("fails, likely because the earlier launch of {} faulted on the device", list(names, "or")))
            .cause(Cause::Unknown)
            .label("this call's arguments are in order")
            .help("look in the kernel for an index outside its buffer, a null buffer or a very long run; a clFinish after each launch shows which it is");
        let place = |diagnosis: Diagnosis, (name, site): &(String, Site)| {
            diagnosis.at(
                *site,
                format!("`{name}` was launched here, and not seen to end"),
            )
        };
        self.launches.iter().fold(diagnosis, place)
    }

    fn stance(&self) -> Stance {
        Stance::Wrong
    }
}
