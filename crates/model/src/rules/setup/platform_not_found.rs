use crate::rules::prelude::*;
use clwhy_api::status::CL_PLATFORM_NOT_FOUND_KHR;

page! {
    /// The OpenCL loader finds no driver.
    ///
    /// The finding carries the diagnosis of `clwhy doctor`, made under the program's own loader,
    /// variables and limits.
    "platform-not-found", [CL_PLATFORM_NOT_FOUND_KHR], ["clGetPlatformIDs"],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PlatformNotFound;

pub fn check(status: Option<Status>) -> Result<(), PlatformNotFound> {
    let found_none = status == Some(CL_PLATFORM_NOT_FOUND_KHR);
    fault_if(found_none, || PlatformNotFound)
}

impl Rule for PlatformNotFound {
    fn describe(&self) -> Diagnosis {
        Diagnosis::new("finds no OpenCL platform")
            .cause(Cause::Environment)
            .label("the loader could start no driver")
            .help("run `clwhy doctor` to find the broken link")
    }
}
