use super::prelude::*;
use crate::examination::Lack;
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

pub enum NotADriver<'a> {
    /// With the functions that it lacks.
    Library(&'a Driver, String),
    Platform(&'a Driver, &'a SeenPlatform, Lack<'a>),
}

pub fn check(driver: &Driver) -> Option<NotADriver<'_>> {
    let needed = ["clGetExtensionFunctionAddress", "clIcdGetPlatformIDsKHR"];
    let lack = needed.iter().filter(|it| !driver.run.has(it));
    let lack = lack.format(" and no ").to_string();
    let is_loader = driver.registration.named_by == NamedBy::Loader;
    let is_fault = driver.run.seen.platforms.is_empty() && !is_loader && !lack.is_empty();
    is_fault.then_some(NotADriver::Library(driver, lack))
}

pub fn check_platform<'a>(
    examination: &Examination,
    driver: &'a Driver,
    platform: &'a SeenPlatform,
) -> Option<NotADriver<'a>> {
    let lack = examination.lack(driver, platform)?;
    Some(NotADriver::Platform(driver, platform, lack))
}

fn skipped(driver: &Driver, platform: &SeenPlatform, lack: Lack) -> Diagnosis {
    let missing = match lack {
        Lack::ExportedInfo => "an exported clGetPlatformInfo".into(),
        Lack::IcdExtension => "cl_khr_icd among its extensions".into(),
        Lack::IcdSuffix => "an answer to CL_PLATFORM_ICD_SUFFIX_KHR".into(),
        Lack::PartOfIcd2(part) => format!("{part}, which cl_khr_icd 2.0 requires"),
        Lack::OwnTable => "a dispatch table".into(),
    };
    let remedy = match lack {
        Lack::ExportedInfo | Lack::IcdExtension if platform.has_icd_suffix => {
            "have ocl-icd take it on trust (`export OCL_ICD_ASSUME_ICD_EXTENSION=1`)"
        }
        Lack::PartOfIcd2(_) => "tell its maker",
        _ => "build it with ICD support",
    };
    let (name, title) = (&platform.identity.name, title(driver));
    let message = format!("the loader skips the platform {name} of {title}: it lacks {missing}");
    let help = format!("update the driver, or {remedy}");
    Diagnosis::new(message).notes(origin(driver)).help(help)
}

impl Rule for NotADriver<'_> {
    fn describe(&self) -> Diagnosis {
        let (driver, lack) = match self {
            Self::Library(driver, lack) => (driver, lack),
            Self::Platform(driver, platform, lack) => return skipped(driver, platform, *lack),
        };
        let (title, disable) = (title(driver), advice::disable(driver));
        let what = match file_name(&driver.registration.library) {
            name if name.starts_with("libOpenCL.") || name.eq_ignore_ascii_case("OpenCL.dll") => {
                Some("the loader itself, not a driver")
            }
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
