use super::prelude::*;
use crate::trial::{SeenDevice, Test};

page! {
    /// A device has no compiler, so it takes only built programs.
    ///
    /// That is normal for an FPGA. For a GPU it means that the driver's compiler library is missing.
    "device-no-compiler", [CL_COMPILER_NOT_AVAILABLE], []
}

pub struct DeviceNoCompiler<'a>(&'a Driver, &'a SeenDevice);

pub fn check<'a>(driver: &'a Driver, device: &'a SeenDevice) -> Option<DeviceNoCompiler<'a>> {
    (device.test == Test::NoCompiler).then_some(DeviceNoCompiler(driver, device))
}

impl Rule for DeviceNoCompiler<'_> {
    fn describe(&self) -> Diagnosis {
        let subject = device_title(self.0, self.1);
        Diagnosis::new(format!("{subject} has no compiler (CL_DEVICE_COMPILER_AVAILABLE is false), so no kernel was tried"))
            .note("clBuildProgram on source gives CL_COMPILER_NOT_AVAILABLE (-3)")
            .help("install the driver's compiler, or load built programs with clCreateProgramWithBinary")
    }

    fn class(&self) -> FaultClass {
        match self.1.is_gpu() {
            true => FaultClass::Likely,
            false => FaultClass::Harmless,
        }
    }
}
