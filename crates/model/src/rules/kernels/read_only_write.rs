use super::incident::{Incident, Position};
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::Wrong;

page! {
    /// A running kernel writes to memory that was created with `CL_MEM_READ_ONLY`.
    ///
    /// The result is undefined: a driver may keep such memory in a read-only cache, or never copy it
    /// back. Without the flag below, `buffer-access` finds the writes that the source makes certain.
    ///
    /// Needs `--check-kernels`.
    "read-only-write", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void mark(global int *out) { *out = 1; }\", \"mark\");",
    wrong: "cl_mem out = clCreateBuffer(context, CL_MEM_READ_ONLY, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "cl_mem out = clCreateBuffer(context, CL_MEM_WRITE_ONLY, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReadOnlyWrite(Incident<Position>);

pub fn check(report: &LaunchReport) -> Vec<ReadOnlyWrite> {
    report.gather(ReadOnlyWrite, |it| match it.wrong {
        Wrong::WritesReadOnly { offset, element } => Some(Position { offset, element }),
        _ => None,
    })
}

impl Rule for ReadOnlyWrite {
    fn describe(&self) -> Diagnosis {
        let what = format!(
            "writes to {}, read-only memory that was created with CL_MEM_READ_ONLY",
            self.0.first.name()
        );
        let diagnosis = self.0.describe(what, |it| {
            format!("{} {}", it.source.verb(), it.part(it.numbers))
        });
        diagnosis.help("the flag says what kernels may do, not the host: use CL_MEM_READ_WRITE, or check that input and output are not swapped")
    }

    fn class(&self) -> FaultClass {
        FaultClass::Forbidden
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
