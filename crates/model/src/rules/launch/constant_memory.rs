use super::wording::{KernelSubject, Occasion, largest};
use crate::rules::prelude::*;
use ConstantExcess::*;
use clwhy_api::queries::{CL_DEVICE_MAX_CONSTANT_ARGS, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE};
use clwhy_launch::footprint::{Footprint, total};

page! {
    /// A kernel has more `constant` data, or more `constant` arguments, than the device allows.
    ///
    /// Many GPUs have room for 65536 bytes. The limit holds for each buffer that is passed as a
    /// `constant` pointer, and for the program's `constant` tables. A `global const` pointer has none.
    "constant-memory", [CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_INVALID_KERNEL_ARGS, CL_BUILD_PROGRAM_FAILURE],
    ["clEnqueueNDRangeKernel", "clEnqueueTask", "clBuildProgram"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConstantMemory {
    subject: Box<KernelSubject>,
    excess: ConstantExcess,
    limit: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum ConstantExcess {
    /// The subject's constant variables.
    Tables,
    /// The same, with those of the program's other kernels.
    SharedTables,
    Buffer(Box<Argument>, Named),
    /// So many `constant` parameters.
    Arguments(u64),
}

fn fault(subject: KernelSubject, excess: ConstantExcess, limit: u64) -> ConstantMemory {
    ConstantMemory {
        subject: subject.into(),
        excess,
        limit,
    }
}

pub fn check_tables(subject: &KernelSubject, limit: u64) -> Result<(), ConstantMemory> {
    let exceeds = total(&subject.footprint.constant) > limit;
    fault_if(exceeds, || fault(subject.clone(), Tables, limit))
}

/// The tables of all a program's kernels share one bank. The kernel that has the most is named.
pub fn check_shared_tables(kernels: &[Footprint], limit: u64) -> Result<(), ConstantMemory> {
    let Some(most) = kernels.iter().max_by_key(|it| total(&it.constant)) else {
        return Ok(());
    };
    let mut subject = KernelSubject::new(Occasion::FailedBuild, &most.kernel, Ok(most.clone()));
    let all = &mut subject.footprint.constant;
    for table in kernels.iter().flat_map(|it| &it.constant) {
        if !all.contains(table) {
            all.push(table.clone());
        }
    }
    fault_if(total(all) > limit, || fault(subject, SharedTables, limit))
}

pub fn check_count(
    count: u64,
    limit: u64,
    subject: impl FnOnce() -> KernelSubject,
) -> Result<(), ConstantMemory> {
    fault_if(count > limit, || fault(subject(), Arguments(count), limit))
}

pub fn check_buffer(
    argument: &Argument,
    buffer: Ref<Memory>,
    limit: u64,
    subject: impl FnOnce() -> KernelSubject,
) -> Result<(), ConstantMemory> {
    fault_if(buffer.buffer_size() > Some(limit), || {
        let excess = Buffer(Box::new(argument.clone()), buffer.named());
        fault(subject(), excess, limit)
    })
}

impl ConstantMemory {
    /// The query for the limit that is exceeded.
    pub fn query(&self) -> u32 {
        match self.excess {
            ConstantExcess::Arguments(_) => CL_DEVICE_MAX_CONSTANT_ARGS,
            _ => CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
        }
    }
}

impl Rule for ConstantMemory {
    fn describe(&self) -> Diagnosis {
        const GLOBAL: &str = "`global const`, with `restrict`";
        let (subject, tables) = (&self.subject, &self.subject.footprint.constant);
        let limit = self.limit;
        let too_large = |does: String| {
            let label = format!("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE is {}", bytes(limit));
            subject.which(&does).cause(Cause::Exhausted).label(label)
        };
        match &self.excess {
            ConstantExcess::Tables | ConstantExcess::SharedTables => {
                let others = match self.excess {
                    ConstantExcess::Tables => "",
                    _ => ", with the program's other kernels",
                };
                let (sum, largest) = (total(tables), largest(tables));
                let help = format!("put {largest} in a buffer, and pass that as {GLOBAL}");
                let diagnosis =
                    too_large(format!("needs {} of constant memory{others}", bytes(sum)));
                subject.show(diagnosis.help(help), tables, sum)
            }
            ConstantExcess::Buffer(argument, buffer) => {
                let size = bytes(buffer.size.unwrap_or_default());
                let help =
                    format!("declare the parameter {GLOBAL}, or pass a sub-buffer that fits");
                too_large(format!("is given a buffer of {size} as constant memory"))
                    .note(format!("that is {argument}"))
                    .created(buffer)
                    .help(help)
            }
            ConstantExcess::Arguments(count) => subject
                .which(&format!("has {count} constant arguments"))
                .label(format!("CL_DEVICE_MAX_CONSTANT_ARGS is {limit}"))
                .help(format!(
                    "declare {} of them {GLOBAL}",
                    count.saturating_sub(limit)
                )),
        }
    }

    fn key(&self) -> u64 {
        self.subject.key()
            ^ match &self.excess {
                ConstantExcess::Tables | ConstantExcess::SharedTables => 0,
                ConstantExcess::Arguments(_) => 1,
                ConstantExcess::Buffer(argument, _) => 2 + u64::from(argument.index),
            }
    }
}
