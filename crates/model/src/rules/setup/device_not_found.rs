use crate::rules::prelude::*;
use clwhy_api::constants::{CL_DEVICE_TYPE_DEFAULT, DEVICE_TYPES};
use clwhy_api::queries::{CL_DEVICE_NAME, CL_DEVICE_TYPE, CL_PLATFORM_NAME};
use clwhy_api::status::CL_DEVICE_NOT_FOUND;

page! {
    /// The platform has no device of the type that the program asks for.
    ///
    /// Programs often try one type or platform after another, so this is a note. It becomes an error
    /// when the program goes on to use the device that it did not get, or gives up without a context.
    "device-not-found", [CL_DEVICE_NOT_FOUND], ["clGetDeviceIDs", "clCreateContextFromType"],
    setup: "cl_device_id found;",
    wrong: "clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &found, NULL);",
    right: "clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &found, NULL);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeviceNotFound {
    wanted: u64,
    platform: Option<String>,
    /// The names and types of those that it has.
    devices: Vec<(String, u64)>,
}

/// `platform` is None if it is not safe to ask.
pub fn check(
    driver: &dyn Driver,
    status: Status,
    platform: Option<Handle>,
    wanted: u64,
) -> Result<(), DeviceNotFound> {
    let devices = platform.into_iter().flat_map(|it| driver.devices(it));
    let describe = |device| {
        let device = driver.ask(device);
        Some((device.text(CL_DEVICE_NAME)?, device.number(CL_DEVICE_TYPE)?))
    };
    fault_if(status == CL_DEVICE_NOT_FOUND, || DeviceNotFound {
        wanted,
        devices: devices.filter_map(describe).collect(),
        platform: platform.and_then(|it| driver.ask(it).text(CL_PLATFORM_NAME)),
    })
}

impl Rule for DeviceNotFound {
    const CLASS: FaultClass = FaultClass::Harmless;

    fn describe(&self) -> Diagnosis {
        let platform = match &self.platform {
            Some(name) => format!("the platform \"{name}\""),
            None => "the platform".into(),
        };
        let offered = self.devices.iter().map(|(name, kind)| {
            let kind = DEVICE_TYPES.spell_flags(kind & !CL_DEVICE_TYPE_DEFAULT);
            format!("\"{name}\" ({kind})")
        });
        Diagnosis::new(format!("finds no device of type {} on {platform}", DEVICE_TYPES.spell_flags(self.wanted)))
            .cause(Cause::Environment)
            .note(format!("its devices: {}", list(offered, "and")))
            .help("try each platform in turn, and fall back to CL_DEVICE_TYPE_ALL; `clwhy devices` lists what this machine has")
    }

    fn key(&self) -> u64 {
        self.wanted
    }
}
