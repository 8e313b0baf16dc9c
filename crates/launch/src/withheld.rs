//! What a rehearsal keeps from the real compiler, and what a source needs of that all the same.

use crate::language::{FLOAT_LITERALS, GENERIC, Language};
use crate::lint::Spot;
use crate::options::{Quoting, split};
use clwhy_api::Version;
use serde::{Deserialize, Serialize};

/// An optional part of OpenCL C. A device has it if it has any of its macros.
#[derive(PartialEq)]
pub struct LanguageFeature {
    pub noun: &'static str,
    pub macros: &'static [&'static str],
}

const fn feature(noun: &'static str, macros: &'static [&'static str]) -> LanguageFeature {
    LanguageFeature { noun, macros }
}

#[rustfmt::skip]
pub const DOUBLE: LanguageFeature = feature("double precision", &["cl_khr_fp64", "cl_amd_fp64", "cl_APPLE_fp64_basic_ops", "__opencl_c_fp64"]);
pub const HALF: LanguageFeature = feature("half precision", &["cl_khr_fp16"]);
#[rustfmt::skip]
pub const SUB_GROUPS: LanguageFeature = feature("sub-groups", &["cl_khr_subgroups", "cl_intel_subgroups", "__opencl_c_subgroups"]);
pub const IMAGES: LanguageFeature = feature("images", &["__IMAGE_SUPPORT__", "__opencl_c_images"]);

/// Each comes before those that it builds on.
#[rustfmt::skip]
pub const LANGUAGE_FEATURES: &[LanguageFeature] = &[
    DOUBLE,
    HALF,
    feature("64-bit atomics", &["cl_khr_int64_base_atomics"]),
    feature("64-bit atomic minima, maxima and bit operations", &["cl_khr_int64_extended_atomics"]),
    feature("integer dot products", &["cl_khr_integer_dot_product", "__opencl_c_integer_dot_product_input_4x8bit", "__opencl_c_integer_dot_product_input_4x8bit_packed"]),
    feature("the extended bit operations", &["cl_khr_extended_bit_ops"]),
    feature("AMD's media operations", &["cl_amd_media_ops"]),
    feature("AMD's further media operations", &["cl_amd_media_ops2"]),
    feature("sub-group shuffles", &["cl_khr_subgroup_shuffle"]),
    feature("relative sub-group shuffles", &["cl_khr_subgroup_shuffle_relative"]),
    feature("sub-group ballots", &["cl_khr_subgroup_ballot"]),
    feature("non-uniform sub-group votes", &["cl_khr_subgroup_non_uniform_vote"]),
    feature("non-uniform sub-group arithmetic", &["cl_khr_subgroup_non_uniform_arithmetic"]),
    feature("clustered sub-group reductions", &["cl_khr_subgroup_clustered_reduce"]),
    feature("Intel's sub-group functions", &["cl_intel_subgroups"]),
    SUB_GROUPS,
    feature("work-group functions", &["__opencl_c_work_group_collective_functions"]),
    feature("sequentially consistent atomics", &["__opencl_c_atomic_order_seq_cst"]),
    feature("atomics with the device as their scope", &["__opencl_c_atomic_scope_device"]),
    feature("atomics with all devices as their scope", &["__opencl_c_atomic_scope_all_devices"]),
    feature("launches from a kernel", &["__opencl_c_device_enqueue"]),
    feature("pipes", &["__opencl_c_pipes"]),
    feature("the generic address space", &[GENERIC]),
    feature("global variables", &["__opencl_c_program_scope_global_variables"]),
    feature("writes to mipmaps", &["cl_khr_mipmap_image_writes"]),
    feature("mipmaps", &["cl_khr_mipmap_image"]),
    feature("writes to 3D images", &["cl_khr_3d_image_writes", "__opencl_c_3d_image_writes"]),
    feature("images that a kernel both reads and writes", &["__opencl_c_read_write_images"]),
    IMAGES,
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Withheld {
    /// Of the extensions and features that the rehearsed device is known to lack.
    pub macros: Vec<String>,
    /// Its version of OpenCL, if that is below the real device's.
    pub version: Option<Version>,
    /// Its newest OpenCL C.
    pub language: Option<Version>,
}

impl Withheld {
    /// The build option that makes the real driver fail a build, and so leave the program, call its
    /// callback and answer as after any other failure.
    pub const REFUSAL: &str = "-DCLWHY_REFUSED";

    pub fn lacks(&self, feature: &LanguageFeature) -> bool {
        let is_withheld = |name: &&str| self.macros.iter().any(|it| it == name);
        feature.macros.iter().all(is_withheld)
    }

    /// The macros that the preamble undefines. Without that of the generic address space, clang
    /// would declare its built-in functions for no address space at all.
    pub fn hidden(&self) -> impl Iterator<Item = &str> {
        let all = self.macros.iter().map(String::as_str);
        all.filter(|it| *it != GENERIC)
    }

    /// What goes before a source, whose lines keep their numbers. No standard option undefines a macro.
    pub fn preamble(&self) -> String {
        let mut text = String::from(
            "#ifdef CLWHY_REFUSED\n#error the rehearsed device lacks what this program needs\n#endif\n",
        );
        text.extend(self.hidden().map(|name| format!("#undef {name}\n")));
        if let Some(Version { major, minor }) = self.version {
            text +=
                &format!("#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ {major}{minor}0\n");
        }
        if self.has_language_1_2_by_default() {
            // `-cl-std=CL1.2` would do this too, but PoCL 7 then has no image functions.
            text += "#if __OPENCL_C_VERSION__ >= 300\n#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ 120\n#endif\n";
        }
        text + "#line 1\n"
    }

    /// For a build that names no version. From OpenCL 3.0 on, some drivers choose a newer one.
    pub fn has_language_1_2_by_default(&self) -> bool {
        let versions = Version::new(1, 2)..Version::new(3, 0);
        self.language.is_some_and(|it| versions.contains(&it))
    }

    /// The options for the real compiler. On a device without double, `0.5` is a float.
    pub fn options(&self, own: &[u8]) -> Vec<u8> {
        match self.lacks(&DOUBLE) {
            true => [FLOAT_LITERALS.as_bytes(), b" ", own].concat(),
            false => own.into(),
        }
    }

    /// What the options alone need.
    pub fn need_of_options(&self, options: &[u8]) -> Option<Need> {
        let name = standard(options)?;
        let (lack, wanted) = match Language::named(&name).is_some_and(|it| it.is_cpp) {
            // Drivers take it without announcing it, but it builds on OpenCL C 2.0.
            true => (Lack::Cpp, Version::new(2, 0)),
            false => {
                let wanted = Version::parse(name.strip_prefix("CL")?)?;
                (Lack::Language(wanted), wanted)
            }
        };
        (wanted > self.language?).then_some(Need {
            lack,
            evidence: None,
        })
    }
}

/// The value of the last `-cl-std`.
fn standard(options: &[u8]) -> Option<String> {
    let mut words = split(options, Quoting::Lenient).into_iter().rev();
    words.find_map(|it| Some(String::from_utf8_lossy(it.bytes.strip_prefix(b"-cl-std=")?).into()))
}

/// Why a build cannot succeed on the rehearsed device.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Need {
    pub lack: Lack,
    /// Where the source needs it, and clang's error there. None if the options do.
    pub evidence: Option<(Spot, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Lack {
    Language(Version),
    Cpp,
    /// By its place in [`LANGUAGE_FEATURES`].
    Feature(usize),
}

impl Need {
    /// The build log that the program gets.
    pub fn log(&self) -> String {
        match &self.evidence {
            Some((Spot { file, line, .. }, error)) => {
                let file = file.as_deref().unwrap_or("<source>");
                format!("{file}:{line}: error: {error}\n")
            }
            None => "error: the device does not offer the language that -cl-std names\n".into(),
        }
    }
}
