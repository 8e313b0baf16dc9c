use crate::build::log::CompilerLog;
use crate::rules::prelude::*;
use crate::state::objects::{Binary, Program, ProgramOrigin};
use clwhy_api::queries::CL_DRIVER_VERSION;
use clwhy_api::status::{CL_INVALID_BINARY, CL_INVALID_VALUE};

page! {
    /// A program binary is not one that this driver can load.
    ///
    /// A binary fits one device and one driver version. A cache that outlives an update, is shared
    /// between machines or was cut short hands the driver one that does not.
    "bad-binary", [CL_INVALID_BINARY, CL_BUILD_PROGRAM_FAILURE, CL_INVALID_VALUE], ["clCreateProgramWithBinary", "clCreateProgramWithIL", "clBuildProgram"],
    setup: "const char *source = \"kernel void nothing() {}\";\nsize_t length = strlen(source);",
    wrong: "clCreateProgramWithBinary(context, 1, &device, &length, (const unsigned char **)&source, NULL, &status);",
    right: "clCreateProgramWithSource(context, 1, &source, &length, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BadBinary {
    /// Where a module was expected: the devices' `CL_DEVICE_IL_VERSION`.
    il_version: Option<String>,
    given: Binary,
    device: String,
    driver: String,
    /// Where the driver took the binary, and then failed to build it.
    late: Option<(Site, CompilerLog)>,
}

impl BadBinary {
    fn new(driver: &dyn Driver, device: &DeviceFacts, given: Binary) -> Self {
        let version = driver.ask(device.handle).text(CL_DRIVER_VERSION);
        Self {
            il_version: None,
            given,
            device: device.name.clone(),
            driver: version.unwrap_or_default(),
            late: None,
        }
    }
}

/// For a program's creation: from IL, if there is an `il_version`.
pub fn check(
    driver: &dyn Driver,
    status: Status,
    device: &DeviceFacts,
    given: Binary,
    il_version: Option<String>,
) -> Result<(), BadBinary> {
    let blames = (il_version.as_ref()).map_or(CL_INVALID_BINARY, |_| CL_INVALID_VALUE);
    fault_if(status == blames, || BadBinary {
        il_version,
        ..BadBinary::new(driver, device, given)
    })
}

/// For a program whose build has failed.
pub fn check_built(
    driver: &dyn Driver,
    device: &DeviceFacts,
    program: Ref<Program>,
    log: &CompilerLog,
) -> Result<(), BadBinary> {
    match &program.origin {
        ProgramOrigin::Binary(given) => Err(BadBinary {
            late: Some((program.object.born, log.clone())),
            ..BadBinary::new(driver, device, given.clone())
        }),
        _ => Ok(()),
    }
}

const SOURCE: &str = "OpenCL C source text";
const SPIR_V: &str = "SPIR-V";

fn format_of(head: &[u8]) -> Option<&'static str> {
    let text = String::from_utf8_lossy(head);
    Some(match head {
        [0x7f, b'E', b'L', b'F', ..] => "an ELF file, as the drivers of AMD and Intel make",
        [3, 2, 0x23, 7, ..] => SPIR_V,
        [b'B', b'C', 0xc0, 0xde, ..] => "LLVM bitcode",
        _ if head.starts_with(b"poclbin") => "a binary of PoCL",
        _ if text.contains("NVIDIA") || text.contains(".target sm_") => {
            "PTX, as NVIDIA's driver makes"
        }
        _ if head.iter().all(|byte| *byte == 0) => "zeros, as in a buffer that was never filled",
        _ if text.contains("kernel ") || text.contains("#define") || text.contains("#pragma") => {
            SOURCE
        }
        _ => return None,
    })
}

impl Rule for BadBinary {
    const CLASS: FaultClass = FaultClass::Wrong;

    fn describe(&self) -> Diagnosis {
        let (given, device, driver) = (&self.given, &self.device, &self.driver);
        let format = format_of(&given.head);
        let seen = match format {
            Some(format) => format!("it looks like {format}"),
            None => format!(
                "it is in no format that clwhy knows, and begins {}",
                given.head[..given.head.len().min(12)].escape_ascii()
            ),
        };
        let (noun, help) = match (&self.il_version, format) {
            (_, Some(SOURCE)) => ("a binary", "pass source to clCreateProgramWithSource".into()),
            (Some(offered), _) => ("an IL module", format!("CL_DEVICE_IL_VERSION is {offered}: pass a whole module of such a version, with its length in bytes")),
            (None, Some(SPIR_V)) => ("a binary", "pass SPIR-V to clCreateProgramWithIL".into()),
            _ => ("a binary", "a cached binary is likely stale, truncated or from another device: delete the cache and build from source; key a cache by device name and driver version".into()),
        };
        let size = bytes(given.size);
        let message = format!("is given {noun} of {size} that \"{device}\" cannot load");
        let diagnosis = Diagnosis::new(message)
            .note(seen)
            .note(format!("the driver's version is {driver}"))
            .help(help);
        match &self.late {
            Some((created, log)) => log.show(diagnosis.at(*created, "the binary was passed here")),
            None => diagnosis,
        }
    }
}
