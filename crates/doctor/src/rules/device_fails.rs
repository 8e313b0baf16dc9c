use super::prelude::*;
use crate::examination::Component;
use crate::family::DriverFamily;
use crate::trial::{SeenDevice, Test};
use clwhy_device::driver::CallFailure;

page! {
    /// A device is listed, but a context, a queue, a buffer, a build or a launch fails on it.
    ///
    /// Listing tools stop before these steps, so they show such a device as healthy. The doctor's
    /// test is a correct program with one buffer of 1024 bytes: the fault is in the driver, the
    /// kernel module or the hardware, and not in your program.
    "device-fails", [CL_DEVICE_NOT_AVAILABLE, CL_OUT_OF_RESOURCES], []
}

pub enum DeviceFails<'a> {
    /// With the build log.
    Call(FailedDevices<'a>, &'a CallFailure, &'a str),
    Unavailable(&'a Driver, &'a SeenDevice),
    /// The cause of another symptom.
    NoLinker(&'a Examination),
}

pub fn check(devices: FailedDevices) -> Option<DeviceFails> {
    match devices.test() {
        Test::Failed { failure, build_log } => Some(DeviceFails::Call(devices, failure, build_log)),
        _ => None,
    }
}

pub fn check_available<'a>(driver: &'a Driver, device: &'a SeenDevice) -> Option<DeviceFails<'a>> {
    let is_fault = device.test == Test::Passed && device.unavailable;
    is_fault.then_some(DeviceFails::Unavailable(driver, device))
}

pub fn check_linker<'a>(examination: &'a Examination, driver: &Driver) -> Option<DeviceFails<'a>> {
    let is_pocl = driver.family() == Some(DriverFamily::Pocl);
    let lacks_linker = is_pocl && driver.run.printed.contains("unable to execute command");
    lacks_linker.then_some(DeviceFails::NoLinker(examination))
}

impl Rule for DeviceFails<'_> {
    fn describe(&self) -> Diagnosis {
        const SHOWN_LINES: usize = 4;
        const NULL: &str = "the driver's dispatch table has NULL there, so a program that calls it crashes with SIGSEGV";
        match *self {
            Self::Call(devices, failure, log) => {
                let lines = log.lines().filter(|it| !it.trim().is_empty());
                let lines = lines.take(SHOWN_LINES).map(|it| format!("build log: {it}"));
                let null = failure.is_absent.then(|| NULL.into());
                Diagnosis {
                    build_log: (log.lines().count() > SHOWN_LINES).then(|| log.into()),
                    ..devices.describe(null.into_iter().chain(lines))
                }
            }
            Self::Unavailable(driver, device) => Diagnosis::new(format!(
                "{} works but says that it is not available (CL_DEVICE_AVAILABLE is false)",
                device_title(driver, device)
            ))
            .note("programs that ask will pass it over"),
            Self::NoLinker(examination) => Diagnosis::new("PoCL likely cannot run the linker (ld)")
                .help(examination.install(Component::Linker)),
        }
    }

    fn class(&self) -> FaultClass {
        match self {
            Self::Call(..) => FaultClass::Wrong,
            Self::Unavailable(..) => FaultClass::Likely,
            Self::NoLinker(_) => FaultClass::Forbidden,
        }
    }
}
