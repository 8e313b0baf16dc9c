//! The languages of kernels, and how to learn which one a driver compiles by default.

use clwhy_api::Version;
use serde::{Deserialize, Serialize};

pub const OPTION: &str = "-cl-std=";
pub const FLOAT_LITERALS: &str = "-cl-single-precision-constant";
pub const VERSION_MACRO: &str = "__OPENCL_C_VERSION__";
pub const GENERIC: &str = "__opencl_c_generic_address_space";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Language {
    /// Of OpenCL C. C++ for OpenCL 1.0 builds on 2.0, and 2021 on 3.0.
    pub version: Version,
    pub is_cpp: bool,
}

const NAMES: [(&str, Language); 9] = [
    ("CL1.0", Language::c(1, 0)),
    ("CL1.1", Language::c(1, 1)),
    ("CL1.2", Language::c(1, 2)),
    ("CL2.0", Language::c(2, 0)),
    ("CL3.0", Language::c(3, 0)),
    ("CL3.1", Language::c(3, 1)),
    ("CLC++", Language::cpp(2)),
    ("CLC++1.0", Language::cpp(2)),
    ("CLC++2021", Language::cpp(3)),
];

/// The specification's choice for a build that names none.
impl Default for Language {
    fn default() -> Self {
        Self::c(1, 2)
    }
}

impl Language {
    pub const fn c(major: u8, minor: u8) -> Self {
        Self {
            version: Version::new(major, minor),
            is_cpp: false,
        }
    }

    const fn cpp(major: u8) -> Self {
        Self {
            is_cpp: true,
            ..Self::c(major, 0)
        }
    }

    /// For the value of [`OPTION`].
    pub fn named(name: &str) -> Option<Self> {
        let known = NAMES.iter().find(|it| it.0.eq_ignore_ascii_case(name));
        known.map(|it| it.1)
    }

    pub fn name(self) -> &'static str {
        let known = NAMES.iter().find(|it| it.1 == self);
        known.map_or("CL1.2", |it| it.0)
    }

    /// A program to build and never to run. No query tells a driver's default, but the names of its
    /// kernels do.
    pub fn question() -> String {
        let kernel = |(index, (_, language)): (usize, &(_, Self))| {
            let test = match (language.is_cpp, language.version.major) {
                (true, 2) => "__OPENCL_CPP_VERSION__ == 100".to_owned(),
                (true, _) => "__OPENCL_CPP_VERSION__ == 202100".to_owned(),
                _ => format!("{VERSION_MACRO} == {}", in_macros(language.version)),
            };
            format!("#elif {test}\nkernel void language{index}(void) {{}}\n")
        };
        let kernels: String = NAMES.iter().enumerate().map(kernel).collect();
        format!("#if 0\n{kernels}#else\nkernel void other(void) {{}}\n#endif\n")
    }

    /// For `CL_PROGRAM_KERNEL_NAMES` of [`Self::question`].
    pub fn answered(kernel_names: &str) -> Option<Self> {
        let name = kernel_names.split([';', '\0']).next()?.trim();
        let index: usize = name.strip_prefix("language")?.parse().ok()?;
        Some(NAMES.get(index)?.1)
    }
}

/// 120 for 1.2.
pub fn in_macros(version: Version) -> u32 {
    u32::from(version.major) * 100 + u32::from(version.minor) * 10
}
