use crate::rules::prelude::*;
use std::fmt::Display;

page! {
    /// A size, a count or one side of a region is 0.
    ///
    /// OpenCL has no empty buffers and no empty regions. A region has three sides even in two
    /// dimensions, and the unused one is 1.
    "zero-size", [CL_INVALID_BUFFER_SIZE, CL_INVALID_VALUE, CL_INVALID_PIPE_SIZE], ["clCreate*", "clEnqueue*", "clSVMAlloc", "cl*MemAllocINTEL"],
    setup: "size_t count = 0;",
    wrong: "clCreateBuffer(context, 0, count * 4, NULL, &status);",
    right: "if (count > 0) clCreateBuffer(context, 0, count * 4, NULL, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ZeroSize {
    Size(String),
    Region([u64; 3]),
}

pub fn check(name: impl Display, size: u64) -> Result<(), ZeroSize> {
    fault_if(size == 0, || ZeroSize::Size(name.to_string()))
}

pub fn check_region(region: [u64; 3]) -> Result<(), ZeroSize> {
    fault_if(region.contains(&0), || ZeroSize::Region(region))
}

impl Rule for ZeroSize {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Size(name) => Diagnosis::new(format!("is given 0 for {name}, which must be more than zero"))
                .label(format!("{name} is 0"))
                .help("skip the call when the data is empty; if it should not be, check how the size was computed"),
            Self::Region(region) => {
                let index = region.iter().position(|side| *side == 0).unwrap_or_default();
                Diagnosis::new(format!("is given the empty region {}", braces(*region)))
                    .label(format!("region[{index}] is 0"))
                    .help(format!("each side is at least 1, also in a dimension that is not used: {}", braces(region.map(|side| side.max(1)))))
            }
        }
    }
}
