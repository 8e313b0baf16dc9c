use crate::rules::prelude::*;
use crate::state::call::Invocation;
use crate::state::objects::Device;
use clwhy_api::CallId::{clCreateContext, clCreateContextFromType};
use clwhy_api::status::*;

page! {
    /// The driver lists a device, but cannot open a context on it.
    ///
    /// The fault then lies in the installation, the permissions or the limits of the process. The
    /// finding carries the diagnosis of `clwhy doctor`.
    "context-failed", [CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY, CL_DEVICE_NOT_AVAILABLE], ["clCreateContext*"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ContextFailed {
    devices: Vec<String>,
}

/// For a refused call whose arguments are in order.
pub fn check(driver: &dyn Driver, call: &Invocation) -> Result<(), ContextFailed> {
    let blames_machine = call.status().is_some_and(|status| {
        status.is_resource_error()
            || status.name().is_none()
            || matches!(status, CL_DEVICE_NOT_AVAILABLE | CL_INVALID_DEVICE)
    });
    let creates_context = matches!(call.id, clCreateContext | clCreateContextFromType);
    let names = call.all::<Device>().map(|it| it.facts(driver).name.clone());
    fault_if(creates_context && blames_machine, || ContextFailed {
        devices: names.collect(),
    })
}

impl Rule for ContextFailed {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let devices = match self.devices.is_empty() {
            true => "the device".into(),
            false => quoted(&self.devices),
        };
        Diagnosis::new(format!("cannot open {devices}"))
            .cause(Cause::Environment)
            .label("the arguments are in order")
            .help("run `clwhy doctor` to find the broken link")
    }
}
