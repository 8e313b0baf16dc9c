use crate::host::{Build, RehearsedDevice};
use crate::rule::Excerpt;
use crate::rules::prelude::*;
use clwhy_api::Version;
use clwhy_api::queries::CL_DEVICE_NAME;
use clwhy_launch::withheld::{DOUBLE, HALF, LANGUAGE_FEATURES, Lack, LanguageFeature, Need};

page! {
    /// A program needs a part of OpenCL C that the device of `--as-device` lacks.
    ///
    /// That may be `double`, `half`, an extension's functions, an optional feature or a newer version
    /// of the language. Code that tests the feature's macro takes its fallback, and is not reported.
    "missing-feature", [CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE], ["clBuildProgram", "clCompileProgram"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MissingFeature {
    device: String,
    /// Its newest OpenCL C.
    language: Option<Version>,
    need: Box<Need>,
}

pub fn check(build: &Build, device: &RehearsedDevice) -> Result<(), MissingFeature> {
    check_need(build.unmet_need(), device)
}

pub fn check_need(need: Option<&Need>, device: &RehearsedDevice) -> Result<(), MissingFeature> {
    fault_if_some(need, |need| MissingFeature {
        device: device.text(CL_DEVICE_NAME).unwrap_or_default().into(),
        language: device.newest_language(),
        need: need.clone().into(),
    })
}

fn help(feature: &LanguageFeature) -> String {
    let guard = format!("`#ifdef {}`", feature.macros[0]);
    match *feature {
        DOUBLE => format!(
            "use float, or keep double under {guard} with a fallback; a literal such as 0.5 may stay"
        ),
        HALF => format!(
            "compute in float, and load and store with vload_half and vstore_half, or keep half under {guard}"
        ),
        _ => format!(
            "keep this code under {guard} with a fallback, or have the host ask the device first"
        ),
    }
}

impl Rule for MissingFeature {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let offered = self
            .language
            .map_or(String::new(), |it| format!(" (it has {it})"));
        let (needed, help) = match (self.need.lack, &self.need.evidence) {
            (Lack::Feature(index), _) => {
                let Some(feature) = LANGUAGE_FEATURES.get(index) else {
                    return Diagnosis::default();
                };
                (
                    format!("{} ({})", feature.noun, feature.macros[0]),
                    help(feature),
                )
            }
            (Lack::Cpp, _) => (
                format!("C++ for OpenCL, which builds on OpenCL C 2.0{offered}"),
                "keep a version of the kernels in OpenCL C, for such devices".into(),
            ),
            (Lack::Language(wanted), None) => (
                format!("OpenCL C {wanted}{offered}"),
                format!(
                    "ask CL_DEVICE_OPENCL_C_VERSION first, and pass -cl-std=CL{wanted} only where it is offered"
                ),
            ),
            (Lack::Language(wanted @ Version { major, minor }), Some(_)) => (
                format!("OpenCL C {wanted}{offered}"),
                format!(
                    "write this in the older language, or keep it under `#if __OPENCL_C_VERSION__ >= {major}{minor}0` with a fallback"
                ),
            ),
        };
        let device = &self.device;
        let mut diagnosis = Diagnosis::new(format!(
            "needs what the device \"{device}\" lacks: {needed}"
        ))
        .help(help);
        if let Some((spot, error)) = &self.need.evidence {
            diagnosis = diagnosis.excerpts([Excerpt::of(spot, error)]);
            (diagnosis.kernel_line, diagnosis.kernel_file) = (Some(spot.line), spot.file.clone());
        }
        diagnosis
    }

    fn key(&self) -> u64 {
        key_of(self.need.log())
    }
}
