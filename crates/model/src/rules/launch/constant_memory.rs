use super::wording::{Subject, largest};
use crate::argument::Argument;
use crate::rules::prelude::*;
use clwhy_launch::footprint::total;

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
    pub subject: Subject,
    pub excess: Excess,
    pub limit: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Excess {
    /// The subject's constant variables.
    Tables,
    /// The same, with those of the program's other kernels.
    SharedTables,
    Buffer(Box<Argument>, Named),
    /// So many `constant` parameters.
    Arguments(u64),
}

impl Rule for ConstantMemory {
    fn describe(&self) -> Diagnosis {
        const GLOBAL: &str = "`global const`, with `restrict`";
        let (subject, tables) = (&self.subject, &self.subject.footprint.constant);
        let too_large = |does: String| {
            let limit = format!(
                "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE is {}",
                bytes(self.limit)
            );
            subject.which(&does).cause(Cause::Exhausted).label(limit)
        };
        match &self.excess {
            Excess::Tables | Excess::SharedTables => {
                let others = match self.excess {
                    Excess::Tables => "",
                    _ => ", with the program's other kernels",
                };
                let sum = total(tables);
                let help = format!(
                    "put {} in a buffer, and pass that as {GLOBAL}",
                    largest(tables)
                );
                let diagnosis =
                    too_large(format!("needs {} of constant memory{others}", bytes(sum)));
                subject.show(diagnosis.help(help), tables, sum)
            }
            Excess::Buffer(argument, buffer) => {
                let size = bytes(buffer.size.unwrap_or_default());
                too_large(format!("is given a buffer of {size} as constant memory"))
                    .note(format!("that is {argument}"))
                    .created(buffer)
                    .help(format!(
                        "declare the parameter {GLOBAL}, or pass a sub-buffer that fits"
                    ))
            }
            Excess::Arguments(count) => subject
                .which(&format!("has {count} constant arguments"))
                .label(format!("CL_DEVICE_MAX_CONSTANT_ARGS is {}", self.limit))
                .help(format!(
                    "declare {} of them {GLOBAL}",
                    count.saturating_sub(self.limit)
                )),
        }
    }

    fn key(&self) -> u64 {
        self.subject.key()
            ^ match &self.excess {
                Excess::Tables | Excess::SharedTables => 0,
                Excess::Arguments(_) => 1,
                Excess::Buffer(argument, _) => 2 + u64::from(argument.index),
            }
    }
}
