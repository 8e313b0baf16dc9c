use super::prelude::*;
use crate::trial::SeenPlatform;
use crate::vendors::NamedBy;
use clwhy_sys::paths::file_name;

page! {
    /// A registered library is not an installable driver, so the loader skips it.
    ///
    /// A driver exports `clGetExtensionFunctionAddress`, offers `clIcdGetPlatformIDsKHR` through it,
    /// and its platforms have the extension `cl_khr_icd`. A vendor file that names the loader itself,
    /// or a driver's support library, is the usual mistake.
    "not-a-driver", [CL_PLATFORM_NOT_FOUND_KHR], []
}

/// With what it lacks, and the platform that lacks it if the library itself is complete.
pub struct NotADriver<'a>(&'a Driver, String, Option<&'a SeenPlatform>);

pub fn check(driver: &Driver) -> Option<NotADriver<'_>> {
    let needed = ["clGetExtensionFunctionAddress", "clIcdGetPlatformIDsKHR"];
    let lack = needed.iter().filter(|it| !driver.run.has(it));
    let lack = lack.format(" and no ").to_string();
    let is_loader = driver.registration.named_by == NamedBy::Loader;
    let is_fault = driver.run.seen.platforms.is_empty() && !is_loader && !lack.is_empty();
    is_fault.then_some(NotADriver(driver, lack, None))
}

pub fn check_platform<'a>(
    examination: &Examination,
    driver: &'a Driver,
    platform: &'a SeenPlatform,
) -> Option<NotADriver<'a>> {
    let lack = examination.lack(driver, platform)?;
    Some(NotADriver(driver, lack.into(), Some(platform)))
}

impl Rule for NotADriver<'_> {
    fn describe(&self) -> Diagnosis {
        let Self(driver, lack, platform) = self;
        let (title, disable) = (title(driver), advice::disable(driver));
        if let Some(platform) = platform {
            let name = &platform.identity.name;
            let help = match platform.has_icd_suffix {
                true => "have ocl-icd take it on trust (`export OCL_ICD_ASSUME_ICD_EXTENSION=1`)",
                false => "build it with ICD support",
            };
            let message =
                format!("the loader skips the platform {name} of {title}: it lacks {lack}");
            let help = format!("update the driver, or {help}");
            return Diagnosis::new(message).notes(origin(driver)).help(help);
        }
        let what = match file_name(&driver.registration.library) {
            name if name.starts_with("libOpenCL") => Some("the loader itself, not a driver"),
            _ if driver.run.has("clGetLayerInfo") => {
                Some("a layer, which belongs in OPENCL_LAYERS")
            }
            _ => None,
        };
        let message = format!("{title} is not an OpenCL driver (ICD): it has no {lack}");
        Diagnosis::new(message)
            .notes(what.map(|what| format!("it is {what}")))
            .notes(origin(driver))
            .help(format!("name the driver's own library there, or {disable}"))
    }
}
