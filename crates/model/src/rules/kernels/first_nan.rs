use super::incident::Incident;
use super::non_finite::{self, Journey};
use super::report::LaunchReport;
use crate::rules::prelude::*;

page! {
    /// A kernel makes a NaN, and stores it or converts it to an integer.
    ///
    /// The finding is at the operation that made it, or that made the infinity from which it came. Later
    /// launches that only spread it are listed under that one. A NaN that is tested and dropped, or is written
    /// as `NAN`, is not reported.
    ///
    /// It is only a warning if the NaN has arrived in an input, keeps a loop going, or just breaks the promise
    /// of `-cl-finite-math-only` or `-cl-fast-relaxed-math`.
    ///
    /// Needs `--check-values`.
    "first-nan", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void k(global float *out, float area) { *out = sqrt(area); }\", \"k\");\ncl_mem out = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_float){-1});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_float){4});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FirstNan(pub(crate) Incident<Journey>);

pub fn check(report: &LaunchReport) -> Vec<FirstNan> {
    non_finite::gather(report, FirstNan, true)
}

impl Rule for FirstNan {
    fn class(&self) -> FaultClass {
        match self.0.first.numbers.is_surely_wrong() {
            true => FaultClass::Wrong,
            false => FaultClass::Likely,
        }
    }

    fn describe(&self) -> Diagnosis {
        non_finite::describe(&self.0)
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
