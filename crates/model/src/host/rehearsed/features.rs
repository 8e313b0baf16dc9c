//! What the rehearsed device is known to lack. What its dump does not tell is not lacking.

use super::{Fact, RehearsedDevice};
use clwhy_api::Version;
use clwhy_api::queries::*;
use clwhy_launch::withheld::{
    DOUBLE, HALF, IMAGES, LANGUAGE_FEATURES, LanguageFeature, SUB_GROUPS, Withheld,
};

const OPENCL_2: Version = Version::new(2, 0);
const OPENCL_2_1: Version = Version::new(2, 1);

/// What a device must have for a capability not to be nothing.
#[derive(Clone, Copy)]
enum Basis {
    Any,
    Version(Version),
    Feature(&'static LanguageFeature),
    Extension(&'static str),
}

/// Of the queries whose answer is 0 on a device without the thing.
fn basis(query: u32) -> Option<Basis> {
    Some(match query {
        CL_DEVICE_SINGLE_FP_CONFIG
        | CL_DEVICE_EXECUTION_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_HOST_PROPERTIES
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => Basis::Any,
        CL_DEVICE_DOUBLE_FP_CONFIG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => Basis::Feature(&DOUBLE),
        CL_DEVICE_HALF_FP_CONFIG
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => Basis::Feature(&HALF),
        CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES
        | CL_DEVICE_ATOMIC_FENCE_CAPABILITIES
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Basis::Version(OPENCL_2),
        CL_DEVICE_MAX_NUM_SUB_GROUPS | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            Basis::Version(OPENCL_2_1)
        }
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => {
            Basis::Extension("cl_intel_unified_shared_memory")
        }
        _ => return None,
    })
}

impl RehearsedDevice {
    /// Unlike a limit, it may be 0.
    fn stated(&self, query: u32) -> Option<u64> {
        match self.fact(query)? {
            Fact::Numbers(numbers) => numbers.first().copied(),
            Fact::Text(_) => None,
        }
    }

    /// Whether a list has the name. An empty one is a tool's failure.
    pub(super) fn lists(&self, query: u32, name: &str) -> Option<bool> {
        let list = self.text(query).filter(|it| !it.is_empty())?;
        Some(list.split(' ').any(|it| it.eq_ignore_ascii_case(name)))
    }

    pub(super) fn version(&self, query: u32) -> Option<Version> {
        Version::parse(self.text(query)?)
    }

    fn is_before(&self, version: Version) -> bool {
        (self.version(CL_DEVICE_VERSION)).is_some_and(|it| it < version)
    }

    /// Drivers of OpenCL 3 take `-cl-std=CL2.0` though they do not list it, so all up to this count.
    pub(crate) fn newest_language(&self) -> Option<Version> {
        let version = self.version(CL_DEVICE_VERSION)?;
        match version.major {
            3.. => Some(version),
            _ => (self.version(CL_DEVICE_OPENCL_C_VERSION)).or(Some(version.min(OPENCL_2))),
        }
    }

    pub(super) fn lacks_extension(&self, name: &str) -> bool {
        let is_core = matches!(name, "cl_khr_depth_images" | "cl_khr_3d_image_writes")
            && self
                .version(CL_DEVICE_VERSION)
                .is_some_and(|it| it.major == 2);
        match (self.lists(CL_DEVICE_EXTENSIONS, name), name) {
            (Some(is_listed), _) => !is_listed && !is_core,
            (None, "cl_khr_fp16") => self.stated(CL_DEVICE_HALF_FP_CONFIG) == Some(0),
            (None, _) => {
                DOUBLE.macros.contains(&name) && self.stated(CL_DEVICE_DOUBLE_FP_CONFIG) == Some(0)
            }
        }
    }

    /// Whether neither the device nor its platform has it.
    pub fn lacks_functions_of(&self, extension: &str) -> bool {
        self.lacks_extension(extension)
            && self.lists(CL_PLATFORM_EXTENSIONS, extension) != Some(true)
    }

    pub fn lacks(&self, feature: &LanguageFeature) -> bool {
        let has = |query| self.stated(query).is_some_and(|it| it != 0);
        let (extensions, features): (Vec<&str>, Vec<&str>) =
            feature.macros.iter().partition(|it| it.starts_with("cl_"));
        let listed = |name: &&str| self.lists(CL_DEVICE_OPENCL_C_FEATURES, name);
        let is_unlisted = |name: &&str| listed(name) == Some(false);
        let is_missing = match *feature {
            IMAGES => return self.stated(CL_DEVICE_IMAGE_SUPPORT) == Some(0),
            DOUBLE => !has(CL_DEVICE_DOUBLE_FP_CONFIG),
            HALF => !has(CL_DEVICE_HALF_FP_CONFIG),
            SUB_GROUPS => {
                self.capability(CL_DEVICE_MAX_NUM_SUB_GROUPS) == Some(0)
                    || features.iter().all(is_unlisted)
            }
            _ if extensions.is_empty() => {
                self.newest_language().is_some_and(|it| it < OPENCL_2)
                    || features.iter().all(is_unlisted)
            }
            _ => true,
        };
        is_missing
            && extensions.iter().all(|it| self.lacks_extension(it))
            && !features.iter().any(|it| listed(it) == Some(true))
    }

    /// SPIR-V, or any other intermediate language.
    pub fn lacks_il(&self) -> bool {
        match self.text(CL_DEVICE_IL_VERSION) {
            Some(versions) => versions.is_empty(),
            None => self.is_before(OPENCL_2_1) && self.lacks_extension("cl_khr_il_program"),
        }
    }

    /// The device's answer to a query about an optional thing, if the dump tells it.
    pub fn capability(&self, query: u32) -> Option<u64> {
        let basis = basis(query)?;
        let is_absent = || match basis {
            Basis::Any => false,
            Basis::Version(since) => self.is_before(since),
            Basis::Feature(feature) => self.lacks(feature),
            Basis::Extension(name) => self.lacks_extension(name),
        };
        self.stated(query).or_else(|| is_absent().then_some(0))
    }

    /// What to keep from the compiler of a real device with these extensions and this version.
    pub fn withheld(&self, extensions: &str, version: Option<Version>) -> Option<Withheld> {
        let lacking = LANGUAGE_FEATURES.iter().filter(|it| self.lacks(it));
        // While the device has a feature under another name, the real compiler needs its own macro.
        let is_of_feature = |name| LANGUAGE_FEATURES.iter().any(|it| it.macros.contains(&name));
        let is_macro = |name: &str| {
            name.chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        let others = extensions.split_whitespace();
        let others =
            others.filter(|it| is_macro(it) && !is_of_feature(*it) && self.lacks_extension(it));
        let macros = lacking.flat_map(|it| it.macros).copied().chain(others);
        let withheld = Withheld {
            macros: macros.map(Into::into).collect(),
            version: self
                .version(CL_DEVICE_VERSION)
                .filter(|it| Some(*it) < version),
            language: self.newest_language(),
        };
        (withheld != Withheld::default()).then_some(withheld)
    }
}
