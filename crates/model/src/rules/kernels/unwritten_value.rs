use super::incident::{Incident, Position};
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::{Space, Wrong};

page! {
    /// A running kernel reads global, local or private memory that nothing has written.
    ///
    /// New memory holds leftovers, which are often zeros on one driver and not on another. It is a
    /// warning, since the kernel may go on to discard the value. A variable that is declared without
    /// a value counts once it decides a branch or an address, is updated or returned, or reaches
    /// global memory.
    ///
    /// Needs `--check-kernels --deep`.
    "unwritten-value", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void count(global int *sum) { sum[0] += 1; }\", \"count\");\ncl_mem sum = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof sum, &sum);",
    wrong: "clEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clEnqueueFillBuffer(queue, sum, \"\", 1, 0, 4, 0, NULL, NULL);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnwrittenValue(Incident<Position>);

pub fn check(report: &LaunchReport) -> Vec<UnwrittenValue> {
    report.gather(UnwrittenValue, |it| match it.wrong {
        Wrong::Unwritten { offset, element } => Some(Position { offset, element }),
        _ => None,
    })
}

impl Rule for UnwrittenValue {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let (space, name) = (first.target.space(), first.name());
        let part = first.part(first.numbers);
        let what = match first.is_single(first.numbers) && space == Some(Space::Private) {
            true => {
                format!("uses the uninitialized variable {name}: it is declared without a value")
            }
            false => format!("reads uninitialized memory: nothing has written {part}"),
        };
        let diagnosis = self.0.describe(what, |it| {
            // Only a variable's lack of a value is handed on, and that has no element.
            match it.numbers.element == 0 && it.name() != format!("`{}`", it.source.site.name) {
                true => format!("has its value from the unwritten {}", it.name()),
                false => format!("reads the unwritten {}", it.part(it.numbers)),
            }
        });
        let by_host = first.target.memory().and_then(|it| it.written.as_deref());
        match by_host {
            _ if space == Some(Space::Local) => diagnosis.help("local memory is not zeroed, and lasts for one work-group: write each element, also those of work-items past the data, and then pass a barrier"),
            _ if space == Some(Space::Private) => diagnosis.help("a kernel's variables are not zeroed: give this one an initializer, or write all of it before this read"),
            None | Some([]) => diagnosis.help("new memory is not zeroed: write or fill it first, or check that the kernel which was to fill it covers this part"),
            Some(ranges) => {
                let ranges = list(ranges.iter().map(|it| format!("{}..{}", it.start, it.end)), "and");
                diagnosis
                    .note(format!("the host has written only bytes {ranges}"))
                    .help("check the offset and the size of the write, which count bytes, or fill the rest first")
            }
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Likely
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
