use super::incident::{Incident, Position};
use crate::rules::prelude::*;
use clwhy_api::twin::Space;

page! {
    /// A running kernel reads global, local or private memory that nothing has written.
    ///
    /// New memory holds leftovers, which are often zeros on one driver and not on another. It is a
    /// warning, since the kernel may go on to discard the value.
    ///
    /// Needs `--check-kernels --deep`.
    "unwritten-value", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void count(global int *sum) { sum[0] += 1; }\", \"count\");\ncl_mem sum = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof sum, &sum);",
    wrong: "clEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clEnqueueFillBuffer(queue, sum, \"\", 1, 0, 4, 0, NULL, NULL);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnwrittenValue(pub(crate) Incident<Position>);

impl Rule for UnwrittenValue {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let what = format!(
            "reads uninitialized memory: nothing has written {} of {}",
            first.numbers,
            first.name()
        );
        let diagnosis = self.0.describe(what, |it| {
            format!("reads the unwritten {} of {}", it.numbers, it.name())
        });
        let by_host = first.target.memory().and_then(|it| it.written.as_deref());
        match by_host {
            _ if first.target.space() == Some(Space::Local) => diagnosis.help("local memory is not zeroed, and lasts for one work-group: write each element, also those of work-items past the data, and then pass a barrier"),
            _ if first.target.space() == Some(Space::Private) => diagnosis.help("a kernel's variables are not zeroed: give this one an initializer, or write all of it before this read"),
            None | Some([]) => diagnosis.help("new memory is not zeroed: write or fill it first, or check that the kernel which was to fill it covers this part"),
            Some(ranges) => {
                let ranges = list(ranges.iter().map(|it| format!("{}..{}", it.start, it.end)), "and");
                diagnosis
                    .note(format!("the host has written only bytes {ranges}"))
                    .help("check the offset and the size of the write, which count bytes, or fill the rest first")
            }
        }
    }

    fn stance(&self) -> Stance {
        Stance::Likely
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
