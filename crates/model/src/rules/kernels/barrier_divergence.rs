use super::incident::Incident;
use super::report::LaunchReport;
use crate::rules::prelude::*;
use clwhy_launch::instrumented::Wrong;

page! {
    /// Only part of a work-group reaches a barrier.
    ///
    /// All work-items of a group must reach the same barrier, equally often. Bare, the kernel may hang,
    /// crash or compute wrong values. Under clwhy the launch ends, but its results are not to be trusted.
    ///
    /// Needs `--check-kernels`.
    "barrier-divergence", [], ["clEnqueueNDRangeKernel"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void meet(int count) { if (get_global_id(0) >= count) return; barrier(CLK_LOCAL_MEM_FENCE); }\", \"meet\");\nsize_t group = 16;",
    wrong: "clSetKernelArg(kernel, 0, 4, &(cl_int){10});\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &group, &group, 0, NULL, NULL);",
    right: "clSetKernelArg(kernel, 0, 4, &(cl_int){16});\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &group, &group, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BarrierDivergence(Incident<()>);

pub fn check(report: &LaunchReport) -> Vec<BarrierDivergence> {
    report.gather(BarrierDivergence, |it| match it.wrong {
        Wrong::Barrier => Some(()),
        _ => None,
    })
}

impl Rule for BarrierDivergence {
    fn describe(&self) -> Diagnosis {
        let (launch, work_items) = (&self.0.launch, self.0.first.work_items);
        let what = "has a divergent barrier, one that only part of a work-group reaches".into();
        let diagnosis = self.0.describe(what, |_| {
            "must be reached by all work-items of a group, or by none".into()
        });
        let guard = |axis: usize| {
            let id = work_items.first[axis];
            launch.argument_of(id).filter(|_| id > 1)
        };
        diagnosis.help(match (0..launch.range.dimensions).find_map(guard) {
            Some(name) => format!("the work-items from `{name}` on likely return early or skip the branch: guard only their accesses, and let all of them reach the barrier"),
            None => "the work-items diverge before it: move the barrier out of any branch, early return or loop whose condition differs within a group".into(),
        })
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }

    fn key(&self) -> u64 {
        self.0.key()
    }
}
