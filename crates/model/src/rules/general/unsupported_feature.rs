use crate::host::{ProgramMemory, RehearsedDevice};
use crate::rules::prelude::*;
use crate::sync::once;
use clwhy_api::queries::*;
use clwhy_api::{Effect, Origin, Version};

page! {
    /// The device lacks what the call needs: its OpenCL version, its extension or an optional feature.
    ///
    /// OpenCL 3.0 made SVM, pipes and SPIR-V optional again, and images always were. Ask the device
    /// before you use them. Where the driver accepts the call all the same, this is a warning.
    "unsupported-feature", [CL_INVALID_OPERATION, CL_COMPILER_NOT_AVAILABLE, CL_LINKER_NOT_AVAILABLE], ["cl*"],
}

/// The extension that gives an OpenCL 1 device pipes, with one end at the host.
pub const HOST_PIPES: &str = "cl_intel_fpga_host_pipe";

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
    ReplaceableQueue,
    HostTimer,
    SystemSvm,
}

impl Feature {
    /// Whether the call needs it whatever its arguments, and the device's facts tell of it.
    fn is_certain(self) -> bool {
        matches!(
            self,
            Self::Images | Self::Svm | Self::Pipes | Self::NativeKernels
        )
    }

    fn needed_by(call: CallId) -> &'static [Self] {
        use CallId::*;
        match call {
            clCreatePipe | clGetPipeInfo => &[Self::Pipes],
            clCreateProgramWithIL | clCreateProgramWithILKHR => &[Self::Il],
            clSetProgramSpecializationConstant => &[Self::Il, Self::Compiler],
            clEnqueueNativeKernel => &[Self::NativeKernels],
            clBuildProgram | clCompileProgram => &[Self::Compiler],
            clLinkProgram => &[Self::Linker],
            clGetKernelSubGroupInfo => &[Self::SubGroups],
            clSetDefaultDeviceCommandQueue => &[Self::DeviceQueues, Self::ReplaceableQueue],
            clGetHostTimer | clGetDeviceAndHostTimer => &[Self::HostTimer],
            // These have something to answer, or nothing to do, on any device.
            clGetSupportedImageFormats | clSVMFree => &[],
            _ if call.name().contains("SVM") => &[Self::Svm],
            _ if call.name().contains("Image") || call.name().contains("Sampler") => {
                &[Self::Images]
            }
            _ => &[],
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Images => "images",
            Self::Svm => "shared virtual memory",
            Self::Pipes => "pipes",
            Self::Il => "an intermediate language such as SPIR-V",
            Self::NativeKernels => "native kernels",
            Self::Compiler => "a compiler",
            Self::Linker => "a linker",
            Self::SubGroups => "sub-groups",
            Self::DeviceQueues => "queues on the device",
            Self::ReplaceableQueue => "replacing its default queue",
            Self::SystemSvm => "sharing all of the host's memory",
            Self::HostTimer => "relating its clock to the host's",
        }
    }

    /// The query whose answer is 0 or empty on a device without the feature.
    fn query(self) -> u32 {
        match self {
            Self::Images => CL_DEVICE_IMAGE_SUPPORT,
            Self::Svm | Self::SystemSvm => CL_DEVICE_SVM_CAPABILITIES,
            Self::Pipes => CL_DEVICE_MAX_PIPE_ARGS,
            Self::Il => CL_DEVICE_IL_VERSION,
            Self::NativeKernels => CL_DEVICE_EXECUTION_CAPABILITIES,
            Self::Compiler => CL_DEVICE_COMPILER_AVAILABLE,
            Self::Linker => CL_DEVICE_LINKER_AVAILABLE,
            Self::SubGroups => CL_DEVICE_MAX_NUM_SUB_GROUPS,
            Self::DeviceQueues => CL_DEVICE_MAX_ON_DEVICE_QUEUES,
            Self::ReplaceableQueue => CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES,
            Self::HostTimer => CL_PLATFORM_HOST_TIMER_RESOLUTION,
        }
    }

    /// None if the device's facts do not tell.
    fn is_offered_by(self, device: &DeviceFacts) -> Option<bool> {
        Some(device.number(self.query())? & self.mask() != 0)
    }

    /// The bits of the answer that tell.
    fn mask(self) -> u64 {
        match self {
            Self::SystemSvm => clwhy_api::constants::CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
            Self::ReplaceableQueue => clwhy_api::constants::CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT,
            Self::NativeKernels => clwhy_api::constants::CL_EXEC_NATIVE_KERNEL,
            _ => u64::MAX,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnsupportedFeature {
    device: String,
    lack: Unsupported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Unsupported {
    /// The one that is needed, and the device's.
    Version(Version, Version),
    Extension(String),
    Feature(Feature),
    /// The last version that had to offer the call.
    Withdrawn(Version),
    /// The driver has the call's version, and an empty place for it in its dispatch table.
    Function,
}

fn verdict(device: &DeviceFacts, lack: Option<Unsupported>) -> Result<(), UnsupportedFeature> {
    fault_if_some(lack, |lack| UnsupportedFeature {
        device: device.name.clone(),
        lack,
    })
}

fn lack(
    call: CallId,
    device: &DeviceFacts,
    lacks: impl Fn(Feature) -> bool,
) -> Option<Unsupported> {
    let features = Feature::needed_by(call);
    // A platform offers its version's calls for older devices too, where they need no feature.
    let of_platform = |needed| features.is_empty() && Some(needed) <= device.platform_version;
    match (call.spec().origin, device.target.version) {
        _ if matches!(features, [Feature::Pipes]) && device.offers(HOST_PIPES) => None,
        (Origin::Core(needed), Some(offered)) if offered < needed && !of_platform(needed) => {
            Some(Unsupported::Version(needed, offered))
        }
        (Origin::Extension(name), _) if !device.offers(name) => {
            Some(Unsupported::Extension(name.into()))
        }
        _ => (features.iter().find(|it| lacks(**it))).map(|it| Unsupported::Feature(*it)),
    }
}

/// What is a fault even if the driver accepts the call.
pub fn check_certain(call: CallId, device: &DeviceFacts) -> Result<(), UnsupportedFeature> {
    let lacks = |it: Feature| it.is_certain() && it.is_offered_by(device) == Some(false);
    // Vendors offer their own functions under more names than one.
    let is_certain = |lack: &Unsupported| !matches!(lack, Unsupported::Extension(name) if !name.starts_with("cl_khr_"));
    verdict(device, lack(call, device, lacks).filter(is_certain))
}

/// Whether [`check_certain`] fails. Every call asks, so the answers are kept.
#[inline]
pub fn surely_lacks(call: CallId, device: &DeviceFacts) -> bool {
    let lacks = |call: &CallId| check_certain(*call, device).is_err();
    once(&device.lacks, || CallId::ALL.iter().map(lacks).collect())[call as usize]
}

/// For a call that the driver has refused.
pub fn check(
    driver: &dyn Driver,
    call: CallId,
    device: &DeviceFacts,
) -> Result<(), UnsupportedFeature> {
    let ask = driver.ask(device.handle);
    let lacks = |feature: Feature| {
        let (query, mask) = (feature.query(), feature.mask());
        let answer = match feature {
            Feature::Il => return ask.text(query).is_none_or(|text| text.is_empty()),
            Feature::HostTimer => ask
                .number(CL_DEVICE_PLATFORM)
                .and_then(|it| driver.ask(Handle(it)).number(query)),
            // Devices had it before there was a query for it.
            Feature::ReplaceableQueue => ask.number(query).or(Some(mask)),
            _ => ask.number(query),
        };
        answer.is_none_or(|answer| answer & mask == 0)
    };
    let last_version = match call {
        CallId::clSetCommandQueueProperty => Some(Version::new(1, 0)),
        CallId::clSetProgramReleaseCallback => Some(Version::new(2, 2)),
        _ => None,
    };
    let withdrawn = last_version.filter(|last| Some(*last) < device.target.version);
    let withdrawn = withdrawn.map(Unsupported::Withdrawn);
    verdict(device, lack(call, device, lacks).or(withdrawn))
}

pub fn check_feature(feature: Feature, device: &DeviceFacts) -> Result<(), UnsupportedFeature> {
    let lacks = feature.is_offered_by(device) != Some(true);
    verdict(device, lacks.then_some(Unsupported::Feature(feature)))
}

/// Intel's runtime 2026.2 states OpenCL 3.1 and lacks its call. `object` is one of the driver's.
pub fn check_dispatch(
    memory: &dyn ProgramMemory,
    call: CallId,
    object: Handle,
    device: &DeviceFacts,
) -> Result<(), UnsupportedFeature> {
    let function = || {
        memory.element(
            Address(memory.word(Address(object.0))?),
            call.spec().dispatch_slot? as u64,
        )
    };
    let has_version =
        matches!(call.spec().origin, Origin::Core(it) if Some(it) <= device.platform_version);
    verdict(
        device,
        (has_version && function() == Some(0)).then_some(Unsupported::Function),
    )
}

/// Whether the rehearsed device is known to lack the call's feature or extension.
pub fn is_denied(call: CallId, device: &RehearsedDevice) -> bool {
    let lacks = |feature: &Feature| match feature {
        Feature::Il => device.lacks_il(),
        _ => (device.capability(feature.query())).is_some_and(|it| it & feature.mask() == 0),
    };
    match call.spec().origin {
        // Vendors answer the queries of an extension under their own names for it too.
        Origin::Extension(name) => {
            call.spec().effect != Effect::Answers && device.lacks_functions_of(name)
        }
        Origin::Core(_) => Feature::needed_by(call).iter().any(lacks),
    }
}

impl UnsupportedFeature {
    pub fn of_extension(device: &str, name: &str) -> Self {
        Self {
            device: device.into(),
            lack: Unsupported::Extension(name.into()),
        }
    }
}

impl Rule for UnsupportedFeature {
    fn class(&self) -> FaultClass {
        match self.lack {
            // A loader may have the function from elsewhere.
            Unsupported::Function => FaultClass::Suspect,
            _ => Self::CLASS,
        }
    }

    fn describe(&self) -> Diagnosis {
        let needs = match &self.lack {
            Unsupported::Version(needed, offered) => format!("OpenCL {needed} (it has {offered})"),
            Unsupported::Withdrawn(last) => {
                format!("this call, which drivers need not offer after OpenCL {last}")
            }
            Unsupported::Function => "this function, which its driver's version promises".into(),
            Unsupported::Extension(name) => format!("the extension {name}"),
            Unsupported::Feature(feature) => format!("support for {}", feature.noun()),
        };
        let query = match &self.lack {
            Unsupported::Version(..) | Unsupported::Withdrawn(_) => "CL_DEVICE_VERSION",
            Unsupported::Function => "clGetExtensionFunctionAddressForPlatform for its KHR form",
            Unsupported::Extension(_) => "CL_DEVICE_EXTENSIONS",
            Unsupported::Feature(feature) => query_name(feature.query(), "the device"),
        };
        let device = &self.device;
        let help =
            format!("ask {query} first and take another way, or run on a device that has it");
        Diagnosis::new(format!("needs what the device \"{device}\" lacks: {needs}"))
            .cause(Cause::Environment)
            .help(help)
    }
}
