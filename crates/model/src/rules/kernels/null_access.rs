use super::incident::{Incident, Position, Target};
use crate::rules::prelude::*;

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
pub struct NullAccess(pub(crate) Incident<Position>);

impl Rule for NullAccess {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let (verb, name) = (first.spot.verb(), first.name());
        let (what, help) = match first.target {
            Target::Argument { .. } => (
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
        let diagnosis = self
            .0
            .describe(format!("{verb} through {name}, {what}"), |it| {
                match it.is_single(it.numbers) {
                    true => format!("{} through NULL", it.spot.verb()),
                    false => format!("{} {} of NULL", it.spot.verb(), it.numbers),
                }
            });
        diagnosis.note(first.spot.skipped()).help(help)
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
