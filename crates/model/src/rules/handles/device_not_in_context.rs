use super::Operand;
use crate::rules::prelude::*;

page! {
    /// A queue or a build names a device that its context was not created with.
    "device-not-in-context", [CL_INVALID_DEVICE],
    ["clCreateCommandQueue*", "clBuildProgram", "clCompileProgram", "clLinkProgram", "clCreateProgramWith*", "clGetProgramBuildInfo", "clGetKernelWorkGroupInfo"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceNotInContext {
    pub operand: Operand,
    pub device: String,
    pub members: Vec<String>,
    pub context: Named,
}

impl Rule for DeviceNotInContext {
    fn describe(&self) -> Diagnosis {
        let members = list(self.members.iter().map(|name| format!("\"{name}\"")), "and");
        Diagnosis::new(format!(
            "names the device \"{}\", which is not in the context",
            self.device
        ))
        .label(format!(
            "{} is not one of the context's devices",
            self.operand
        ))
        .at(
            self.context.born,
            format!("the context was created here, for {members}"),
        )
        .help("use a device that the context was created with, or create the context with this one")
    }
}
