use super::incident::{AccessedMemory, Incident, Position};
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::Wrong;

page! {
    /// A kernel reads or writes through a null pointer.
    ///
    /// A buffer argument may be NULL, so drivers accept it. It is a fault only when the kernel goes on
    /// to use it. Under clwhy the access is skipped.
    ///
    /// Needs `--check-kernels`.
    "null-access", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void mark(global int *out) { *out = 1; }\", \"mark\");",
    wrong: "cl_mem out = NULL;\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "cl_mem out = clCreateBuffer(context, 0, 4, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NullAccess(Incident<Position>);

pub fn check(report: &LaunchReport) -> Vec<NullAccess> {
    report.gather(NullAccess, |it| match it.wrong {
        Wrong::OutOfBounds {
            offset, element, ..
        } if report.is_null(it.region) => Some(Position { offset, element }),
        _ => None,
    })
}

impl Rule for NullAccess {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let (verb, name) = (first.source.verb(), first.name());
        let (what, help) = match first.target {
            AccessedMemory::Argument { .. } => (
                "a null buffer",
                format!(
                    "pass a buffer, or have the kernel test {name} first; a cl_mem is NULL before it is created and after its creation has failed"
                ),
            ),
            _ => (
                "a null pointer",
                "the kernel itself made this pointer: test it before the access".into(),
            ),
        };
        let what = format!("{verb} through {name}, {what}");
        let diagnosis = self.0.describe(what, |it| match it.is_single(it.numbers) {
            true => format!("{} through NULL", it.source.verb()),
            false => format!("{} {} of NULL", it.source.verb(), it.numbers),
        });
        diagnosis.note(first.source.skipped()).help(help)
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
