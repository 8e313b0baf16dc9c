use super::prelude::*;
use crate::trial::{SeenDevice, Test, WrongResult};
use clwhy_sys::machine::Machine;

page! {
    /// A device reports success but gives wrong results.
    ///
    /// The doctor's kernel computes `numbers[i] * 3 + i` on 256 integers, which has one right answer.
    /// Trust nothing from this device until that passes.
    "device-wrong-result", [], []
}

pub struct DeviceWrongResult<'a>(FailedDevices<'a>, &'a WrongResult);

/// `devices` have all had the same result.
pub fn check<'a>(
    machine: &'a Machine,
    driver: &'a Driver,
    devices: &'a [&'a SeenDevice],
) -> Option<DeviceWrongResult<'a>> {
    let Test::Wrong(result) = &devices[0].test else {
        return None;
    };
    Some(DeviceWrongResult(
        FailedDevices(machine, driver, devices),
        result,
    ))
}

impl Rule for DeviceWrongResult<'_> {
    fn describe(&self) -> Diagnosis {
        const UNTOUCHED: &str = "the buffer is unchanged, as if the kernel had never run";
        let Self(devices, it) = self;
        let figures = format!(
            "every call succeeded, yet {} of {} numbers are wrong: element {} is {}, expected {}",
            it.wrong, it.of, it.first, it.got, it.expected
        );
        let untouched = it.untouched.then(|| UNTOUCHED.into());
        devices.describe([figures].into_iter().chain(untouched))
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
