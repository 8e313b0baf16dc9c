use super::prelude::*;

page! {
    /// A driver loads but offers no platform.
    ///
    /// NVIDIA's and Intel's GPU drivers do so whenever they find no GPU that they can use. Beside a
    /// working device, a driver for hardware that is not there is harmless.
    "no-platform", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct NoPlatform<'a>(&'a Examination, &'a Driver);

pub fn check<'a>(examination: &'a Examination, driver: &'a Driver) -> Option<NoPlatform<'a>> {
    let is_empty = driver.run.seen.platforms.is_empty();
    is_empty.then_some(NoPlatform(examination, driver))
}

impl Rule for NoPlatform<'_> {
    fn describe(&self) -> Diagnosis {
        const NONE: &str = "clIcdGetPlatformIDsKHR lists 0 platforms, which programs see as CL_PLATFORM_NOT_FOUND_KHR (-1001)";
        let Self(examination, driver) = self;
        let failure = driver.run.seen.failure.as_ref();
        Diagnosis::new(format!("the driver {} offers no platform", title(driver)))
            .note(failure.map_or(NONE.into(), ToString::to_string))
            .notes(absent_hardware(&examination.machine, driver))
            .notes(origin(driver))
            .help(advice::find_hardware(examination, driver))
    }

    fn class(&self) -> FaultClass {
        absent_hardware(&self.0.machine, self.1)
            .map_or(FaultClass::Forbidden, |_| FaultClass::Suspect)
    }
}
