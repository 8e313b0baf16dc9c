use crate::rules::prelude::*;
use clwhy_api::constants::*;

page! {
    /// `clSetKernelExecInfo` is given a size that does not fit its setting.
    ///
    /// The size counts bytes, also where the value is a list of pointers.
    "exec-info-size", [CL_INVALID_VALUE], ["clSetKernelExecInfo"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void nothing() {}\", \"nothing\");\nvoid *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 400, 0);",
    wrong: "clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 1, &block);",
    right: "clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof block, &block);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ExecInfoSize {
    name: u32,
    size: u64,
}

fn is_list(name: u32) -> bool {
    matches!(
        name,
        CL_KERNEL_EXEC_INFO_SVM_PTRS
            | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
            | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT
    )
}

pub fn check(name: u32, size: u64) -> Result<(), ExecInfoSize> {
    let fits = match is_list(name) {
        true => size.is_multiple_of(8),
        false => size == 4,
    };
    let is_known = EXEC_INFO.name(name.into()).is_some();
    fault_if(is_known && !fits, || ExecInfoSize { name, size })
}

impl Rule for ExecInfoSize {
    fn describe(&self) -> Diagnosis {
        let (takes, help) = match is_list(self.name) {
            true => (
                "pointers of 8 bytes each",
                "pass the number of pointers times sizeof(void *)",
            ),
            false => (
                "a cl_bool of 4 bytes",
                "pass a cl_bool and its size; a bool of C or C++ has 1 byte",
            ),
        };
        let (size, name) = (bytes(self.size), EXEC_INFO.spell(self.name.into()));
        Diagnosis::new(format!("is given {size} for {name}, which takes {takes}")).help(help)
    }
}
