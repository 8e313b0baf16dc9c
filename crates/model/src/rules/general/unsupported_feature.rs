use crate::objects::DeviceFacts;
use crate::rules::prelude::*;
use clwhy_api::queries::*;
use clwhy_api::{CallId, Origin, Query, Version};

page! {
    /// The device lacks what the call needs: its OpenCL version, its extension or an optional feature.
    ///
    /// OpenCL 3.0 made SVM, pipes and SPIR-V optional again, and images always were. Ask the device
    /// before you use them.
    "unsupported-feature", [CL_INVALID_OPERATION, CL_COMPILER_NOT_AVAILABLE, CL_LINKER_NOT_AVAILABLE], ["cl*"],
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Feature {
    Images,
    Svm,
    Pipes,
    Il,
    NativeKernels,
    Compiler,
    Linker,
    SubGroups,
    DeviceQueues,
}

impl Feature {
    fn needed_by(call: CallId) -> Option<Self> {
        use CallId::*;
        Some(match call {
            clCreatePipe | clGetPipeInfo => Self::Pipes,
            clCreateProgramWithIL
            | clCreateProgramWithILKHR
            | clSetProgramSpecializationConstant => Self::Il,
            clEnqueueNativeKernel => Self::NativeKernels,
            clBuildProgram | clCompileProgram => Self::Compiler,
            clLinkProgram => Self::Linker,
            clGetKernelSubGroupInfo => Self::SubGroups,
            clSetDefaultDeviceCommandQueue => Self::DeviceQueues,
            clSetKernelExecInfo => Self::Svm,
            _ if call.name().contains("SVM") => Self::Svm,
            _ if call.name().contains("Image") || call.name().contains("Sampler") => Self::Images,
            _ => return None,
        })
    }

    fn facts(self) -> (u32, &'static str) {
        match self {
            Self::Images => (CL_DEVICE_IMAGE_SUPPORT, "images"),
            Self::Svm => (CL_DEVICE_SVM_CAPABILITIES, "shared virtual memory"),
            Self::Pipes => (CL_DEVICE_MAX_PIPE_ARGS, "pipes"),
            Self::Il => (
                CL_DEVICE_IL_VERSION,
                "an intermediate language such as SPIR-V",
            ),
            Self::NativeKernels => (CL_DEVICE_EXECUTION_CAPABILITIES, "native kernels"),
            Self::Compiler => (CL_DEVICE_COMPILER_AVAILABLE, "a compiler"),
            Self::Linker => (CL_DEVICE_LINKER_AVAILABLE, "a linker"),
            Self::SubGroups => (CL_DEVICE_MAX_NUM_SUB_GROUPS, "sub-groups"),
            Self::DeviceQueues => (CL_DEVICE_MAX_ON_DEVICE_QUEUES, "queues on the device"),
        }
    }

    /// The query whose answer is 0 or empty on a device without the feature.
    pub fn query(self) -> u32 {
        self.facts().0
    }

    pub fn is_text(self) -> bool {
        matches!(self, Self::Il)
    }

    /// The bits of the answer that tell.
    pub fn mask(self) -> u64 {
        match self {
            Self::NativeKernels => clwhy_api::constants::CL_EXEC_NATIVE_KERNEL,
            _ => u64::MAX,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnsupportedFeature {
    device: String,
    lack: Lack,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Lack {
    Version { needed: Version, offered: Version },
    Extension(String),
    Feature(Feature),
}

pub fn check(
    call: CallId,
    device: &DeviceFacts,
    has: impl Fn(Feature) -> bool,
) -> Result<(), UnsupportedFeature> {
    let offers = |name| {
        device
            .target
            .extensions
            .split_whitespace()
            .any(|it| it == name)
    };
    let lack = match (call.spec().origin, device.target.version) {
        (Origin::Core(needed), Some(offered)) if offered < needed => {
            Some(Lack::Version { needed, offered })
        }
        (Origin::Extension(name), _) if !offers(name) => Some(Lack::Extension(name.into())),
        _ => Feature::needed_by(call)
            .filter(|feature| !has(*feature))
            .map(Lack::Feature),
    };
    lack.map_or(Ok(()), |lack| {
        Err(UnsupportedFeature {
            device: device.name.clone(),
            lack,
        })
    })
}

impl Rule for UnsupportedFeature {
    fn describe(&self) -> Diagnosis {
        let (needs, query) = match &self.lack {
            Lack::Version { needed, offered } => (
                format!("OpenCL {needed} (it has {offered})"),
                CL_DEVICE_VERSION,
            ),
            Lack::Extension(name) => (format!("the extension {name}"), CL_DEVICE_EXTENSIONS),
            Lack::Feature(feature) => (
                format!("support for {}", feature.facts().1),
                feature.query(),
            ),
        };
        let query = Query::find(query).map_or("the device", |query| query.name);
        Diagnosis::new(format!(
            "needs what the device \"{}\" lacks: {needs}",
            self.device
        ))
        .cause(Cause::Environment)
        .help(format!(
            "ask {query} first and take another way, or run on a device that has it"
        ))
    }
}
