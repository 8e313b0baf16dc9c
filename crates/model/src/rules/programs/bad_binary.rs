use crate::build::log::CompilerLog;
use crate::rules::prelude::*;
use crate::state::objects::Binary;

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
pub enum Expected {
    Binary,
    /// With the device's `CL_DEVICE_IL_VERSION`.
    Il(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BadBinary {
    pub expected: Expected,
    pub given: Binary,
    pub device: String,
    pub driver: String,
    /// Where the driver took the binary, and then failed to build it.
    pub late: Option<(Site, CompilerLog)>,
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
    fn describe(&self) -> Diagnosis {
        let Self {
            given,
            device,
            driver,
            ..
        } = self;
        let format = format_of(&given.head);
        let seen = match format {
            Some(format) => format!("it looks like {format}"),
            None => format!(
                "it is in no format that clwhy knows, and begins {}",
                given.head[..given.head.len().min(12)].escape_ascii()
            ),
        };
        let (noun, help) = match (&self.expected, format) {
            (_, Some(SOURCE)) => ("a binary", "pass source to clCreateProgramWithSource".into()),
            (Expected::Il(offered), _) => ("an IL module", format!("CL_DEVICE_IL_VERSION is {offered}: pass a whole module of such a version, with its length in bytes")),
            (Expected::Binary, Some(SPIR_V)) => ("a binary", "pass SPIR-V to clCreateProgramWithIL".into()),
            _ => ("a binary", "a cached binary is likely stale, truncated or from another device: delete the cache and build from source; key a cache by device name and driver version".into()),
        };
        let diagnosis = Diagnosis::new(format!(
            "is given {noun} of {} that \"{device}\" cannot load",
            bytes(given.size)
        ))
        .note(seen)
        .note(format!("the driver's version is {driver}"))
        .help(help);
        match &self.late {
            Some((created, log)) => log.show(diagnosis.at(*created, "the binary was passed here")),
            None => diagnosis,
        }
    }

    fn class(&self) -> FaultClass {
        FaultClass::Wrong
    }
}
