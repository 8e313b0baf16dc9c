use crate::rules::prelude::*;
use crate::spirv::{Flaw, Module};
use clwhy_api::Version;

page! {
    /// A SPIR-V module is cut short, or is of a version that the device does not list.
    ///
    /// The length counts bytes, not words. A module holds zeros, so `strlen` does not measure it.
    "spirv-module", [CL_INVALID_VALUE], ["clCreateProgramWithIL"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SpirvModule {
    Broken { at: u64, length: u64 },
    Version { given: Version, offered: String },
}

/// `offered` is the `CL_DEVICE_IL_VERSION` of the context's devices.
pub fn check(bytes: &[u8], offered: &str) -> Result<(), SpirvModule> {
    let versions = offered
        .split_whitespace()
        .filter_map(|it| Version::parse(it.strip_prefix("SPIR-V_")?));
    let length = bytes.len() as u64;
    match Module::read(bytes) {
        Err(Flaw::BrokenAt(at)) => Err(SpirvModule::Broken { at, length }),
        Ok(module) if versions.max().is_some_and(|newest| newest < module.version) => {
            let (given, offered) = (module.version, offered.into());
            Err(SpirvModule::Version { given, offered })
        }
        _ => Ok(()),
    }
}

impl Rule for SpirvModule {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Broken { at, length } => Diagnosis::new(format!("is given {} of SPIR-V, which break off in what begins at byte {at}", bytes(*length)))
                .help("pass the exact size of the module in bytes, and read its file as binary"),
            Self::Version { given, offered } => Diagnosis::new(format!("is given a module of SPIR-V {given}, which is newer than the device's"))
                .cause(Cause::Environment)
                .note(format!("CL_DEVICE_IL_VERSION is {offered}"))
                .help("have the compiler write an older version, as with `llvm-spirv --spirv-max-version`"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_must_be_whole_and_no_newer_than_the_device() {
        let module = crate::spirv::tests::sample();
        assert!(check(&module, "SPIR-V_1.0 SPIR-V_1.3").is_ok());
        let newer = check(&module, "SPIR-V_1.0 SPIR-V_1.2").unwrap_err();
        assert!(newer.describe().message.contains("SPIR-V 1.3"));
        let in_words = check(&module[..module.len() / 4], "SPIR-V_1.3").unwrap_err();
        assert!(in_words.describe().message.contains("27 bytes"));
    }
}
