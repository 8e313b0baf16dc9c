use crate::rules::prelude::*;

page! {
    /// The local size is not the one that the kernel's `reqd_work_group_size` attribute demands.
    "required-group-size", [CL_INVALID_WORK_GROUP_SIZE], ["clEnqueueNDRangeKernel", "clEnqueueTask"],
    setup: "cl_kernel kernel = build_kernel(\"__attribute__((reqd_work_group_size(8, 1, 1))) kernel void tile() {}\", \"tile\");\nsize_t global = 64;",
    wrong: "size_t local = 16;\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);",
    right: "size_t local = 8;\nclEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RequiredGroupSize {
    kernel: String,
    local: Vec<u64>,
    required: Vec<u64>,
}

/// `required` is all zeros for a kernel without the attribute.
pub fn check(kernel: &str, local: &[u64], required: &[u64]) -> Result<(), RequiredGroupSize> {
    let padded = local.iter().chain(&[1; 3]).take(3);
    let has_attribute = !required.is_empty() && !required.contains(&0);
    let differs = has_attribute && (local.is_empty() || padded.ne(required));
    fault_if(differs, || RequiredGroupSize {
        kernel: kernel.into(),
        local: local.into(),
        required: required.into(),
    })
}

impl Rule for RequiredGroupSize {
    fn describe(&self) -> Diagnosis {
        let given = match self.local.is_empty() {
            true => "NULL".into(),
            false => shape(&self.local),
        };
        let required = shape(&self.required);
        Diagnosis::new(format!("is given {given} for local_work_size, but `{}` requires {required}", self.kernel))
            .label("the kernel has a reqd_work_group_size attribute")
            .help(format!("pass {required}, which CL_KERNEL_COMPILE_WORK_GROUP_SIZE tells, or change the attribute"))
    }
}
