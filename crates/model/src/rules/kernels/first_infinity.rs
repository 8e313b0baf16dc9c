use super::incident::Incident;
use super::non_finite::{self, Journey};
use super::report::LaunchReport;
use crate::rules::prelude::*;

page! {
    /// A kernel makes an infinity from finite numbers, and stores it or converts it to an integer.
    ///
    /// It comes from an overflow, a division by zero or the logarithm of 0. It is a warning, since some
    /// programs go on to use it as a limit. `INFINITY` as a start value or a mask is not reported, and neither
    /// is an infinity that arrives in an input.
    ///
    /// Needs `--check-values`.
    "first-infinity", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void k(global float *out, float score) { *out = exp(score); }\", \"k\");\ncl_mem out = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_float){100});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_float){10});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FirstInfinity(pub(crate) Incident<Journey>);

pub fn check(report: &LaunchReport) -> Vec<FirstInfinity> {
    non_finite::gather(report, FirstInfinity, false)
}

impl Rule for FirstInfinity {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        non_finite::describe(&self.0)
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
