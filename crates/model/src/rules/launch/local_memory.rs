use crate::rules::prelude::*;

page! {
    /// A kernel needs more local memory than the device has.
    ///
    /// Its `local` arrays and the sizes given for its `local` arguments add up, for each work-group.
    "local-memory", [CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalMemory {
    kernel: String,
    total: u64,
    /// Index and size.
    arguments: Vec<(u32, u64)>,
    available: u64,
}

/// `reported` is `CL_KERNEL_LOCAL_MEM_SIZE`, which should include the arguments but may not.
pub fn check(
    kernel: &str,
    reported: u64,
    arguments: Vec<(u32, u64)>,
    available: u64,
) -> Result<(), LocalMemory> {
    let given = arguments
        .iter()
        .map(|(_, size)| *size)
        .fold(0, u64::saturating_add);
    let total = if reported >= given {
        reported
    } else {
        reported.saturating_add(given)
    };
    if total <= available {
        Ok(())
    } else {
        Err(LocalMemory {
            kernel: kernel.into(),
            total,
            arguments,
            available,
        })
    }
}

impl Rule for LocalMemory {
    fn describe(&self) -> Diagnosis {
        let given = self
            .arguments
            .iter()
            .map(|(_, size)| *size)
            .fold(0, u64::saturating_add);
        let arguments = self
            .arguments
            .iter()
            .map(|(index, size)| format!("{} for argument {index}", bytes(*size)));
        let own = Some(self.total - given)
            .filter(|own| *own > 0)
            .map(|own| format!("{} of its own", bytes(own)));
        Diagnosis::new(format!("launches `{}`, which needs {} of local memory", self.kernel, bytes(self.total)))
            .cause(Cause::Exhausted)
            .label(format!("CL_DEVICE_LOCAL_MEM_SIZE is {}", bytes(self.available)))
            .note(format!("that is {}", list(arguments.chain(own), "and")))
            .help("size local memory for one work-group, not for the whole launch; use smaller groups or tiles")
    }
}
