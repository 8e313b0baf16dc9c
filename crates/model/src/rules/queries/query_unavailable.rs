use super::spell;
use crate::rules::prelude::*;
use crate::state::call::Invocation;
use crate::state::objects::{Device, Program, ProgramOrigin, Queue};
use clwhy_api::constants::CL_DEVICE_TYPE_CUSTOM;
use clwhy_api::queries::*;
use clwhy_api::status::{CL_INVALID_OPERATION, CL_KERNEL_ARG_INFO_NOT_AVAILABLE};
use clwhy_api::{Kind, Origin, Query, Version};

page! {
    /// The driver has no answer to a query: it is of a newer version, of an extension, or does not apply.
    ///
    /// Programs ask such things to find out, so this is a note.
    "query-unavailable", [CL_INVALID_VALUE, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, CL_INVALID_COMMAND_QUEUE, CL_INVALID_OPERATION], ["clGet*Info", "clGet*InfoKHR", "clGet*InfoINTEL"],
    setup: "size_t size;",
    wrong: "clGetDeviceInfo(device, 0x4003 /* CL_DEVICE_WARP_SIZE_NV */, 0, NULL, &size);",
    right: "clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, 0, NULL, &size);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum QueryUnavailable {
    Name { name: u32, version: Option<Version> },
    ArgumentInfo,
    SizeOfHostQueue,
    NotBuiltIn,
    NoDeviceAddress,
}

/// `size` is what the driver says that the answer takes.
pub fn check(
    driver: &dyn Driver,
    call: &Invocation,
    name: u32,
    size: Option<u64>,
) -> Result<(), QueryUnavailable> {
    let version = || {
        let subject = call.subject()?;
        if subject.kind() == Kind::Platform {
            return Version::parse(&driver.ask(subject.handle).text(CL_PLATFORM_VERSION)?);
        }
        match subject.typed::<Device>() {
            Some(device) => device.facts(driver).target.version,
            None => call.context()?.devices(driver).next()?.target.version,
        }
    };
    fault_if(size.is_none(), || QueryUnavailable::Name {
        name,
        version: version(),
    })
}

pub fn check_argument_info(status: Status) -> Result<(), QueryUnavailable> {
    let is_lacking = status == CL_KERNEL_ARG_INFO_NOT_AVAILABLE;
    fault_if(is_lacking, || QueryUnavailable::ArgumentInfo)
}

/// For `CL_MEM_DEVICE_ADDRESS_EXT`.
pub fn check_device_address(status: Status) -> Result<(), QueryUnavailable> {
    fault_if(status == CL_INVALID_OPERATION, || {
        QueryUnavailable::NoDeviceAddress
    })
}

/// For `CL_QUEUE_SIZE`.
pub fn check_queue_size(queue: Ref<Queue>) -> Result<(), QueryUnavailable> {
    fault_if(!queue.on_device, || QueryUnavailable::SizeOfHostQueue)
}

/// For the `CL_KERNEL_GLOBAL_WORK_SIZE` of a kernel of this program.
pub fn check_global_size<'a>(
    driver: &dyn Driver,
    program: Ref<Program>,
    mut devices: impl Iterator<Item = &'a DeviceFacts>,
) -> Result<(), QueryUnavailable> {
    let kind = |it: &DeviceFacts| driver.ask(it.handle).number(CL_DEVICE_TYPE);
    let has_one = program.origin == ProgramOrigin::BuiltIn
        || devices.any(|it| kind(it) == Some(CL_DEVICE_TYPE_CUSTOM));
    fault_if(!has_one, || QueryUnavailable::NotBuiltIn)
}

/// Of a query that a platform or a device of this version does not answer.
fn unanswered(name: u32, version: Option<Version>) -> Diagnosis {
    let diagnosis =
        Diagnosis::new(format!("has no answer to {} here", spell(name))).cause(Cause::Environment);
    match Query::find(name).map(|query| query.origin) {
        Some(Origin::Core(needed)) if let Some(version) = version.filter(|it| *it < needed) => {
            let since = format!("the query came with OpenCL {needed}, and this is {version}");
            diagnosis.note(since).help("check the version first")
        }
        Some(Origin::Extension(name)) => {
            diagnosis.help(format!("ask it only where the extensions include {name}"))
        }
        Some(_) => diagnosis.note("it likely does not apply to this object or this kind of device"),
        None => diagnosis.note("it is not a query of core OpenCL, and likely another vendor's"),
    }
}

impl Rule for QueryUnavailable {
    const CLASS: FaultClass = FaultClass::Harmless;

    fn describe(&self) -> Diagnosis {
        match *self {
            Self::Name { name, version } => unanswered(name, version),
            Self::ArgumentInfo => Diagnosis::new("has no argument info for this kernel")
                .cause(Cause::Environment)
                .help("build the program from source with the option -cl-kernel-arg-info"),
            Self::SizeOfHostQueue => Diagnosis::new("is asked for the CL_QUEUE_SIZE of a queue of the host, which has none")
                .help("ask it only of a queue that was created with CL_QUEUE_ON_DEVICE"),
            Self::NoDeviceAddress => Diagnosis::new("is asked for the CL_MEM_DEVICE_ADDRESS_EXT of a buffer that has none")
                .help("create it with the property CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, on a device with cl_ext_buffer_device_address"),
            Self::NotBuiltIn => Diagnosis::new("is asked for the CL_KERNEL_GLOBAL_WORK_SIZE of a kernel that is not built in, which has none")
                .help("for the largest work-group, ask for CL_KERNEL_WORK_GROUP_SIZE"),
        }
    }

    fn key(&self) -> u64 {
        match self {
            Self::Name { name, .. } => (*name).into(),
            _ => 0,
        }
    }
}
