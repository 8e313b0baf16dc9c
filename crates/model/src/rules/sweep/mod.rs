//! What `clwhy oom` does to a program, and how the program copes.

pub mod injected_failure;
pub mod oom_crashed;
pub mod oom_hung;
pub mod oom_ignored;
pub mod oom_leaked;

use clwhy_api::param::Meaning;
use clwhy_api::status::*;
use clwhy_api::{CallId, Effect, Kind, Status};
use serde::{Deserialize, Serialize};
use std::fmt;

/// How a call was made to fail. In words it reads `fails with CL_OUT_OF_RESOURCES`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Failing {
    pub call: CallId,
    pub persistent: bool,
}

impl Failing {
    pub fn status(self) -> Option<Status> {
        resource_error(self.call).filter(|_| self.call != CallId::clSVMAlloc)
    }
}

impl fmt::Display for Failing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.persistent, self.status().and_then(Status::name)) {
            (false, Some(status)) => write!(f, "fails with {status}"),
            (true, Some(status)) => write!(f, "keeps failing with {status}"),
            (false, None) => f.write_str("returns NULL"),
            (true, None) => f.write_str("keeps returning NULL"),
        }
    }
}

/// The resource error that the specification allows this call, if it allows one. `clSVMAlloc`
/// stands for it with NULL.
pub fn resource_error(call: CallId) -> Option<Status> {
    use CallId::*;
    let (call, spec) = (call.core(), call.spec());
    let takes_memory = spec.position(Meaning::Object(Kind::Mem)).is_some();
    let is_command = spec.position(Meaning::WaitList).is_some();
    Some(match call {
        clGetExtensionFunctionAddress
        | clGetExtensionFunctionAddressForPlatform
        | clUnloadCompiler
        | clUnloadPlatformCompiler
        | clSVMFree => return None,
        clGetPlatformIDs | clGetPlatformInfo => CL_OUT_OF_HOST_MEMORY,
        clEnqueueUnmapMemObject => CL_OUT_OF_RESOURCES,
        clCreateBuffer
        | clCreateBufferWithProperties
        | clCreateSubBuffer
        | clCreateImage
        | clCreateImageWithProperties
        | clCreateImage2D
        | clCreateImage3D
        | clCreatePipe
        | clEnqueueNDRangeKernel
        | clEnqueueTask
        | clEnqueueNativeKernel
        | clEnqueueMigrateMemObjects => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        _ if is_command && takes_memory => CL_MEM_OBJECT_ALLOCATION_FAILURE,
        _ if spec.effect == Effect::Nothing => return None,
        _ => CL_OUT_OF_RESOURCES,
    })
}

/// A line of the program's output, for a finding.
fn quote(line: &str) -> String {
    const LONGEST: usize = 200;
    line.trim().chars().take(LONGEST).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use CallId::*;

    #[test]
    fn a_call_fails_with_an_error_that_its_page_of_the_specification_lists() {
        for (call, expected) in [
            (clGetPlatformIDs, Some(CL_OUT_OF_HOST_MEMORY)),
            (clCreateBuffer, Some(CL_MEM_OBJECT_ALLOCATION_FAILURE)),
            (clEnqueueMapBuffer, Some(CL_MEM_OBJECT_ALLOCATION_FAILURE)),
            (clEnqueueUnmapMemObject, Some(CL_OUT_OF_RESOURCES)),
            (clEnqueueSVMMemcpy, Some(CL_OUT_OF_RESOURCES)),
            (clGetMemObjectInfo, Some(CL_OUT_OF_RESOURCES)),
            (clSVMFree, None),
            (clUnloadPlatformCompiler, None),
        ] {
            assert_eq!(resource_error(call), expected, "{call}");
        }
    }
}
