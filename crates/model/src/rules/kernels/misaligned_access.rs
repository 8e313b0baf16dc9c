use super::incident::Incident;
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::Wrong;

page! {
    /// A kernel accesses a value at an address that is not a multiple of its alignment.
    ///
    /// A `float4` must lie at a multiple of 16 bytes, so a cast from `float *` is right only at every
    /// fourth element. GPUs fault on the others, and CPUs crash or get by. Under clwhy the access is
    /// skipped.
    ///
    /// Needs `--check-kernels`.
    "misaligned-access", [], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void put(global float *out, int at) { *(global float4 *)(out + at) = 1; }\", \"put\");\ncl_mem out = clCreateBuffer(context, 0, 64, NULL, NULL);\nclSetKernelArg(kernel, 0, sizeof out, &out);",
    wrong: "clSetKernelArg(kernel, 1, 4, &(cl_int){1});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 1, 4, &(cl_int){4});\nclEnqueueTask(queue, kernel, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MisalignedAccess(Incident<Misalignment>);

pub fn check(report: &LaunchReport) -> Vec<MisalignedAccess> {
    report.gather(MisalignedAccess, |it| match it.wrong {
        Wrong::Misaligned { offset, alignment } => Some(Misalignment { offset, alignment }),
        _ => None,
    })
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Misalignment {
    pub offset: i64,
    pub alignment: u32,
}

impl Rule for MisalignedAccess {
    fn describe(&self) -> Diagnosis {
        let first = &self.0.first;
        let (Misalignment { offset, alignment }, name) = (first.numbers, first.name());
        let what = format!(
            "{} {name} at a misaligned address: byte {offset}, where the type's alignment is {alignment}",
            first.source.verb()
        );
        let diagnosis = self.0.describe(what, |it| {
            let Misalignment { offset, alignment } = it.numbers;
            let (verb, name) = (it.source.verb(), it.name());
            format!("{verb} at byte {offset} of {name}, which is not aligned to {alignment} bytes")
        });
        diagnosis.note(first.source.skipped()).help(match offset.checked_rem(alignment.into()) {
            Some(0) => format!("{name} itself does not start at a multiple of {alignment} bytes: align it, or use vloadn and vstoren"),
            _ => "a cast does not align a pointer: use vloadn and vstoren, such as vload4, which need only the alignment of one element".into(),
        })
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
