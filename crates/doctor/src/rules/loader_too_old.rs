use super::prelude::*;
use super::problem::lost_gpu;
use crate::examination::{Culprit, Lack};
use crate::trial::SeenPlatform;
use crate::vendors::{NamedBy, Registration};
use clwhy_sys::paths::file_name;

page! {
    /// A driver needs a newer loader.
    ///
    /// A driver of `cl_khr_icd` 2.0 may leave its dispatch table to the loader. An older loader skips the driver, or
    /// calls through the empty table and crashes. ocl-icd builds the table since 2.3.3, and Khronos's
    /// loader since 2025.07.22.
    ///
    /// On Windows, today's graphics drivers register themselves with their display adapter. An old
    /// `OpenCL.dll`, such as one that came with a program, reads only the registry's key of vendors.
    "loader-too-old", [CL_PLATFORM_NOT_FOUND_KHR], []
}

pub struct LoaderTooOld<'a>(&'a Examination, Need<'a>);

enum Need<'a> {
    Dispatch(&'a Driver),
    Adapter(&'a Registration),
}

pub fn check<'a>(
    examination: &'a Examination,
    driver: &'a Driver,
    platform: &SeenPlatform,
) -> Option<LoaderTooOld<'a>> {
    let is_too_old = examination.lack(driver, platform) == Some(Lack::OwnTable);
    is_too_old.then_some(LoaderTooOld(examination, Need::Dispatch(driver)))
}

pub fn check_adapters(examination: &Examination) -> impl Iterator<Item = LoaderTooOld<'_>> {
    let is_lost = |lost: &&Registration| {
        let is_same = |it: &Driver| {
            file_name(&it.registration.library).eq_ignore_ascii_case(&file_name(&lost.library))
        };
        matches!(lost.named_by, NamedBy::Adapter(_)) && !examination.registered().any(is_same)
    };
    let lost = examination.vendors.unreached.iter().filter(is_lost);
    lost.map(|it| LoaderTooOld(examination, Need::Adapter(it)))
}

impl LoaderTooOld<'_> {
    fn stops_programs(&self) -> bool {
        let mut all = self.0.interference.iter();
        all.any(|it| matches!(it.culprit, Culprit::Loader) && it.run.stop.is_some())
    }
}

impl Rule for LoaderTooOld<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(examination, need) = self;
        let loader = examination.loader.iter().join("");
        let driver = match need {
            Need::Dispatch(driver) => driver,
            Need::Adapter(it) => {
                let (namer, library) = (it.namer().unwrap_or_default(), it.library.display());
                return Diagnosis::new(format!("{namer} names {library}, but the loader {loader} is too old to ask display adapters"))
                    .help(advice::replace_loader(examination));
            }
        };
        let (title, disable) = (title(driver), advice::disable(driver));
        let mut hidden = examination.hidden_loaders.iter();
        let newer = hidden
            .find(|it| it.manages_dispatch)
            .map(|it| advice::prefer(examination, it));
        let newer = newer.unwrap_or(match examination.system() {
            System::Linux => {
                "install ocl-icd 2.3.3 or Khronos's loader 2025.07.22, or a later one".into()
            }
            System::Windows => {
                "put Khronos's OpenCL.dll of 2025.07.22, or a later one, beside the program".into()
            }
        });
        Diagnosis::new(format!("{title} needs cl_khr_icd 2.0, which the loader {loader} lacks"))
            .note_if(self.stops_programs(), "listing the devices through this loader crashes, likely on that driver's empty dispatch table")
            .notes(origin(driver))
            .help(format!("{newer}, or {disable}"))
    }

    fn class(&self) -> FaultClass {
        match self.stops_programs() {
            true => FaultClass::Wrong,
            false if matches!(self.1, Need::Adapter(_)) => lost_gpu(self.0),
            false => FaultClass::Forbidden,
        }
    }
}
