use super::incident::Incident;
use super::operation;
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::{Action, Operands};

page! {
    /// A kernel converts a number to an integer type that cannot hold it.
    ///
    /// For a float that is too large, an infinity or a NaN, one device gives the nearest integer and another
    /// the least. A signed integer is reported where it is narrowed without a cast, unless it comes straight
    /// from an operation on bits. Conversions with `_sat` are never reported.
    ///
    /// Needs `--check-values`.
    "conversion-range", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void k(global uchar *out, float level) { *out = level * 255; }\", \"k\");\ncl_mem out = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_float){1.5f});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_float){0.5f});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConversionRange(Incident<Operands>);

pub fn check(report: &LaunchReport) -> Vec<ConversionRange> {
    operation::gather(report, ConversionRange, |site, _| {
        site.action == Action::Conversion
    })
}

impl Rule for ConversionRange {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let (site, value) = (&self.0.first.source.site, self.0.first.numbers.values[0]);
        let ty = operation::result_type(site);
        let (name, (low, high)) = (
            ty.and_then(|it| it.name()).unwrap_or("integer"),
            ty.map_or((0, 0), |it| it.limits()),
        );
        let is_float = value.is_some_and(|it| it.scalar.is_float());
        let value = value.map_or("a number".into(), |it| it.to_string());
        operation::describe_operands(
            &self.0,
            format!("converts {value} to {name}, which holds {low} to {high}"),
        )
        .note(if is_float {
            "the result of that differs between devices"
        } else {
            "its upper bits are lost"
        })
        .help(format!(
            "use convert_{}_sat, which clamps, or a type that holds the value",
            site.element
        ))
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
