use super::wording::{KernelSubject, Occasion};
use crate::rules::prelude::*;
use crate::state::capacity::ROUNDING;
use clwhy_launch::footprint;

page! {
    /// A kernel needs more local memory than the device has.
    ///
    /// Its `local` arrays and the sizes given for its `local` arguments add up, for each work-group.
    /// Some drivers refuse the build, some the launch, and PoCL aborts the program.
    "local-memory", [CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_BUILD_PROGRAM_FAILURE],
    ["clEnqueueNDRangeKernel", "clEnqueueTask", "clBuildProgram"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void stage(local float *tile) { tile[get_local_id(0)] = 0; }\", \"stage\");\nsize_t global = 1 << 22, local = 64;",
    wrong: "clSetKernelArg(kernel, 0, global * sizeof(float), NULL);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 0, local * sizeof(float), NULL);\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LocalMemory {
    subject: KernelSubject,
    /// The bytes of the kernel's own arrays.
    own: u64,
    /// Index and size.
    arguments: Vec<(u32, u64)>,
    available: u64,
}

/// `own` is the bytes of the kernel's own arrays.
pub fn check(
    subject: &KernelSubject,
    own: u64,
    arguments: Vec<(u32, u64)>,
    available: u64,
) -> Result<(), LocalMemory> {
    let needed = with_arguments(own, &arguments);
    fault_if(needed > available, || LocalMemory {
        subject: subject.clone(),
        own,
        arguments,
        available,
    })
}

fn with_arguments(own: u64, arguments: &[(u32, u64)]) -> u64 {
    let sizes = arguments.iter().map(|(_, size)| *size);
    sizes.fold(own, u64::saturating_add)
}

#[derive(Clone, Copy, PartialEq)]
pub enum LaunchStage {
    /// The driver has yet to see it, so its rounding is forgiven.
    BeforeCall,
    Rehearsed,
    Refused,
}

/// Weighs the driver's figure for the kernel's own arrays, `reported`, against the source's.
pub fn check_launch(
    subject: &KernelSubject,
    reported: u64,
    arguments: Vec<(u32, u64)>,
    available: u64,
    stage: LaunchStage,
) -> Result<(), LocalMemory> {
    let read = footprint::total(&subject.footprint.local);
    let needed = |own| with_arguments(own, &arguments);
    let is_refused = stage == LaunchStage::Refused;
    let own = match subject.unread {
        // NVIDIA's driver adds a few bytes, which count where the arrays fit exactly.
        None if reported.abs_diff(read) <= ROUNDING => {
            match is_refused && needed(read) <= available {
                true => reported,
                false => read,
            }
        }
        // The driver has left out the arguments, or the arrays.
        None if is_refused && subject.footprint.certain => read.max(reported),
        // What this driver's compiler adds says nothing of a rehearsed device.
        None if stage == LaunchStage::Rehearsed => read.min(reported),
        _ if stage == LaunchStage::BeforeCall
            && needed(reported).saturating_sub(ROUNDING) <= available =>
        {
            return Ok(());
        }
        _ => reported,
    };
    check(subject, own, arguments, available)
}

impl LocalMemory {
    /// The driver's figure alone accuses no launch that works: Rusticl 22.3 counts each array twice.
    /// Without the source, only the arguments count.
    fn fits_as_written(&self) -> bool {
        let declared = footprint::total(&self.subject.footprint.local);
        with_arguments(declared, &self.arguments) <= self.available
    }

    fn argument(&self, (index, size): (u32, u64)) -> String {
        let mut parameters = self.subject.footprint.local_parameters.iter();
        let parameter = parameters.find(|it| it.0 == index);
        let name = parameter.map_or(String::new(), |it| format!(" (`{}`)", it.1));
        format!("argument {index}{name} is given {}", bytes(size))
    }
}

impl Rule for LocalMemory {
    fn describe(&self) -> Diagnosis {
        let arrays = &self.subject.footprint.local;
        let total = with_arguments(self.own, &self.arguments);
        let left = self.available.checked_sub(self.own);
        let help = match left.filter(|_| !self.arguments.is_empty()) {
            Some(left) => format!(
                "give the local arguments at most {} together: size them for one work-group, not for the whole launch, or use smaller groups",
                bytes(left)
            ),
            None => format!(
                "use smaller tiles or groups to save {}, or move an array to a global buffer",
                bytes(total - self.available)
            ),
        };
        let own = (self.own > 0 && arrays.len() != 1)
            .then(|| format!("its own arrays take {}", bytes(self.own)));
        let added = self.own.checked_sub(footprint::total(arrays));
        let added = added.filter(|it| (1..=ROUNDING).contains(it));
        let added = added.map(|it| format!("the driver adds {} of its own", bytes(it)));
        let (total, available) = (bytes(total), bytes(self.available));
        let does = format!("needs {total} of local memory for each work-group");
        let diagnosis = (self.subject.which(&does))
            .cause(Cause::Exhausted)
            .label(format!("CL_DEVICE_LOCAL_MEM_SIZE is {available}"))
            .notes(self.arguments.iter().map(|it| self.argument(*it)))
            .notes(own)
            .notes(added)
            .help(help);
        self.subject.show(diagnosis, arrays, self.own)
    }

    fn class(&self) -> FaultClass {
        match self.subject.occasion == Occasion::Launch && self.fits_as_written() {
            true => FaultClass::Suspect,
            false => FaultClass::Forbidden,
        }
    }

    fn key(&self) -> u64 {
        self.subject.key()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bytes_that_a_driver_adds_count_only_once_it_has_refused() {
        let subject = KernelSubject::new(Occasion::Launch, "k", Ok(Default::default()));
        let fits = |stage| check_launch(&subject, 4, vec![(0, 1024)], 1024, stage).is_ok();
        assert!(fits(LaunchStage::BeforeCall) && fits(LaunchStage::Rehearsed));
        assert!(!fits(LaunchStage::Refused));
    }
}
