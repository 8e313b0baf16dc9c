use super::incident::Incident;
use super::operation;
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::{Action, Operands};

page! {
    /// A kernel divides an integer by zero, or takes the remainder of that.
    ///
    /// The kernel goes on with a result that differs from device to device. It is a warning, since the kernel
    /// may go on to discard that result.
    ///
    /// Needs `--check-values`.
    "division-by-zero", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void k(global int *out, int count) { *out = 100 / count; }\", \"k\");\ncl_mem out = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_int){0});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_int){4});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DivisionByZero(Incident<Operands>);

pub fn check(report: &LaunchReport) -> Vec<DivisionByZero> {
    operation::gather(report, DivisionByZero, |site, it| {
        site.action == Action::Division && it.values[1].is_some_and(|it| it.bits == 0)
    })
}

impl Rule for DivisionByZero {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let site = &self.0.first.source.site;
        let divisor = site.operands.last().map_or("", String::as_str);
        operation::describe_operands(&self.0, format!("divides by zero in `{}`", site.text))
            .note("the result of an integer division by 0 is unspecified, and differs between devices")
            .help(format!("find out why the divisor `{divisor}` is 0, or test it before the division"))
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
