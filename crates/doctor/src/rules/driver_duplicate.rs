use super::prelude::*;
use crate::loader::LoaderKind;

page! {
    /// One driver is registered twice, so its devices are listed twice.
    ///
    /// A program that uses every device then runs twice on the same hardware, and platform numbers
    /// shift. Old vendor files that an upgrade left behind are the usual cause.
    "driver-duplicate", [], []
}

/// The platform's name, then the first driver and the second.
pub struct DriverDuplicate<'a>(&'a str, &'a Driver, &'a Driver);

pub fn check<'a>(examination: &'a Examination, driver: &'a Driver) -> Option<DriverDuplicate<'a>> {
    if let Some(first) = driver.same_as.map(|it| &examination.drivers[it]) {
        let platform = &first.run.seen.platforms.first()?.identity.name;
        // The Khronos loader skips a library that it already has.
        let is_listed = examination.loader_kind() != LoaderKind::Khronos;
        return is_listed.then_some(DriverDuplicate(platform, first, driver));
    }
    let platform = &driver.run.platforms_with_devices().next()?.name;
    let devices = |it: &'a Driver| it.run.devices().map(|it| &it.name);
    let is_copy = |other: &&'a Driver| {
        let mut platforms = other.run.platforms_with_devices();
        platforms.any(|it| it.name == *platform) && devices(other).eq(devices(driver))
    };
    let first = examination.drivers.iter().find(is_copy)?;
    let is_second = driver.is_registered() && !std::ptr::eq(first, driver);
    is_second.then_some(DriverDuplicate(platform, first, driver))
}

impl Rule for DriverDuplicate<'_> {
    fn describe(&self) -> Diagnosis {
        const COPIES: &str = "they are two copies or versions of one driver";
        let Self(name, first, second) = *self;
        let (one, other, disable) = (title(first), title(second), advice::disable(second));
        let message =
            format!("the platform {name} is listed twice: {other} is a duplicate of {one}");
        Diagnosis::new(message)
            .notes(second.same_as.is_none().then(|| COPIES.into()))
            .notes([first, second].into_iter().filter_map(origin))
            .help(format!("keep one; for the second, {disable}"))
    }

    fn class(&self) -> FaultClass {
        FaultClass::Likely
    }
}
