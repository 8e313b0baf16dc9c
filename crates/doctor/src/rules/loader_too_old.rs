use super::prelude::*;
use crate::examination::{Culprit, Lack};
use crate::trial::SeenPlatform;

page! {
    /// A driver needs a loader that knows `cl_khr_icd` 2.0.
    ///
    /// Such a driver may leave its dispatch table to the loader. An older loader skips the driver, or
    /// calls through the empty table and crashes. ocl-icd builds the table since 2.3.3, and Khronos's
    /// loader since 2025.07.22.
    "loader-too-old", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct LoaderTooOld<'a>(&'a Examination, &'a Driver);

pub fn check<'a>(
    examination: &'a Examination,
    driver: &'a Driver,
    platform: &SeenPlatform,
) -> Option<LoaderTooOld<'a>> {
    let is_too_old = examination.lack(driver, platform) == Some(Lack::OwnTable);
    is_too_old.then_some(LoaderTooOld(examination, driver))
}

impl LoaderTooOld<'_> {
    fn stops_programs(&self) -> bool {
        let mut all = self.0.interference.iter();
        all.any(|it| matches!(it.culprit, Culprit::Loader) && it.run.stop.is_some())
    }
}

impl Rule for LoaderTooOld<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, driver) = self;
        let (title, disable) = (title(driver), advice::disable(driver));
        let mut hidden = examination.hidden_loaders.iter();
        let newer = hidden.find(|it| it.manages_dispatch).map(advice::prefer);
        let newer = newer.unwrap_or(
            "install ocl-icd 2.3.3 or Khronos's loader 2025.07.22, or a later one".into(),
        );
        let loader = examination.loader.iter().join("");
        Diagnosis::new(format!("{title} needs cl_khr_icd 2.0, which the loader {loader} lacks"))
            .note_if(self.stops_programs(), "listing the devices through this loader crashes, likely on that driver's empty dispatch table")
            .notes(origin(driver))
            .help(format!("{newer}, or {disable}"))
    }

    fn class(&self) -> FaultClass {
        match self.stops_programs() {
            true => FaultClass::Wrong,
            false => FaultClass::Forbidden,
        }
    }
}
