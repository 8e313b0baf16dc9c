use super::prelude::*;
use crate::trial::{Test, WrongResult};

page! {
    /// A device reports success but gives wrong results.
    ///
    /// The doctor's kernel computes `numbers[i] * 3 + i` on 256 integers, which has one right answer.
    /// Trust nothing from this device until that passes.
    "device-wrong-result", [], []
}

pub struct DeviceWrongResult<'a>(FailedDevices<'a>, &'a WrongResult);

pub fn check(devices: FailedDevices) -> Option<DeviceWrongResult> {
    match devices.test() {
        Test::Wrong(result) => Some(DeviceWrongResult(devices, result)),
        _ => None,
    }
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
