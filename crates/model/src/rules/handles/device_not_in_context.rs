use super::Operand;
use crate::rules::prelude::*;
use crate::state::call::Invocation;
use crate::state::objects::{Context, Device, Kernel, Program};
use clwhy_api::Kind;
use clwhy_api::param::Meaning;
use clwhy_api::queries::CL_PROGRAM_DEVICES;

page! {
    /// A call names a device that its context or its program was not created with.
    "device-not-in-context", [CL_INVALID_DEVICE],
    ["clCreateCommandQueue*", "clBuildProgram", "clCompileProgram", "clLinkProgram", "clCreateProgramWith*", "clGetProgramBuildInfo", "clGetKernel*GroupInfo", "clSetDefaultDeviceCommandQueue", "cl*MemAllocINTEL"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceNotInContext {
    operand: Operand,
    device: String,
    is_sub_device: bool,
    members: Vec<String>,
    /// The context or the program.
    owner: Named,
}

/// Drivers differ on whether a sub-device counts as its parent, so those are left to a refusal.
pub fn check(
    driver: &dyn Driver,
    operand: Operand,
    device: Ref<Device>,
    context: Ref<Context>,
    refused: bool,
    sees_all: bool,
) -> Result<(), DeviceNotInContext> {
    let members = || context.detail.devices.iter();
    let is_stranger = device.object.owner.is_none()
        && members().all(|it| it.handle != device.handle())
        && (refused || (sees_all && members().all(|it| it.owner.is_none())));
    fault_if(is_stranger, || DeviceNotInContext {
        operand,
        device: device.facts(driver).name.clone(),
        is_sub_device: false,
        members: context.devices(driver).map(|it| it.name.clone()).collect(),
        owner: context.named(),
    })
}

/// For a refused device: one that is not the program's, or a sub-device that is not the context's.
pub fn check_refused(driver: &dyn Driver, call: &Invocation) -> Result<(), DeviceNotInContext> {
    stranger(driver, call).map_or(Ok(()), Err)
}

fn stranger(driver: &dyn Driver, call: &Invocation) -> Option<DeviceNotInContext> {
    let (subject, context) = (call.subject()?, call.context()?);
    let program = match subject.typed::<Kernel>() {
        Some(_) => subject.owner_as::<Program>(),
        None => subject.typed::<Program>(),
    };
    let members = match program {
        Some(program) => driver.ask(program.handle()).handles(CL_PROGRAM_DEVICES),
        None => context.detail.devices.iter().map(|it| it.handle).collect(),
    };
    let is_member = |device: &Handle| members.contains(device);
    let device = call.all::<Device>().find(|it| !is_member(&it.handle()))?;
    let position = |of: fn(Kind) -> Meaning| call.id.spec().position(of(Kind::Device));
    let position = position(Meaning::Object).or(position(Meaning::Objects))?;
    let members = context.devices(driver).filter(|it| is_member(&it.handle));
    Some(DeviceNotInContext {
        operand: Operand::new(call.id, position, Kind::Device),
        device: device.facts(driver).name.clone(),
        is_sub_device: device.object.owner.is_some(),
        members: members.map(|it| it.name.clone()).collect(),
        owner: program.map_or_else(|| context.named(), |it| it.named()),
    })
}

impl Rule for DeviceNotInContext {
    fn describe(&self) -> Diagnosis {
        let (device, what, members) = (&self.device, &self.owner.what, quoted(&self.members));
        let noun = match self.is_sub_device {
            true => "a sub-device of",
            false => "the device",
        };
        let message = format!("names {noun} \"{device}\", which is not in the {what}");
        let label = format!("{} is not one of the {what}'s devices", self.operand);
        let created = format!("the {what} was created here, for {members}");
        let help = format!(
            "use a device that the {what} was created with, or create the {what} with this one"
        );
        Diagnosis::new(message)
            .label(label)
            .at(self.owner.born, created)
            .help(help)
    }
}
