use crate::rules::prelude::*;
use clwhy_api::constants::{CL_DEVICE_TYPE_DEFAULT, DEVICE_TYPES};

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
    pub wanted: u64,
    pub platform: Option<String>,
    /// The names and types of those that it has.
    pub devices: Vec<(String, u64)>,
}

impl Rule for DeviceNotFound {
    fn describe(&self) -> Diagnosis {
        let platform = self
            .platform
            .as_ref()
            .map_or("the platform".into(), |name| {
                format!("the platform \"{name}\"")
            });
        let offered = self.devices.iter().map(|(name, kind)| {
            format!(
                "\"{name}\" ({})",
                DEVICE_TYPES.spell_flags(kind & !CL_DEVICE_TYPE_DEFAULT)
            )
        });
        Diagnosis::new(format!("finds no device of type {} on {platform}", DEVICE_TYPES.spell_flags(self.wanted)))
            .cause(Cause::Environment)
            .note(format!("its devices: {}", list(offered, "and")))
            .help("try each platform in turn, and fall back to CL_DEVICE_TYPE_ALL; `clwhy devices` lists what this machine has")
    }

    fn class(&self) -> FaultClass {
        FaultClass::Harmless
    }

    fn key(&self) -> u64 {
        self.wanted
    }
}
