use crate::rules::prelude::*;
use clwhy_api::Handle;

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

impl Rule for ContextPlatform {
    fn describe(&self) -> Diagnosis {
        match self {
            Self::Missing => Diagnosis::new(
                "names no platform, and this loader has no default one",
            )
            .help(
                "pass {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0} as the properties",
            ),
            Self::NotAPlatform(Handle(value)) => Diagnosis::new(format!(
                "is given {value:#x} for CL_CONTEXT_PLATFORM, which is not a platform"
            ))
            .help(
                "pass the cl_platform_id that clGetPlatformIDs gave, not its address or its index",
            ),
            Self::Mixed(names) => {
                let names = list(names.iter().map(|name| format!("\"{name}\"")), "and");
                Diagnosis::new(format!("mixes the platforms {names} in one context"))
                    .help("create one context for each platform, with that platform's devices")
            }
        }
    }
}
