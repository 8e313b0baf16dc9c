use super::incident::Incident;
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::Wrong;

page! {
    /// An index leaves a row of an array, or an array inside a struct, and lands on the data beside it.
    ///
    /// C leaves this undefined, though some programs flatten an array that way on purpose. So it is a
    /// warning, and the access is performed.
    ///
    /// Needs `--check-kernels`.
    "inner-array-index", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"typedef struct { int items[3], count; } List;\"\n    \"kernel void put(global List *list, int at) { list->items[at] = 1; }\", \"put\");\ncl_mem list = clCreateBuffer(context, 0, 16, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof list, &list);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_int){3});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_int){2});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct InnerArrayIndex(Incident<Subscript>);

pub fn check(report: &LaunchReport) -> Vec<InnerArrayIndex> {
    report.gather(InnerArrayIndex, |it| match it.wrong {
        Wrong::Subscript { index, length } => Some(Subscript { index, length }),
        _ => None,
    })
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Subscript {
    pub index: i64,
    pub length: u64,
}

impl Rule for InnerArrayIndex {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let (Subscript { index, length }, verb) = (first.numbers, first.source.verb());
        let what = format!(
            "{verb} outside an array within {}: index {index}, but it has {}",
            first.name(),
            counted(length, "element")
        );
        let diagnosis = self.0.describe(what, |it| {
            let Subscript { index, length } = it.numbers;
            format!("has index {index} in a row or member of {length}")
        });
        diagnosis.help("the access lands in a neighbouring row or member: check the index's bound, and the order of the subscripts")
    }

    fn class(&self) -> FaultClass {
        FaultClass::Likely
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
