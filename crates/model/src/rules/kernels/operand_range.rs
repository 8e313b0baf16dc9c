use super::incident::Incident;
use super::operation;
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::{Action, Operands};

page! {
    /// A kernel gives a built-in function numbers for which its result is not defined.
    ///
    /// `mul24` and `mad24` take factors of 24 bits: some devices multiply all 32, and others drop the rest.
    /// `clamp` needs a lower limit that is not above the upper one.
    ///
    /// Needs `--check-values`.
    "operand-range", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void k(global int *out, int row) { *out = mul24(row, 3); }\", \"k\");\ncl_mem out = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_int){10000000});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_int){1000});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OperandRange(Incident<Operands>);

pub fn check(report: &LaunchReport) -> Vec<OperandRange> {
    operation::gather(report, OperandRange, |site, _| {
        site.action == Action::Limited
    })
}

impl Rule for OperandRange {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let site = &self.0.first.source.site;
        let function = site.built_in.as_deref().unwrap_or_default();
        let is_signed = operation::result_type(site).is_some_and(|it| it.limits().0 < 0);
        let range = if is_signed {
            "-8388608 to 8388607"
        } else {
            "0 to 16777215"
        };
        let (what, help) = match function {
            "clamp" => (
                "with a lower limit above the upper one".to_owned(),
                "the order is clamp(value, lower, upper); if that is so here, find out why the limits cross",
            ),
            _ => (
                format!("with a factor outside its 24 bits, {range}"),
                "use `*`, which takes all 32 bits",
            ),
        };
        operation::describe_operands(&self.0, format!("calls {function} {what}"))
            .note("the result of that differs between devices")
            .help(help)
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
