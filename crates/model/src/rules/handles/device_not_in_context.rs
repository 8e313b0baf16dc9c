use super::Operand;
use crate::rules::prelude::*;

page! {
    /// A call names a device that its context or its program was not created with.
    "device-not-in-context", [CL_INVALID_DEVICE],
    ["clCreateCommandQueue*", "clBuildProgram", "clCompileProgram", "clLinkProgram", "clCreateProgramWith*", "clGetProgramBuildInfo", "clGetKernel*GroupInfo", "clSetDefaultDeviceCommandQueue", "cl*MemAllocINTEL"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceNotInContext {
    pub operand: Operand,
    pub device: String,
    pub is_sub_device: bool,
    pub members: Vec<String>,
    /// The context or the program.
    pub owner: Named,
}

impl Rule for DeviceNotInContext {
    fn describe(&self) -> Diagnosis {
        let members = list(self.members.iter().map(|name| format!("\"{name}\"")), "and");
        let Self {
            operand,
            device,
            owner,
            ..
        } = self;
        let (noun, what) = (
            if self.is_sub_device {
                "a sub-device of"
            } else {
                "the device"
            },
            &owner.what,
        );
        Diagnosis::new(format!(
            "names {noun} \"{device}\", which is not in the {what}"
        ))
        .label(format!("{operand} is not one of the {what}'s devices"))
        .at(
            owner.born,
            format!("the {what} was created here, for {members}"),
        )
        .help(format!(
            "use a device that the {what} was created with, or create the {what} with this one"
        ))
    }
}
