use crate::rules::prelude::*;

page! {
    /// `work_dim` is 0, or more than the device has: it is the number of dimensions, not a size.
    "work-dimensions", [CL_INVALID_WORK_DIMENSION], ["clEnqueueNDRangeKernel", "clGetKernelSuggestedLocalWorkSize*"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void nothing() {}\", \"nothing\");\nsize_t items = 64;",
    wrong: "clEnqueueNDRangeKernel(queue, kernel, 0, NULL, &items, NULL, 0, NULL, NULL);",
    right: "clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkDimensions {
    work_dim: u32,
    most: u64,
}

pub fn check(work_dim: u32, most: u64) -> Result<(), WorkDimensions> {
    let fits = (1..=most).contains(&work_dim.into());
    fault_if(!fits, || WorkDimensions { work_dim, most })
}

impl Rule for WorkDimensions {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new(format!("is given {} for work_dim, which must be from 1 to {}", self.work_dim, self.most))
            .label(format!("CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS is {}", self.most))
            .help("work_dim is the number of elements in global_work_size; fold further dimensions into one")
    }
}
