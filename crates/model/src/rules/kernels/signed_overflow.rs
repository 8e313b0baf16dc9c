use super::incident::Incident;
use super::operation;
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::{Action, Operands};

page! {
    /// The result of a kernel's arithmetic on signed integers does not fit their type.
    ///
    /// It usually wraps around, but a compiler may assume that it never happens. Unsigned integers wrap by
    /// definition, and are not reported.
    ///
    /// Needs `--check-values`.
    "signed-overflow", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void k(global int *out, int side) { *out = side * side; }\", \"k\");\ncl_mem out = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_int){50000});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_int){40000});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignedOverflow(Incident<Operands>);

pub fn check(report: &LaunchReport) -> Vec<SignedOverflow> {
    operation::gather(report, SignedOverflow, |site, it| match site.action {
        Action::Division => it.values[1].is_some_and(|it| it.bits != 0),
        action => action == Action::Arithmetic,
    })
}

impl Rule for SignedOverflow {
    const CLASS: FaultClass = FaultClass::Likely;

    fn describe(&self) -> Diagnosis {
        let (site, operands) = (&self.0.first.source.site, self.0.first.numbers.values);
        let exact = operands[0]
            .and_then(|it| it.integer())
            .zip(operands[1].and_then(|it| it.integer()));
        let exact = exact.map(|(a, b)| match site.name.chars().next() {
            Some('+') => a + b,
            Some('-') => a - b,
            Some('*') => a.saturating_mul(b),
            _ => -a,
        });
        let ty = operation::result_type(site);
        let (name, (low, high)) = (
            ty.and_then(|it| it.name()).unwrap_or("integer"),
            ty.map_or((0, 0), |it| it.limits()),
        );
        let wider = match name {
            "long" => "scale the numbers down",
            "int" => "compute in `long`, with a cast on an operand and not on the result",
            _ => "use a wider type",
        };
        operation::describe_operands(&self.0, format!("overflows {} in `{}`", a(name), site.text))
            .notes(exact.map(|it| {
                format!(
                    "the exact result is {it}, and {} holds {low} to {high}",
                    a(name)
                )
            }))
            .help(format!(
                "{wider}; if it is meant to wrap, as in a hash, use an unsigned type"
            ))
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
