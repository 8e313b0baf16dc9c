use crate::rules::prelude::*;
use clwhy_api::queries::{CL_DEVICE_PLATFORM, CL_PLATFORM_NAME};

page! {
    /// A context is asked for without one clear platform.
    ///
    /// All devices of a context belong to one platform, and `CL_CONTEXT_PLATFORM` must name that one.
    /// Some loaders refuse `clCreateContextFromType` without it.
    "context-platform", [CL_INVALID_PLATFORM, CL_INVALID_DEVICE], ["clCreateContext*"],
    setup: "",
    wrong: "cl_context_properties list[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)&platform, 0};\nclCreateContext(list, 1, &device, NULL, NULL, &status);",
    right: "cl_context_properties list[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};\nclCreateContext(list, 1, &device, NULL, NULL, &status);",
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum ContextPlatform {
    Missing,
    NotAPlatform(Handle),
    Mixed(Vec<String>),
}

/// For a context whose platform the driver has refused. `named` is its `CL_CONTEXT_PLATFORM`.
pub fn check_named(
    named: Option<Handle>,
    is_platform: bool,
    has_devices: bool,
) -> Result<(), ContextPlatform> {
    match named {
        Some(handle) => fault_if(!is_platform, || ContextPlatform::NotAPlatform(handle)),
        None => fault_if(!has_devices, || ContextPlatform::Missing),
    }
}

pub fn check_same(
    driver: &dyn Driver,
    named: Option<Handle>,
    devices: impl Iterator<Item = Handle>,
) -> Result<(), ContextPlatform> {
    let of_devices = devices.filter_map(|it| driver.ask(it).number(CL_DEVICE_PLATFORM));
    let mut platforms: Vec<_> = named.into_iter().chain(of_devices.map(Handle)).collect();
    platforms.dedup();
    let name = |it: &Handle| driver.ask(*it).text(CL_PLATFORM_NAME);
    let names = platforms.iter().filter_map(name);
    fault_if(platforms.len() > 1, || {
        ContextPlatform::Mixed(names.collect())
    })
}

impl Rule for ContextPlatform {
    fn describe(&self) -> Diagnosis {
        let (message, help) = match self {
            Self::Missing => (
                "names no platform, and this loader has no default one".into(),
                "pass {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0} as the properties",
            ),
            Self::NotAPlatform(Handle(value)) => (
                format!("is given {value:#x} for CL_CONTEXT_PLATFORM, which is not a platform"),
                "pass the cl_platform_id that clGetPlatformIDs gave, not its address or its index",
            ),
            Self::Mixed(names) => (
                format!("mixes the platforms {} in one context", quoted(names)),
                "create one context for each platform, with that platform's devices",
            ),
        };
        Diagnosis::new(message).help(help)
    }
}
