use crate::argument::declaration;
use crate::rules::prelude::*;
use clwhy_launch::signature::Signature;

page! {
    /// An argument's index is past the kernel's last parameter. Indices count from 0.
    "argument-index", [CL_INVALID_ARG_INDEX], ["clSetKernelArg*", "clGetKernelArgInfo"],
    setup: "cl_kernel kernel = build_kernel(\"kernel void advance(int count) {}\", \"advance\");\ncl_int count = 1;",
    wrong: "clSetKernelArg(kernel, 1, sizeof count, &count);",
    right: "clSetKernelArg(kernel, 0, sizeof count, &count);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArgumentIndex {
    kernel: String,
    index: u32,
    count: u32,
    signature: Option<Signature>,
}

pub fn check(
    kernel: &str,
    index: u32,
    count: u32,
    signature: Option<&Signature>,
) -> Result<(), ArgumentIndex> {
    fault_if(index >= count, || ArgumentIndex {
        kernel: kernel.into(),
        index,
        count,
        signature: signature.cloned(),
    })
}

impl Rule for ArgumentIndex {
    fn describe(&self) -> Diagnosis {
        let (kernel, index, count) = (&self.kernel, self.index, self.count);
        let signature = self.signature.as_ref().filter(|_| count > 0);
        let parameters = signature.map(|it| list(it.parameters.iter().map(declaration), "and"));
        Diagnosis::new(format!("names argument {index} of `{kernel}`, which has {}", counted(count, "argument")))
            .label(count.checked_sub(1).map_or("there is no index to give".into(), |last| format!("the last index is {last}")))
            .notes(parameters.map(|it| format!("it takes {it}")))
            .help("indices count from 0; check that this is the right kernel, and that a running index starts again for each")
    }
}
