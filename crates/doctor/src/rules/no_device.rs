use super::prelude::*;
use crate::family::DriverFamily::{Clover, IntelCpu, Pocl};
use crate::trial::SeenPlatform;

page! {
    /// A platform has no device.
    ///
    /// That is normal for a driver whose hardware is absent, such as Mesa's Clover on most machines.
    /// But a program that takes the first platform without looking may get this one.
    "no-device", [CL_DEVICE_NOT_FOUND], []
}

pub struct NoDevice<'a>(&'a Examination, &'a Driver, &'a SeenPlatform);

pub fn check<'a>(
    examination: &'a Examination,
    driver: &'a Driver,
    platform: &'a SeenPlatform,
) -> Option<NoDevice<'a>> {
    let fault = NoDevice(examination, driver, platform);
    platform.devices.is_empty().then_some(fault)
}

impl Rule for NoDevice<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, driver, platform) = self;
        let remark = match driver.family() {
            Some(Clover) => Some("Clover, Mesa's older driver, serves only some AMD GPUs".into()),
            _ => absent_hardware(&examination.machine, driver),
        };
        let answer = match (&platform.failure, &remark) {
            (None, None) => Some("clGetDeviceIDs lists 0 devices: CL_DEVICE_NOT_FOUND (-1)".into()),
            (failure, _) => failure.as_ref().map(ToString::to_string),
        };
        let (name, title) = (&platform.identity.name, title(driver));
        let message = format!("the platform {name} of {title} has no device");
        let diagnosis = Diagnosis::new(message).notes(answer).notes(remark);
        match self.class() {
            FaultClass::Suspect if examination.working_devices().count() > 0 => diagnosis,
            _ => diagnosis.help(advice::find_hardware(examination, driver)),
        }
    }

    fn class(&self) -> FaultClass {
        match (self.1.family(), &self.2.failure) {
            // A driver that is not known here may be the very one that its user wants.
            (None | Some(Pocl | IntelCpu), _) | (_, Some(_)) => FaultClass::Forbidden,
            _ => FaultClass::Suspect,
        }
    }
}
